package pgring.wire;

/** A peer sent something that ends its connection. */
public final class ProtocolViolation extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final String sqlState;
    private final String reason;

    public ProtocolViolation(String reason) {
        this(SqlState.PROTOCOL_VIOLATION, reason);
    }

    public ProtocolViolation(String sqlState, String reason) {
        super(reason, null, false, false);
        this.sqlState = sqlState;
        this.reason = reason;
    }

    public PgError error() {
        return PgError.fatal(sqlState, reason);
    }
}
