package pgring.queries;

import pgring.log.Log;

/** Writes one shard's slow queries to the log. In a stall all are slow, and they must not crowd out the lines that say why. */
final class SlowLog {
    private static final int MAX_LINES_PER_SECOND = 50;
    private static final long SECOND_NS = 1_000_000_000;
    private static final long MILLISECOND_NS = 1_000_000;

    private long secondNs;
    private int lines;
    private long leftOut;

    void write(Requester client, QueryCall call, long nowNs) {
        if (nowNs - secondNs >= SECOND_NS) {
            secondNs = nowNs;
            lines = 0;
        }
        if (++lines > MAX_LINES_PER_SECOND) {
            leftOut++;
            return;
        }
        Log.info(client.logName() + (call.ran ? " slow query:" : " slow prepare:")
                + " wait=" + call.waitNs / MILLISECOND_NS + "ms"
                + " server=" + call.runNs / MILLISECOND_NS + "ms"
                + " rows=" + (call.rows + call.dataRows)
                + (call.sqlState == null ? "" : " error=" + call.sqlState)
                + (leftOut == 0 ? "" : " unlogged_before=" + leftOut)
                + " application=\"" + client.application() + "\": " + call.sql.text());
        leftOut = 0;
    }
}
