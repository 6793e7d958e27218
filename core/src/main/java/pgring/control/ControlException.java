package pgring.control;

import static java.util.Objects.requireNonNull;

/** A command that could not be carried out. Its message is fit to show to the operator. */
public final class ControlException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** What kind of failure it is, from which the console picks a SQLSTATE and the HTTP API a status. */
    public enum Kind {
        BAD_REQUEST,
        NOT_FOUND,
        CONFLICT,
        FORBIDDEN,
        BAD_CONFIG,
        CANCELED,
        TIMEOUT,
        UNAVAILABLE
    }

    private final Kind kind;

    public ControlException(Kind kind, String message) {
        super(message);
        this.kind = kind;
    }

    public Kind kind() {
        return kind;
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }
}
