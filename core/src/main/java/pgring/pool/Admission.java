package pgring.pool;

/** A pool's answer to a request for a server. */
public enum Admission {
    /** The ticket has one: see {@link Ticket#takeServer}. */
    GRANTED,

    /** The ticket's waiter will hear from the pool. */
    QUEUED,

    /** Refused by max_pool_waiters. */
    POOL_FULL,

    /** Refused by max_route_waiters. */
    ROUTE_FULL
}
