package pgring.queries;

import org.jspecify.annotations.Nullable;
import pgring.sql.TraceParent;
import pgring.wire.Frame;

/**
 * One run of one statement. Its owner calls {@link #begin}, tells it of the answers and the times, hands it to {@link
 * QueryRecorder#record}, and reuses it.
 */
public final class QueryCall {
    Sql sql = Sql.UNKNOWN;

    @Nullable
    TraceParent trace;

    @Nullable
    String sqlState;

    long rows;
    long waitNs;
    long waitEndNs;
    long runNs;

    /** If not, the statement was only prepared, which takes time but is no call. */
    boolean ran;

    /** Those since the last CommandComplete. */
    long dataRows;

    public void begin(Sql statement) {
        sql = statement;
        trace = null;
        sqlState = null;
        rows = 0;
        waitNs = 0;
        waitEndNs = 0;
        runNs = 0;
        ran = false;
        dataRows = 0;
    }

    public Sql sql() {
        return sql;
    }

    public boolean ran() {
        return ran;
    }

    public void traceUnder(@Nullable TraceParent parent) {
        trace = parent == null ? trace : parent;
    }

    /** A DataRow or CopyData. */
    public void onData() {
        ran = true;
        dataRows++;
    }

    /** A CommandComplete. Most end with a number of rows. */
    public void onTag(Frame tag) {
        long count = 0;
        long unit = 1;
        for (int i = tag.end() - 2; i >= tag.bodyOffset(); i--) {
            int digit = tag.buffer().getByte(i) - '0';
            if (digit < 0 || digit > 9) {
                break;
            }
            count += digit * unit;
            unit *= 10;
        }
        ran = true;
        rows += unit == 1 ? dataRows : count;
        dataRows = 0;
    }

    public void onRanWithoutServer() {
        ran = true;
    }

    public void onError(String errorState) {
        ran = true;
        sqlState = errorState;
        sql = errorState.equals("42601") ? Sql.SYNTAX_ERROR : sql;
    }

    /** It waited so long for a server, until then. */
    public void waited(long durationNs, long untilNs) {
        waitNs = durationNs;
        waitEndNs = untilNs;
    }

    public void addServerTime(long durationNs) {
        runNs += durationNs;
    }
}
