package pgring.admin.ops;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.control.ConnectionInfo;
import pgring.control.ConnectionState;
import pgring.control.Holding;
import pgring.control.PoolId;
import pgring.control.PoolInfo;
import pgring.control.Snapshot;
import pgring.io.AddressText;
import pgring.metrics.PinReason;

/** A client that has a server, and the pool that the server is from. */
public record Holder(ConnectionInfo client, PoolId pool, Why why) {
    /** What keeps the server with the client. */
    public enum Why {
        TRANSACTION,
        PINNED,
        SESSION_MODE,
        REPLICATION
    }

    private record Ranked(Holder holder, boolean blocksOthers, int placeInPool) {}

    /** The clients that have held longest come first. */
    public static List<Holder> all(Observer observer, Snapshot now, long minActiveNs) {
        Config config = observer.config();
        return observer.control().holders(minActiveNs, Integer.MAX_VALUE).stream()
                .map(client -> of(client, config, now))
                .toList();
    }

    /**
     * Those of pools with waiters come first, and pools take turns, so that one cannot crowd out another. A session or a
     * replication stream is meant to keep its server, so it is left out unless somebody waits.
     */
    public static List<Holder> mostInTheWay(List<Holder> holders, Snapshot now, int limit) {
        Map<PoolId, Integer> places = new HashMap<>();
        List<Ranked> ranked = new ArrayList<>();
        for (Holder holder : holders) {
            PoolInfo pool = now.pool(holder.pool);
            boolean awaited =
                    now.isPaused(holder.pool) || (pool != null && pool.count(ConnectionState.CLIENT_WAITING) > 0);
            if (awaited || holder.why == Why.TRANSACTION || holder.why == Why.PINNED) {
                ranked.add(new Ranked(holder, awaited, places.merge(holder.pool, 1, Integer::sum)));
            }
        }
        return ranked.stream()
                .sorted(Comparator.comparing((Ranked each) -> !each.blocksOthers)
                        .thenComparingInt(Ranked::placeInPool))
                .limit(limit)
                .map(Ranked::holder)
                .toList();
    }

    /** Null for a replication stream, which pgring does not read. */
    Holding.@Nullable Activity activity() {
        return client.holding() == null ? null : client.holding().activity();
    }

    /** As in {@code export (idle in transaction, for 31 s)}. */
    String brief() {
        return (client.application().isEmpty() ? "client " + client.id() : client.application()) + " (" + doing() + ")";
    }

    /** As in {@code client 7 ("export" at 10.0.0.5:40112, backend 4242, running, for 31 s)}. */
    String describe() {
        String name = client.application().isEmpty() ? "" : '"' + client.application() + "\" ";
        String address = client.remote() == null ? "" : "at " + AddressText.of(client.remote()) + ", ";
        String backend =
                client.holding() == null ? "" : "backend " + client.holding().backendPid() + ", ";
        return "client " + client.id() + " (" + name + address + backend + doing() + ")";
    }

    private String doing() {
        Holding.Activity activity = activity();
        String state = activity == null ? "" : activity.name().toLowerCase(Locale.ROOT) + ", ";
        if (why == Why.PINNED) {
            state = client.pins().stream()
                    .map(PinReason::label)
                    .collect(Collectors.joining(" and ", "pinned by ", ", "));
        }
        return state.replace('_', ' ') + "for " + TimeUnit.NANOSECONDS.toSeconds(client.activeNs()) + " s";
    }

    private static Holder of(ConnectionInfo client, Config config, Snapshot now) {
        String name = Objects.toString(client.database(), "");
        String user = Objects.toString(client.user(), "");
        DatabaseConfig database = config.database(name);
        PoolId id = new PoolId(name, database == null ? user : database.serverUser(user));
        PoolInfo pool = now.pool(id);
        Why why;
        if (!client.replication().equals("none")) {
            why = Why.REPLICATION;
        } else if (pool != null && pool.mode().equals("session")) {
            why = Why.SESSION_MODE;
        } else {
            why = client.pins().isEmpty() ? Why.TRANSACTION : Why.PINNED;
        }
        return new Holder(client, id, why);
    }
}
