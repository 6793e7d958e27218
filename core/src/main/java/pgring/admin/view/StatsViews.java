package pgring.admin.view;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import pgring.admin.ops.Activity;
import pgring.admin.ops.Baseline;
import pgring.admin.ops.Measure;
import pgring.admin.ops.Observer;
import pgring.control.PoolId;
import pgring.control.PoolInfo;
import pgring.control.Snapshot;
import pgring.metrics.Latency;
import pgring.metrics.PoolStats;

/** Totals, averages and percentiles. PgBouncer names the same figures a little differently in each view. */
final class StatsViews {
    private record DatabaseRow(String database, Activity activity) {}

    private record LatencyRow(PoolId pool, String kind, Latency latency) {}

    private StatsViews() {}

    /** Tools read these columns by position. */
    static View<?> stats() {
        View<DatabaseRow> view = byDatabase();
        for (Measure measure : Measure.values()) {
            view.numeric("total_" + View.keyword(measure), row -> measure.of(row.activity.total()));
        }
        for (Measure measure : Measure.values()) {
            String name = measure == Measure.RECEIVED ? "recv" : View.keyword(measure);
            view.numeric("avg_" + name, row -> measure.average(row.activity));
        }
        return view;
    }

    static View<?> statsTotals() {
        View<DatabaseRow> view = byDatabase();
        for (Measure measure : Measure.values()) {
            view.numeric(shortName(measure, ""), row -> measure.of(row.activity.total()));
        }
        return view;
    }

    static View<?> statsAverages() {
        View<DatabaseRow> view = byDatabase();
        for (Measure measure : Measure.values()) {
            view.numeric(shortName(measure, "avg_"), row -> measure.average(row.activity));
        }
        return view;
    }

    static View<?> totals() {
        return new View<Map.Entry<String, Long>>(StatsViews::totalRows)
                .text("name", Map.Entry::getKey)
                .numeric("value", Map.Entry::getValue);
    }

    static View<?> latency() {
        return new View<LatencyRow>(StatsViews::latencyRows)
                .pool(LatencyRow::pool)
                .text("kind", LatencyRow::kind)
                .int8("count", row -> row.latency.count())
                .int8("mean_us", row -> row.latency.meanUs())
                .int8("p50_us", row -> row.latency.percentileUs(50))
                .int8("p95_us", row -> row.latency.percentileUs(95))
                .int8("p99_us", row -> row.latency.percentileUs(99))
                .int8("p999_us", row -> row.latency.percentileUs(99.9))
                .int8("max_us", row -> row.latency.percentileUs(100));
    }

    private static View<DatabaseRow> byDatabase() {
        return new View<DatabaseRow>(StatsViews::databaseRows).text("database", DatabaseRow::database);
    }

    private static List<DatabaseRow> databaseRows(Observer observer) {
        Baseline baseline = observer.baseline();
        Snapshot now = observer.snapshot();
        Map<String, List<PoolInfo>> pools = now.pools().stream()
                .collect(Collectors.groupingBy(pool -> pool.id().database(), TreeMap::new, Collectors.toList()));
        return pools.entrySet().stream()
                .map(entry -> new DatabaseRow(entry.getKey(), baseline.until(now, entry.getValue())))
                .toList();
    }

    private static List<Map.Entry<String, Long>> totalRows(Observer observer) {
        Baseline baseline = observer.baseline();
        Snapshot now = observer.snapshot();
        Activity all = baseline.until(now, now.pools());
        List<Map.Entry<String, Long>> rows = new ArrayList<>();
        for (Measure measure : Measure.values()) {
            rows.add(Map.entry("total_" + totalsName(measure), measure.of(all.total())));
        }
        for (Measure measure : Measure.values()) {
            rows.add(Map.entry("avg_" + totalsName(measure), measure.average(all)));
        }
        return rows;
    }

    private static List<LatencyRow> latencyRows(Observer observer) {
        Baseline baseline = observer.baseline();
        Snapshot now = observer.snapshot();
        List<LatencyRow> rows = new ArrayList<>();
        for (PoolInfo pool : now.applicationPools()) {
            PoolStats recent = baseline.until(now, pool).recent();
            rows.add(new LatencyRow(pool.id(), "wait", recent.waits()));
            rows.add(new LatencyRow(pool.id(), "query", recent.queries()));
            rows.add(new LatencyRow(pool.id(), "transaction", recent.transactions()));
        }
        return rows;
    }

    private static String shortName(Measure measure, String statementPrefix) {
        return switch (measure) {
            case RECEIVED, SENT -> "bytes_" + View.keyword(measure);
            case CLIENT_PARSE_COUNT, SERVER_PARSE_COUNT, BIND_COUNT -> statementPrefix + View.keyword(measure);
            default -> View.keyword(measure);
        };
    }

    private static String totalsName(Measure measure) {
        return switch (measure) {
            case RECEIVED -> "client_bytes";
            case SENT -> "server_bytes";
            default -> shortName(measure, "ps_");
        };
    }
}
