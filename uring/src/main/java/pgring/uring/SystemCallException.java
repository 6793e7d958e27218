package pgring.uring;

import java.io.IOException;

/** A failed system call. */
final class SystemCallException extends IOException {
    private static final long serialVersionUID = 1;

    final int errno;

    /** With the system's bare text, as {@code java.nio} reports a failed bind or connect. */
    SystemCallException(int errno) {
        super(Libc.errorText(errno));
        this.errno = errno;
    }

    SystemCallException(String what, int errno) {
        super(what + ": " + Libc.errorText(errno));
        this.errno = errno;
    }
}
