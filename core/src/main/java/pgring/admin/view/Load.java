package pgring.admin.view;

import java.util.List;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;
import pgring.admin.ops.Activity;
import pgring.admin.ops.Baseline;
import pgring.admin.ops.Measure;
import pgring.admin.ops.WaitCause;
import pgring.control.ConnectionState;
import pgring.control.PoolInfo;
import pgring.control.Snapshot;
import pgring.metrics.Latency;
import pgring.metrics.PoolStats;

/** The state and the recent rates of one pool or of several together, as the HTTP API reports them. */
public record Load(Snapshot snapshot, List<PoolInfo> pools, Activity activity) {
    public static Load of(Baseline baseline, Snapshot now, List<PoolInfo> pools) {
        return new Load(now, pools, baseline.until(now, pools));
    }

    /** The columns for any number of pools. */
    public static View<Load> totalsView() {
        return withFigures(new View<>(_ -> List.of()));
    }

    /** The columns for one pool. */
    public static View<Load> poolView() {
        return withFigures(new View<Load>(_ -> List.of())
                .pool(load -> load.pool().id())
                .text("pool_mode", load -> load.pool().mode())
                .int4("pool_size", load -> load.pool().size())
                .flag("paused", load -> load.snapshot.isPaused(load.pool().id()))
                .text("cause", load -> WaitCause.of(load.snapshot, load.pool()))
                .text("failure", load -> load.pool().failure()));
    }

    private static View<Load> withFigures(View<Load> view) {
        view.int4("clients", load -> load.sum(PoolInfo::clients))
                .int4("clients_active", load -> load.count(ConnectionState.CLIENT_ACTIVE))
                .int4("clients_waiting", load -> load.count(ConnectionState.CLIENT_WAITING))
                .int4("clients_pinned", load -> load.sum(PoolInfo::pinnedClients))
                .int4("servers", load -> load.sum(PoolInfo::servers))
                .int4("servers_active", load -> load.count(ConnectionState.SERVER_ACTIVE))
                .int8("maxwait_us", Load::maxWaitUs);
        counter(view, "xact", Measure.XACT_COUNT::of);
        counter(view, "query", Measure.QUERY_COUNT::of);
        counter(view, "received", Measure.RECEIVED::of);
        counter(view, "sent", Measure.SENT::of);
        counter(view, "errors", PoolStats::errorCount);
        counter(view, "shed", stats -> stats.shed().total());
        percentiles(view, "wait", PoolStats::waits);
        percentiles(view, "query", PoolStats::queries);
        percentiles(view, "xact", PoolStats::transactions);
        return view;
    }

    private static void counter(View<Load> view, String name, ToLongFunction<PoolStats> count) {
        view.int8(name + "_total", load -> count.applyAsLong(load.activity.total()))
                .float8(name + "_per_s", load -> load.activity.perSecond(count.applyAsLong(load.activity.recent())));
    }

    /** Null where nothing was recorded, which is not the same as taking no time. */
    private static void percentiles(View<Load> view, String name, Function<PoolStats, Latency> kind) {
        for (int percentile : new int[] {50, 95, 99}) {
            view.column(name + "_p" + percentile + "_us", SqlType.INT8, load -> {
                Latency latency = kind.apply(load.activity.recent());
                return latency.count() == 0 ? null : latency.percentileUs(percentile);
            });
        }
    }

    private PoolInfo pool() {
        return pools.getFirst();
    }

    private long maxWaitUs() {
        return pools.stream().mapToLong(PoolInfo::maxWaitNs).max().orElse(0) / 1000;
    }

    private int count(ConnectionState state) {
        return sum(pool -> pool.count(state));
    }

    private int sum(ToIntFunction<PoolInfo> count) {
        return pools.stream().mapToInt(count).sum();
    }
}
