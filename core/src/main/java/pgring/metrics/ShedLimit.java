package pgring.metrics;

/** Why a query was refused instead of queued. */
public enum ShedLimit {
    MAX_POOL_WAITERS,
    MAX_ROUTE_WAITERS,
    SERVER_DOWN
}
