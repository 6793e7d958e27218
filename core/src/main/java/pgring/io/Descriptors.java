package pgring.io;

import java.io.IOException;
import java.net.SocketAddress;

/** Translates between one engine's sockets and the system's descriptors, which can pass between processes. Thread-safe. */
public interface Descriptors {
    /** The socket keeps the descriptor. */
    int of(Socket socket) throws IOException;

    int of(Listener listener) throws IOException;

    /** Takes over a connected descriptor, unless it throws. */
    Socket socket(int descriptor, SocketAddress remote, SocketAddress local) throws IOException;

    /** Takes over a listening descriptor, unless it throws. Connections that come from now on get the options. */
    Listener listener(int descriptor, SocketAddress address, ListenOptions options) throws IOException;
}
