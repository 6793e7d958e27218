package pgring.metrics;

/** Why a client keeps its server between transactions. */
public enum PinReason {
    TEMP_OBJECT,
    ADVISORY_LOCK,
    HELD_CURSOR,
    SQL_PREPARE,
    LISTEN,
    UNNAMED_SETTING,
    LOAD,
    LARGE_STATEMENT
}
