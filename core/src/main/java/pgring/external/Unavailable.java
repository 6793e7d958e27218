package pgring.external;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

/** There is no answer, for a reason that is not the client's fault. The text is for the operator, and holds no secret. */
public final class Unavailable extends Exception {
    private static final long serialVersionUID = 1;

    public Unavailable(String reason) {
        super(reason, null, false, false);
    }

    /** Adds the deepest cause that says anything, which in the JDK's network code is the one that helps. */
    Unavailable(String what, Throwable failure) {
        this(what + ": " + deepestMessage(failure));
    }

    public String reason() {
        return requireNonNull(getMessage());
    }

    private static String deepestMessage(Throwable failure) {
        String message = failure.toString();
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            message = requireNonNullElse(cause.getMessage(), message);
        }
        return message;
    }
}
