package pgring.io;

import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/** A connected socket. Between engines it belongs to whichever thread holds it. */
public interface Socket {
    SocketAddress remoteAddress();

    SocketAddress localAddress();

    /** Who runs the process at the other end of a Unix socket, or null on TCP. May block: never call it on a shard. */
    @Nullable
    PeerIdentity peerIdentity();

    /** Closes a socket that no engine holds. */
    void discard();
}
