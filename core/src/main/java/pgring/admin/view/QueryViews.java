package pgring.admin.view;

import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;
import pgring.admin.ops.Observer;
import pgring.admin.ops.QueryTotals;
import pgring.config.Keys;
import pgring.control.QueryInfo;
import pgring.metrics.Latency;

/** The view with a row for each normalised statement. */
public final class QueryViews {
    private QueryViews() {}

    public static View<QueryInfo> queries() {
        View<QueryInfo> view = new View<>(QueryViews::rows)
                .pool(QueryInfo::pool)
                .text("fingerprint", row -> HexFormat.of().toHexDigits(row.fingerprint()))
                .int8("calls", QueryInfo::calls)
                .int8("errors", QueryInfo::errors)
                .int8("rows", QueryInfo::rows)
                .int8("wait_us", row -> row.waitNs() / 1000);
        percentiles(view, "wait", QueryInfo::waits);
        view.int8("server_us", row -> row.serverNs() / 1000);
        percentiles(view, "server", QueryInfo::runs);
        return view.int8("server_max_us", row -> row.runs().percentileUs(100)).text("query", QueryInfo::sql);
    }

    private static List<QueryInfo> rows(Observer observer) {
        return QueryTotals.read(observer).costliest(observer.config().get(Keys.MAX_TRACKED_QUERIES));
    }

    private static void percentiles(View<QueryInfo> view, String name, Function<QueryInfo, Latency> kind) {
        for (int percentile : new int[] {50, 95, 99}) {
            view.int8(name + "_p" + percentile + "_us", row -> kind.apply(row).percentileUs(percentile));
        }
    }
}
