package pgring.io.support;

import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;
import pgring.io.PeerIdentity;
import pgring.io.Socket;

/** Stands in for the socket of a connect that failed at once. */
record Unconnected(SocketAddress remoteAddress) implements Socket {
    @Override
    public SocketAddress localAddress() {
        return Addresses.unbound(remoteAddress);
    }

    @Override
    public @Nullable PeerIdentity peerIdentity() {
        return null;
    }

    @Override
    public void discard() {
        // There is no descriptor.
    }
}
