package pgring.admin.ops;

import static java.util.stream.Collectors.toMap;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import pgring.control.QueryInfo;
import pgring.io.Clock;

/**
 * What the statements cost between two moments.
 *
 * @param serverNs the time on servers of them all, with those that have no row
 */
public record QueryTotals(long fromNs, long untilNs, List<QueryInfo> rows, long serverNs) {
    private static final Comparator<QueryInfo> COSTLIEST_FIRST =
            Comparator.comparingLong(QueryInfo::serverNs).reversed();

    /** From the start of the process. */
    public static QueryTotals read(Observer observer) {
        List<QueryInfo> rows = observer.control().queries();
        long serverNs = rows.stream().mapToLong(QueryInfo::serverNs).sum();
        return new QueryTotals(0, Clock.SYSTEM.nowNs(), rows, serverNs);
    }

    public double seconds() {
        return Math.max(1, untilNs - fromNs) / 1e9;
    }

    /** It has no row for the rest, which grows by a statement's whole past when that loses its row. */
    public QueryTotals since(QueryTotals earlier) {
        Map<QueryInfo.Key, QueryInfo> before =
                earlier.rows.stream().collect(toMap(QueryInfo::key, Function.identity()));
        List<QueryInfo> added = rows.stream()
                .filter(row -> !row.isRest())
                .map(row -> row.since(before.getOrDefault(row.key(), QueryInfo.REST)))
                .filter(row -> row.calls() > 0)
                .sorted(COSTLIEST_FIRST)
                .toList();
        long listedNs = added.stream().mapToLong(QueryInfo::serverNs).sum();
        return new QueryTotals(earlier.untilNs, untilNs, added, Math.max(listedNs, serverNs - earlier.serverNs));
    }

    /** So many rows, by time on a server, and then one for the rest if there is any. */
    public List<QueryInfo> costliest(int limit) {
        List<QueryInfo> listed = new ArrayList<>();
        QueryInfo rest = QueryInfo.REST;
        for (QueryInfo row : rows.stream().sorted(COSTLIEST_FIRST).toList()) {
            if (row.isRest() || listed.size() == limit) {
                rest = rest.plus(row);
            } else if (row.calls() > 0) {
                listed.add(row);
            }
        }
        if (rest.calls() > 0) {
            listed.add(rest);
        }
        return listed;
    }
}
