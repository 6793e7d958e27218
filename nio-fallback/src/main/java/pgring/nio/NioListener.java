package pgring.nio;

import java.io.IOException;
import java.net.ProtocolFamily;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.atomic.AtomicBoolean;
import pgring.io.ListenOptions;
import pgring.io.Listener;
import pgring.io.SocketOptions;
import pgring.io.support.Addresses;

/** A listening channel, which several engines may accept from. */
final class NioListener implements Listener {
    final ServerSocketChannel channel;
    final SocketOptions accepted;
    private final SocketAddress address;
    private final AtomicBoolean closed = new AtomicBoolean();

    NioListener(ServerSocketChannel channel, SocketAddress address, SocketOptions accepted) {
        this.channel = channel;
        this.accepted = accepted;
        this.address = address;
    }

    static NioListener bind(SocketAddress address, ListenOptions options) throws IOException {
        ProtocolFamily family = Channels.family(address);
        ServerSocketChannel channel;
        try {
            channel = ServerSocketChannel.open(family);
        } catch (UnsupportedOperationException e) {
            throw new IOException(e.getMessage(), e);
        }
        try {
            if (family != StandardProtocolFamily.UNIX) {
                // A value that the system refuses should stop the start, not each client.
                try (SocketChannel trial = SocketChannel.open(family)) {
                    Channels.configure(trial, true, options.accepted());
                }
                channel.setOption(StandardSocketOptions.SO_REUSEADDR, true);
                if (options.reusePort() && channel.supportedOptions().contains(StandardSocketOptions.SO_REUSEPORT)) {
                    channel.setOption(StandardSocketOptions.SO_REUSEPORT, true);
                }
                // The window scale is agreed before the accept.
                Channels.setIfPositive(
                        channel,
                        StandardSocketOptions.SO_RCVBUF,
                        options.accepted().bufferBytes());
            }
            channel.configureBlocking(false);
            channel.bind(address, options.backlog());
            return new NioListener(channel, channel.getLocalAddress(), options.accepted());
        } catch (IOException e) {
            Channels.close(channel);
            throw e;
        }
    }

    @Override
    public SocketAddress address() {
        return address;
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            Addresses.unlink(address);
            Channels.close(channel);
        }
    }

    @Override
    public void release() {
        if (closed.compareAndSet(false, true)) {
            Channels.close(channel);
        }
    }
}
