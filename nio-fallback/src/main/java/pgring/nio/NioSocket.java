package pgring.nio;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.util.Optional;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;
import pgring.io.PeerIdentity;
import pgring.io.Socket;
import pgring.io.support.Addresses;
import pgring.log.Log;

/** A channel and its addresses, which outlive it. */
final class NioSocket implements Socket {
    final SocketChannel channel;
    private final SocketAddress remote;
    private volatile SocketAddress local;

    NioSocket(SocketChannel channel, SocketAddress remote) {
        this(channel, remote, Addresses.unbound(remote));
    }

    NioSocket(SocketChannel channel, SocketAddress remote, SocketAddress local) {
        this.channel = channel;
        this.remote = remote;
        this.local = local;
    }

    /** The local address is known once the channel is connected. */
    void onConnected() throws IOException {
        local = channel.getLocalAddress();
    }

    @Override
    public SocketAddress remoteAddress() {
        return remote;
    }

    @Override
    public SocketAddress localAddress() {
        return local;
    }

    @Override
    public @Nullable PeerIdentity peerIdentity() {
        if (!(remote instanceof UnixDomainSocketAddress)) {
            return null;
        }
        try {
            UserPrincipal peer =
                    channel.getOption(ExtendedSocketOptions.SO_PEERCRED).user();
            return new PeerIdentity(peer.getName(), ownsThisProcess(peer));
        } catch (IOException | UnsupportedOperationException e) {
            Log.debug("the peer of a Unix socket is unknown: " + e);
            return null;
        }
    }

    @Override
    public void discard() {
        Channels.close(channel);
    }

    /** The {@code user.name} property will not do: anyone can set it, and an account may have no name. */
    private static boolean ownsThisProcess(UserPrincipal peer) throws IOException {
        Path self = Path.of("/proc/self");
        return Files.exists(self)
                ? Files.getOwner(self).equals(peer)
                : ProcessHandle.current().info().user().equals(Optional.of(peer.getName()));
    }
}
