package pgring.admin.ops;

import pgring.metrics.PoolStats;
import pgring.metrics.Tally;

/** PgBouncer's statistics, in the order of its columns. Times are in microseconds. */
public enum Measure {
    SERVER_ASSIGNMENT_COUNT,
    XACT_COUNT,
    QUERY_COUNT,
    RECEIVED,
    SENT,
    XACT_TIME,
    QUERY_TIME,
    WAIT_TIME,
    CLIENT_PARSE_COUNT,
    SERVER_PARSE_COUNT,
    BIND_COUNT;

    public long of(PoolStats stats) {
        return switch (this) {
            case SERVER_ASSIGNMENT_COUNT -> stats.get(Tally.ASSIGNMENTS);
            case XACT_COUNT -> stats.transactions().count();
            case QUERY_COUNT -> stats.queries().count();
            case RECEIVED -> stats.get(Tally.RECEIVED_BYTES);
            case SENT -> stats.get(Tally.SENT_BYTES);
            case XACT_TIME -> stats.transactions().sumUs();
            case QUERY_TIME -> stats.queries().sumUs();
            case WAIT_TIME -> stats.waits().sumUs();
            case CLIENT_PARSE_COUNT -> stats.get(Tally.CLIENT_PARSES);
            case SERVER_PARSE_COUNT -> stats.get(Tally.SERVER_PARSES);
            case BIND_COUNT -> stats.get(Tally.BINDS);
        };
    }

    /** A time is averaged over its events, and a count over seconds. */
    public long average(Activity activity) {
        PoolStats recent = activity.recent();
        return switch (this) {
            case XACT_TIME -> recent.transactions().meanUs();
            case QUERY_TIME -> recent.queries().meanUs();
            case WAIT_TIME -> of(recent) / Math.max(1, SERVER_ASSIGNMENT_COUNT.of(recent));
            default -> (long) activity.perSecond(of(recent));
        };
    }
}
