package pgring.control;

import org.jspecify.annotations.Nullable;

/**
 * What a client is doing with the server that it has.
 *
 * @param activityNs how long it has been at that
 * @param sql the normalised statement that is running, or else the one that ran last
 */
public record Holding(
        Activity activity,
        long activityNs,
        int backendPid,
        @Nullable String sql) {
    /** As the state in pg_stat_activity. */
    public enum Activity {
        RUNNING,
        IDLE_IN_TRANSACTION,
        IDLE_IN_FAILED_TRANSACTION,
        IDLE
    }
}
