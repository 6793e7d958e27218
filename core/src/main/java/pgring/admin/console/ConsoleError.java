package pgring.admin.console;

import pgring.control.ControlException;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** An error to send to the client. */
final class ConsoleError extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final transient PgError error;

    ConsoleError(PgError error) {
        super(error.message());
        this.error = error;
    }

    ConsoleError(String sqlState, String message) {
        this(PgError.error(sqlState, message));
    }

    /** PgBouncer gives nearly every console error this SQLSTATE. */
    static ConsoleError plain(String message) {
        return new ConsoleError(SqlState.PROTOCOL_VIOLATION, message);
    }

    static ConsoleError of(ControlException cause) {
        String sqlState = switch (cause.kind()) {
            case BAD_CONFIG -> "F0000";
            case CANCELED -> SqlState.QUERY_CANCELED;
            default -> SqlState.PROTOCOL_VIOLATION;
        };
        return new ConsoleError(sqlState, cause.getMessage());
    }

    PgError error() {
        return error;
    }
}
