package pgring.session;

import pgring.metrics.PoolCounters;
import pgring.metrics.ReplicaDecision;
import pgring.metrics.ShedLimit;
import pgring.pool.Route;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Why a request gets no server although its connection could go on. */
final class RefusalCause {
    static final PgError CANCELED = PgError.error(SqlState.QUERY_CANCELED, "canceling statement due to user request");
    static final PgError NO_REPLICA =
            PgError.error(SqlState.CANNOT_CONNECT_NOW, "no replica qualifies for this read (replica_fallback)");
    static final PgError POOL_FULL = PgError.error(
            SqlState.TOO_MANY_CONNECTIONS, "too many clients are waiting for this pool (max_pool_waiters)");
    static final PgError ROUTE_FULL = PgError.error(
            SqlState.TOO_MANY_CONNECTIONS, "too many clients of this application are waiting (max_route_waiters)");

    private RefusalCause() {}

    /** Any other error than these says that the server is down. */
    static void count(PgError error, PoolCounters counters, Route route) {
        counters.onError(error.sqlState());
        if (error.equals(NO_REPLICA)) {
            counters.onReplicaDecision(ReplicaDecision.REJECTED_NO_REPLICA);
        } else if (!error.equals(CANCELED)) {
            counters.onShed(
                    error.equals(POOL_FULL)
                            ? ShedLimit.MAX_POOL_WAITERS
                            : error.equals(ROUTE_FULL) ? ShedLimit.MAX_ROUTE_WAITERS : ShedLimit.SERVER_DOWN);
            route.onShed();
        }
    }
}
