package pgring.fuzz.simulation;

/** What can go wrong while the storm lasts. */
enum Fault {
    SHORT_WRITES,
    SPLIT_READS,
    BUFFER_SHORTAGE,
    LATE_COMPLETIONS,
    /** Another thread runs in the middle of a turn. */
    PREEMPTION,
    THREAD_STALL,
    /** Shards seem saturated or idle, so that pools spread and gather. */
    LOAD_SWINGS,
    CLIENT_RESET,
    CLIENT_STALL,
    /** A client closes at any point, also in the middle of a message. */
    CLIENT_LEAVES,
    CANCEL,
    SERVER_RESET,
    SERVER_STALL,
    SERVER_TERMINATED,
    /** PostgreSQL restarts, and meanwhile refuses connections or logins. */
    OUTAGE,
    SLOW_LOGINS,
    DNS,
    SHORT_TIMEOUTS,
    RELOAD,
    PAUSE,
    RECONNECT,
    KILL
}
