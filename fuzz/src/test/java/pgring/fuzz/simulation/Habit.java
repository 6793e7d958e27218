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
    /** One user is known only to auth_query. */
    AUTH_QUERY
}
