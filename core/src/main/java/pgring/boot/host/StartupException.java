package pgring.boot.host;

import java.io.IOException;
import pgring.boot.os.Causes;

/** A reason not to start. The operator sees its message and no stack trace. */
public final class StartupException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public StartupException(String message) {
        super(message);
    }

    public StartupException(String what, IOException cause) {
        super(what + ": " + Causes.of(cause), cause);
    }
}
