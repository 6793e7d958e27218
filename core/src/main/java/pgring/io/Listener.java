package pgring.io;

import java.net.SocketAddress;

/** A bound, listening socket. Closing a Unix one removes its file. */
public interface Listener extends AutoCloseable {
    /** The address that was really bound, so with the chosen port. */
    SocketAddress address();

    @Override
    void close();

    /** Closes it but leaves its file, since another process has the same socket. */
    void release();
}
