package pgring.admin.view;

import static pgring.control.ConnectionState.CLIENT_CANCELING;
import static pgring.control.ConnectionState.CLIENT_WAITING;
import static pgring.control.ConnectionState.SERVER_ACTIVE;
import static pgring.control.ConnectionState.SERVER_BEING_CANCELED;
import static pgring.control.ConnectionState.SERVER_CANCELING;
import static pgring.control.ConnectionState.SERVER_IDLE;
import static pgring.control.ConnectionState.SERVER_LOGIN;
import static pgring.control.ConnectionState.SERVER_TESTED;

import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import pgring.control.PoolId;
import pgring.control.PoolInfo;
import pgring.control.RoutineInfo;
import pgring.control.Scope;
import pgring.control.Snapshot;
import pgring.control.StatementInfo;
import pgring.metrics.PinReason;

/** Views with rows for each pool. */
public final class PoolViews {
    private record PoolRow(PoolInfo pool, @Nullable String loadBalanceHosts) {}

    private record PinRow(PoolInfo pool, PinReason reason) {
        int now() {
            return pool.pinned().getOrDefault(reason, 0);
        }

        long total() {
            return pool.stats().pins().get(reason);
        }
    }

    /** A pause in force, and how many servers it still waits for. */
    public record PauseRow(Scope scope, int servers) {}

    private PoolViews() {}

    /** Tools read these columns by position. */
    static View<?> pools() {
        return new View<PoolRow>(observer -> observer.snapshot().pools().stream()
                        .map(pool -> new PoolRow(
                                pool,
                                ConfigViews.loadBalanceHosts(
                                        observer.config().database(pool.id().database()))))
                        .toList())
                .pool(row -> row.pool.id())
                .int4("cl_active", row -> row.pool.clients() - row.pool.count(CLIENT_WAITING))
                .int4("cl_waiting", row -> row.pool.count(CLIENT_WAITING))
                .int4("cl_active_cancel_req", row -> row.pool.count(CLIENT_CANCELING))
                // Cancel requests never queue for a pool, and an unchecked idle server is simply idle.
                .int4("cl_waiting_cancel_req", _ -> 0)
                .int4("sv_active", row -> row.pool.count(SERVER_ACTIVE))
                .int4("sv_active_cancel", row -> row.pool.count(SERVER_CANCELING))
                .int4("sv_being_canceled", row -> row.pool.count(SERVER_BEING_CANCELED))
                .int4("sv_idle", row -> row.pool.count(SERVER_IDLE))
                .int4("sv_used", _ -> 0)
                .int4("sv_tested", row -> row.pool.count(SERVER_TESTED))
                .int4("sv_login", row -> row.pool.count(SERVER_LOGIN))
                .secondsAndMicros("maxwait", row -> row.pool.maxWaitNs())
                .text("pool_mode", row -> row.pool.mode())
                .text("load_balance_hosts", PoolRow::loadBalanceHosts);
    }

    public static View<PauseRow> pauses() {
        return new View<PauseRow>(observer -> pauseRows(observer.snapshot()))
                .text("db", row -> row.scope.database())
                .text("user", row -> row.scope.user())
                .text("state", row -> row.servers > 0 ? "pausing" : "paused")
                .int4("servers", PauseRow::servers);
    }

    /** Wider pauses come first. */
    public static List<PauseRow> pauseRows(Snapshot now) {
        Map<Scope, Integer> servers = new HashMap<>();
        now.pauses().forEach(scope -> servers.put(scope, 0));
        for (PoolInfo pool : now.applicationPools()) {
            Scope.covering(pool.id())
                    .forEach(scope -> servers.computeIfPresent(scope, (_, sum) -> sum + pool.servers()));
        }
        return servers.entrySet().stream()
                .map(entry -> new PauseRow(entry.getKey(), entry.getValue()))
                .sorted(Comparator.comparing(row ->
                        new PoolId(Objects.toString(row.scope.database(), ""), Objects.toString(row.scope.user(), ""))))
                .toList();
    }

    static View<?> pinning() {
        return new View<PinRow>(observer -> observer.snapshot().pools().stream()
                        .flatMap(pool -> Arrays.stream(PinReason.values()).map(reason -> new PinRow(pool, reason)))
                        .filter(row -> row.now() > 0 || row.total() > 0)
                        .toList())
                .pool(row -> row.pool.id())
                .text("reason", PinRow::reason)
                .int4("pinned", PinRow::now)
                .int8("total", PinRow::total);
    }

    static View<?> routines() {
        return new View<RoutineInfo>(observer -> observer.control().routines())
                .pool(RoutineInfo::pool)
                .text("name", RoutineInfo::name)
                .text("applies", RoutineInfo::when)
                .text("settings", RoutineInfo::settings)
                .text("action", RoutineInfo::action);
    }

    static View<?> prepared() {
        return new View<StatementInfo>(observer -> observer.control().statements())
                .pool(StatementInfo::pool)
                .int4("clients", StatementInfo::clients)
                .int4("servers", StatementInfo::servers)
                .text("statement", StatementInfo::sql);
    }
}
