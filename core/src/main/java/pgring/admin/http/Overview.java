package pgring.admin.http;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import pgring.admin.ops.Activity;
import pgring.admin.ops.Advice;
import pgring.admin.ops.Baseline;
import pgring.admin.ops.Holder;
import pgring.admin.ops.Observer;
import pgring.admin.ops.QueryTotals;
import pgring.admin.ops.WaitCause;
import pgring.admin.view.ConnectionViews;
import pgring.admin.view.Load;
import pgring.admin.view.PoolViews;
import pgring.admin.view.ProcessViews;
import pgring.admin.view.QueryViews;
import pgring.admin.view.RoutingViews;
import pgring.admin.view.View;
import pgring.config.Keys;
import pgring.control.ConnectionState;
import pgring.control.PoolInfo;
import pgring.control.QueryInfo;
import pgring.control.ReloadInfo;
import pgring.control.Scope;
import pgring.control.ShardInfo;
import pgring.control.Snapshot;
import pgring.metrics.Counts;
import pgring.metrics.Refusal;
import pgring.metrics.ReplicaDecision;

/** The document of {@code /stats} and of each event: the whole pooler, cut down to what a person can take in. */
final class Overview {
    private static final int MAX_ROUTES = 10;
    private static final int MAX_HOLDERS = 10;
    private static final int MAX_QUERIES = 8;
    private static final int MAX_DISCONNECTS = 6;

    private final Observer observer;
    private final Readings readings;
    private final Pages pages;

    Overview(Observer observer, Readings readings, Pages pages) {
        this.observer = observer;
        this.readings = readings;
        this.pages = pages;
    }

    void stats(Call call) throws IOException {
        PoolQuery query = PoolQuery.of(call);
        boolean recent = call.number("recent", 0, 0, 1) == 1;
        pages.json(call, () -> {
            Map<String, Object> body =
                    describe(recent ? readings.lastSecond() : readings.statsPeriods(), query, call.isAuthorized());
            body.put("authorized", call.isAuthorized());
            return body;
        });
    }

    Map<String, Object> describe(Window window, PoolQuery query, boolean withSql) {
        Snapshot now = window.now();
        List<PoolInfo> pools = now.applicationPools();
        Load all = Load.of(window.since(), now, pools);
        PoolQuery.Result listed = query.run(window);
        Map<String, Object> body = new LinkedHashMap<>();
        body.put("version", observer.lifecycle().version());
        body.put("engine", observer.lifecycle().runtime().getOrDefault("engine", ""));
        body.put("state", state(now));
        body.put("read_only", observer.config().get(Keys.ADMIN_READ_ONLY));
        body.put("time_ms", window.epochMs());
        body.put("uptime_s", observer.uptimeSeconds());
        body.put("interval_s", all.activity().seconds());
        body.put("pauses", PoolViews.pauses().toMaps(PoolViews.pauseRows(now)));
        body.put("disabled", now.disabled().stream().sorted().toList());
        body.put("max_client_conn", observer.config().get(Keys.MAX_CLIENT_CONN));
        body.put("reload", reload(observer.lifecycle().lastReload()));
        body.put("totals", totals(window, all));
        body.put("refusals", refusals(window, all.activity()));
        body.put("waiting", worst(window, pool -> pool.count(ConnectionState.CLIENT_WAITING) > 0));
        body.put("advice", advice(window, withSql));
        body.put("failing", worst(window, pool -> pool.failure() != null));
        body.put("pool_count", pools.size());
        body.put("pool_matches", listed.matches());
        body.put("pools", Load.poolView().toMaps(listed.page()));
        body.put("shards", shards(window.since(), now));
        body.put(
                "held",
                Holder.mostInTheWay(readings.holders(), now, MAX_HOLDERS).stream()
                        .map(holder -> holder(holder, withSql))
                        .toList());
        body.put("queries", queries(withSql));
        body.put(
                "disconnects",
                ConnectionViews.disconnects(withSql)
                        .toMaps(readings.disconnects().stream()
                                .limit(MAX_DISCONNECTS)
                                .toList()));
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

    private static Map<String, @Nullable Object> reload(ReloadInfo latest) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        fields.put("failure", latest.failure());
        fields.put("need_restart", latest.needRestart());
        return fields;
    }

    private static Map<String, @Nullable Object> totals(Window window, Load all) {
        Map<String, @Nullable Object> totals = Load.totalsView().toMap(all);
        long refused = Arrays.stream(Refusal.values())
                .mapToLong(reason -> newlyRefused(window, reason))
                .sum();
        totals.put("refused_per_s", all.activity().perSecond(refused));
        return totals;
    }

    private static long newlyRefused(Window window, Refusal reason) {
        return refused(window.now().shards(), reason) - refused(window.since().shards(), reason);
    }

    private static List<Map<String, Object>> refusals(Window window, Activity activity) {
        List<Map<String, Object>> rows = new ArrayList<>();
        for (Refusal reason : Refusal.values()) {
            long total = refused(window.now().shards(), reason);
            if (total > 0) {
                double perSecond = activity.perSecond(newlyRefused(window, reason));
                rows.add(Map.of("reason", View.keyword(reason), "total", total, "per_s", perSecond));
            }
        }
        return rows;
    }

    private static long refused(List<ShardInfo> shards, Refusal reason) {
        return shards.stream()
                .mapToLong(shard -> shard.stats().refusals().getOrDefault(reason, 0L))
                .sum();
    }

    /** How many pools have the trouble, and the one with the longest wait, whichever pools are listed. */
    private static Map<String, @Nullable Object> worst(Window window, Predicate<PoolInfo> trouble) {
        List<PoolInfo> pools =
                window.now().applicationPools().stream().filter(trouble).toList();
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        fields.put("pools", pools.size());
        fields.put(
                "worst",
                pools.stream()
                        .max(Comparator.comparingLong(PoolInfo::maxWaitNs))
                        .map(pool -> Load.poolView().toMap(Load.of(window.since(), window.now(), List.of(pool))))
                        .orElse(null));
        return fields;
    }

    private static Map<String, @Nullable Object> holder(Holder holder, boolean withSql) {
        Map<String, @Nullable Object> row = ConnectionViews.detailed(withSql).toMap(holder.client());
        row.put("why", View.keyword(holder.why()));
        return row;
    }

    /** For the pool whose client has waited longest. */
    private List<String> advice(Window window, boolean withSql) {
        Optional<PoolInfo> worst = window.now().applicationPools().stream()
                .filter(pool -> pool.count(ConnectionState.CLIENT_WAITING) > 0)
                .max(Comparator.comparingLong(PoolInfo::maxWaitNs));
        WaitCause cause = worst.map(pool -> WaitCause.of(window.now(), pool)).orElse(null);
        if (cause == null) {
            return List.of();
        }
        PoolInfo pool = worst.orElseThrow();
        List<QueryInfo> queries = withSql ? readings.recentQueries().recent().rows() : List.of();
        return new Advice(
                        pool,
                        window.since().until(window.now(), pool).recent(),
                        readings.holders().stream()
                                .filter(holder -> holder.pool().equals(pool.id()))
                                .toList(),
                        queries.stream()
                                .filter(row -> row.pool().equals(pool.id()))
                                .toList())
                .about(cause);
    }

    private Map<String, Object> queries(boolean withSql) {
        if (!withSql || observer.config().get(Keys.MAX_TRACKED_QUERIES) == 0) {
            return Map.of("state", withSql ? "off" : "locked", "items", List.of());
        }
        QueryWindow window = readings.recentQueries();
        QueryTotals recent = window.recent();
        View<QueryInfo> view = QueryViews.queries();
        List<Map<String, @Nullable Object>> rows = new ArrayList<>();
        for (QueryInfo query :
                recent.rows().subList(0, Math.min(MAX_QUERIES, recent.rows().size()))) {
            Map<String, @Nullable Object> row = view.toMap(query);
            row.put("share", (double) query.serverNs() / Math.max(1, recent.serverNs()));
            rows.add(row);
        }
        return Map.of("state", "on", "interval_s", recent.seconds(), "items", rows);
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
