package pgring.admin.http;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgring.admin.ops.Activity;
import pgring.admin.ops.Baseline;
import pgring.admin.ops.Observer;
import pgring.admin.view.ConnectionViews;
import pgring.admin.view.Load;
import pgring.admin.view.ProcessViews;
import pgring.admin.view.RoutingViews;
import pgring.admin.view.View;
import pgring.config.Keys;
import pgring.control.PoolInfo;
import pgring.control.Scope;
import pgring.control.ShardInfo;
import pgring.control.Snapshot;
import pgring.io.Clock;
import pgring.metrics.Counts;
import pgring.metrics.ReplicaDecision;

/** The document of {@code /stats} and of each event: the whole pooler, cut down to what a person can take in. */
final class Overview {
    private static final int MAX_POOLS = 50;
    private static final int MAX_ROUTES = 10;

    private final Observer observer;
    private final Readings readings;

    Overview(Observer observer, Readings readings) {
        this.observer = observer;
        this.readings = readings;
    }

    void stats(Call call) throws IOException {
        Map<String, Object> body = describe(observer.baseline(), readings.snapshot());
        body.put("authorized", call.isAuthorized());
        call.json(200, body);
    }

    Map<String, Object> describe(Baseline since, Snapshot now) {
        List<PoolInfo> pools = now.applicationPools();
        Load all = Load.of(since, now, pools);
        Map<String, Object> body = new LinkedHashMap<>();
        body.put("version", observer.lifecycle().version());
        body.put("engine", observer.lifecycle().runtime().getOrDefault("engine", ""));
        body.put("state", state(now));
        body.put("read_only", observer.config().get(Keys.ADMIN_READ_ONLY));
        body.put("time_ms", Clock.SYSTEM.epochMs());
        body.put("uptime_s", observer.uptimeSeconds());
        body.put("interval_s", all.activity().seconds());
        body.put("pauses", now.pauses().stream().map(Overview::scope).toList());
        body.put("totals", Load.totalsView().toMap(all));
        body.put("pool_count", pools.size());
        body.put("pools", Load.poolView().toMaps(busiest(since, now)));
        body.put("shards", shards(since, now));
        body.put("held", ConnectionViews.detailed().toMaps(readings.holders()));
        body.put("routes", RoutingViews.backpressure().toMaps(RoutingViews.mostPressed(now, MAX_ROUTES)));
        body.put("replicas", RoutingViews.replicas().toMaps(now.replicas()));
        body.put("decisions", decisions(all.activity()));
        return body;
    }

    private String state(Snapshot now) {
        if (observer.lifecycle().draining()) {
            return "draining";
        }
        return now.pauses().contains(Scope.ALL) ? "paused" : "active";
    }

    /** As the parameters that would resume it. */
    private static Map<String, @Nullable String> scope(Scope scope) {
        Map<String, @Nullable String> parameters = new LinkedHashMap<>();
        parameters.put("db", scope.database());
        parameters.put("user", scope.user());
        return parameters;
    }

    /** Chosen by trouble and then by use, but listed by name, so that rows stay put from one event to the next. */
    private static List<Load> busiest(Baseline since, Snapshot now) {
        Comparator<PoolInfo> byInterest = Comparator.comparingLong(PoolInfo::maxWaitNs)
                .thenComparing(pool -> pool.failure() != null)
                .thenComparingInt(PoolInfo::servers)
                .thenComparingInt(PoolInfo::clients);
        return now.applicationPools().stream()
                .sorted(byInterest.reversed())
                .limit(MAX_POOLS)
                .sorted(Comparator.comparing(PoolInfo::id))
                .map(pool -> Load.of(since, now, List.of(pool)))
                .toList();
    }

    private static List<Map<String, @Nullable Object>> shards(Baseline since, Snapshot now) {
        View<ShardInfo> view = ProcessViews.shards();
        List<Map<String, @Nullable Object>> rows = new ArrayList<>();
        for (ShardInfo shard : now.shards()) {
            Map<String, @Nullable Object> row = view.toMap(shard);
            row.put("utilization", since.utilization(now, shard));
            rows.add(row);
        }
        return rows;
    }

    private static List<Map<String, Object>> decisions(Activity activity) {
        Counts<ReplicaDecision> recent = activity.recent().routed();
        return Arrays.stream(ReplicaDecision.values())
                .filter(decision -> activity.total().routed().get(decision) > 0)
                .map(decision -> Map.<String, Object>of(
                        "target", decision.target(),
                        "reason", decision.reason(),
                        "per_s", activity.perSecond(recent.get(decision)),
                        "share", (double) recent.get(decision) / Math.max(1, recent.total())))
                .toList();
    }
}
