package pgring.shard;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import pgring.config.PoolSettings;
import pgring.context.Described;
import pgring.context.ShardContext;
import pgring.context.Watched;
import pgring.control.ConnectionInfo;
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

/** What one shard holds at one moment. It is taken on that shard, and can then be read anywhere. */
public record Census(
        ShardInfo shard,
        List<PoolInfo> pools,
        List<RouteInfo> routes,
        Map<PoolKey, Integer> activeOnReplicas,
        int loginClients) {
    private static final PoolId CONSOLE = new PoolId(Console.DATABASE, Console.DATABASE);

    public static Census of(Shard shard) {
        ShardContext context = shard.context;
        Map<Pool, Tallies> tallies = new HashMap<>();
        Tallies ofConsole = new Tallies();
        List<Client> clients = shard.sessions.clients();
        for (Client client : clients) {
            Pool pool = client.pool();
            (pool == null ? ofConsole : tallies.computeIfAbsent(pool, _ -> new Tallies())).add(client);
        }
        int servers = 0;
        int logins = 0;
        Map<PoolKey, Integer> activeOnReplicas = new HashMap<>();
        for (Watched watched : context.watched()) {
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
        List<PoolInfo> pools = new ArrayList<>();
        List<RouteInfo> routes = new ArrayList<>();
        for (ShardPool local : context.pools.all()) {
            Pool pool = local.pool();
            pools.add(requireNonNullElseGet(tallies.remove(pool), Tallies::new)
                    .describe(pool, local.counters().snapshot()));
            pool.routes().forEach(route -> routes.add(describe(context, pool, route)));
        }
        tallies.forEach((pool, rest) -> pools.add(rest.describe(pool, PoolStats.ZERO)));
        pools.add(new PoolInfo(CONSOLE, "statement", 0, ofConsole.states, 0, Map.of(), 0, 0, null, PoolStats.ZERO));
        ShardInfo info = new ShardInfo(
                context.index, clients.size(), servers, context.counters.snapshot(), shard.engine.gauges());
        return new Census(info, pools, routes, activeOnReplicas, logins);
    }

    /** The shard's connections that pass a test. */
    public static List<ConnectionInfo> connections(Shard shard, Predicate<Described> wanted) {
        Stream<Described> others = shard.context.watched().stream()
                .filter(watched -> watched instanceof Described && !(watched instanceof Client))
                .map(Described.class::cast);
        return Stream.<Described>concat(shard.sessions.clients().stream(), others)
                .filter(connection -> connection.state() != null && wanted.test(connection))
                .map(Described::describe)
                .toList();
    }

    private static RouteInfo describe(ShardContext context, Pool pool, Route route) {
        ShardRoute local = route.on(context.index);
        long waitNs = Math.max(0, context.nowNs() - local.oldestWaitSinceNs());
        return new RouteInfo(
                idOf(pool), route.application(), local.inFlight(), local.waiting(), waitNs, route.shedCount());
    }

    private static PoolId idOf(Pool pool) {
        return new PoolId(pool.key().database(), pool.key().user());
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
            PoolSettings settings = pool.spec().settings();
            PgError failure = pool.replica() == null ? pool.standing().failure() : null;
            return new PoolInfo(
                    idOf(pool),
                    settings.poolMode().name().toLowerCase(Locale.ROOT),
                    settings.poolSize(),
                    states,
                    pinnedClients,
                    pins,
                    maxWaitNs,
                    closeNeeded,
                    failure == null ? null : failure.message(),
                    stats);
        }
    }
}
