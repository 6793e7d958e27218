package pgring.config;

/** When a client gives its server back. */
public enum PoolMode implements Keyword {
    SESSION,
    TRANSACTION,
    STATEMENT
}
