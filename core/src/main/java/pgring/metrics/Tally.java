package pgring.metrics;

/** The plain counts of a pool. */
public enum Tally {
    ASSIGNMENTS,
    RECEIVED_BYTES,
    SENT_BYTES,
    CLIENT_PARSES,
    SERVER_PARSES,
    BINDS,
    STATEMENT_HITS
}
