package pgring.admin.http;

import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.admin.ops.QueryTotals;

/** What the statements have cost lately: in the last 10 to 20 seconds, or at first since the process began. */
record QueryWindow(QueryTotals older, QueryTotals newer, QueryTotals recent) {
    private static final QueryTotals START = new QueryTotals(0, 0, List.of(), 0);
    private static final long FIRST_STEP_NS = 2_000_000_000L;
    private static final long STEP_NS = 10_000_000_000L;

    static QueryWindow after(@Nullable QueryWindow previous, QueryTotals now) {
        if (previous == null) {
            return new QueryWindow(START, now, now.since(START));
        }
        boolean steps = now.untilNs() - previous.newer.untilNs() >= (previous.isSinceStart() ? FIRST_STEP_NS : STEP_NS);
        QueryTotals older = steps ? previous.newer : previous.older;
        return new QueryWindow(older, steps ? now : previous.newer, now.since(older));
    }

    private boolean isSinceStart() {
        return older.untilNs() == 0;
    }
}
