package pgring.bench.scenario;

/** The part that a target plays in a {@link Row}. */
enum Role {
    PGBOUNCER,
    /** Every peer that was named, which may be none. */
    PEERS,
    DIRECT,
    RELEASED,
    /** The released pgring, if one was named. */
    ANY_RELEASED,
    PGRING,
    NIO,
    UNBATCHED,
    CACHING,
    /** pgring before a PostgreSQL of its own, which no other row could use afterwards. */
    LARGE_CATALOG
}
