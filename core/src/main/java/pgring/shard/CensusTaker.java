package pgring.shard;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgring.config.DatabaseConfig;
import pgring.config.PoolSettings;
import pgring.context.Described;
import pgring.context.ShardContext;
import pgring.context.Watched;
import pgring.control.ConnectionState;
import pgring.control.Console;
import pgring.control.PoolId;
import pgring.control.PoolInfo;
import pgring.control.RouteInfo;
import pgring.control.ShardInfo;
import pgring.metrics.PinReason;
import pgring.metrics.PoolStats;
import pgring.pool.Pool;
import pgring.pool.PoolKey;
import pgring.pool.Route;
import pgring.pool.ShardPool;
import pgring.pool.ShardRoute;
import pgring.server.ServerState;
import pgring.session.Client;
import pgring.session.PooledClient;
import pgring.wire.PgError;

/** Takes one {@link Census}, on its shard. */
final class CensusTaker {
    private static final PoolId CONSOLE = new PoolId(Console.DATABASE, Console.DATABASE);

    private final Shard shard;
    private final ShardContext context;
    private final Map<Pool, Tallies> tallies = new HashMap<>();
    private final Tallies ofConsole = new Tallies();
    private final Map<PoolKey, Integer> activeOnReplicas = new HashMap<>();
    private final List<PoolInfo> pools = new ArrayList<>();
    private final List<RouteInfo> routes = new ArrayList<>();

    /** A pool may be put to rest between two slices, and must still count once. */
    private final Set<PoolKey> listed = new HashSet<>();

    private int clients;
    private int servers;
    private int logins;

    private CensusTaker(Shard shard) {
        this.shard = shard;
        context = shard.context;
    }

    /** Servers are few, and are counted in one step: PAUSE must not miss one that changes state between two slices. */
    static Job job(Shard shard, Consumer<Census> then) {
        CensusTaker taker = new CensusTaker(shard);
        return new Job()
                .then(() -> taker.context.watched().forEach(taker::countServerOrLogin))
                .each(shard.sessions::clients, shard.ifStillHere(taker::countClient))
                .each(taker.context.pools::all, taker::addPool)
                .each(taker.context.pools::restingKeys, taker::addResting)
                .then(() -> then.accept(taker.result()));
    }

    private void countClient(Client client) {
        clients++;
        Pool pool = client.pool();
        (pool == null ? ofConsole : tallies.computeIfAbsent(pool, _ -> new Tallies())).add(client);
    }

    private void countServerOrLogin(Watched watched) {
        ConnectionState state = watched instanceof Described described ? described.state() : null;
        if (state == ConnectionState.CLIENT_LOGIN) {
            logins++;
        } else if (state != null && watched instanceof ServerState server) {
            servers++;
            tallies.computeIfAbsent(server.pool(), _ -> new Tallies()).add(server, state);
            if (state == ConnectionState.SERVER_ACTIVE && server.pool().replica() != null) {
                activeOnReplicas.merge(server.pool().key(), 1, Integer::sum);
            }
        }
    }

    private void addPool(ShardPool local) {
        if (local.isGone()) {
            return;
        }
        Pool pool = local.pool();
        PoolStats earlier = listed.add(pool.key()) ? context.pools.statsBeforeRest(pool.key()) : null;
        PoolStats stats = local.stats();
        pools.add(requireNonNullElseGet(tallies.remove(pool), Tallies::new)
                .describe(pool, earlier == null ? stats : earlier.plus(stats)));
        local.recount();
        pool.routes().forEach(route -> routes.add(describe(context, pool, route)));
    }

    private void addResting(PoolKey key) {
        PoolStats stats = context.pools.statsBeforeRest(key);
        DatabaseConfig database = context.config().database(key.database());
        if (stats != null && database != null && !listed.contains(key)) {
            pools.add(new Tallies()
                    .describe(idOf(key), context.config().poolSettings(database, key.user()), null, stats, 0));
        }
    }

    private Census result() {
        tallies.forEach((pool, rest) -> pools.add(rest.describe(pool, PoolStats.ZERO)));
        pools.add(PoolInfo.ofConsole(CONSOLE, ofConsole.states, PoolStats.ZERO));
        ShardInfo info =
                new ShardInfo(context.index, clients, servers, context.counters.snapshot(), shard.engine.gauges());
        return new Census(info, pools, routes, activeOnReplicas, logins);
    }

    private static RouteInfo describe(ShardContext context, Pool pool, Route route) {
        ShardRoute local = route.on(context.index);
        long waitNs = Math.max(0, context.nowNs() - local.oldestWaitSinceNs());
        return new RouteInfo(
                idOf(pool.key()), route.application(), local.inFlight(), local.waiting(), waitNs, route.shedCount());
    }

    private static PoolId idOf(PoolKey key) {
        return new PoolId(key.database(), key.user());
    }

    private static final class Tallies {
        final Map<ConnectionState, Integer> states = new EnumMap<>(ConnectionState.class);
        final Map<PinReason, Integer> pins = new EnumMap<>(PinReason.class);
        int pinnedClients;
        int closeNeeded;
        long maxWaitNs;

        void add(Client client) {
            ConnectionState state = requireNonNull(client.state());
            states.merge(state, 1, Integer::sum);
            if (client instanceof PooledClient pooled && state != ConnectionState.CLIENT_IDLE) {
                maxWaitNs = Math.max(maxWaitNs, pooled.waitNs());
                pinnedClients += pooled.pins().isEmpty() ? 0 : 1;
                pooled.pins().forEach(reason -> pins.merge(reason, 1, Integer::sum));
            }
        }

        /** The connections for LISTEN and for probes belong to no pool's size, and hold up no PAUSE. */
        void add(ServerState server, ConnectionState state) {
            if (!server.isDedicated() || state == ConnectionState.SERVER_ACTIVE) {
                states.merge(state, 1, Integer::sum);
                closeNeeded += server.outdated() == null ? 0 : 1;
            }
        }

        PoolInfo describe(Pool pool, PoolStats stats) {
            PgError failure = pool.replica() == null ? pool.standing().failure() : null;
            return describe(idOf(pool.key()), pool.spec().settings(), failure, stats, pool.liveServers());
        }

        PoolInfo describe(
                PoolId id, PoolSettings settings, @Nullable PgError failure, PoolStats stats, int liveServers) {
            return new PoolInfo(
                    id,
                    settings.poolMode().name().toLowerCase(Locale.ROOT),
                    settings.poolSize(),
                    states.isEmpty() ? Map.of() : states,
                    pinnedClients,
                    pins.isEmpty() ? Map.of() : pins,
                    maxWaitNs,
                    closeNeeded,
                    failure == null ? null : failure.message(),
                    stats,
                    liveServers >= settings.poolSize());
        }
    }
}
