package pgring.fuzz.simulation;

/** What clients do besides simple queries. */
enum Habit {
    TRANSACTIONS,
    EXTENDED,
    PREPARED,
    PIPELINES,
    ERRORS,
    SETTINGS,
    RENAMES,
    LOCKS,
    LISTEN,
    LARGE_RESULTS,
    COPY,
    SLOW_QUERIES,
    RECONNECTS,
    /** Reads that the pooler can prove to be such, and so may batch. */
    PLAIN_READS,
    /** A BEGIN in the form that the pooler defers. */
    BARE_BEGINS,
    /** One user is known only to auth_query. */
    AUTH_QUERY
}
