package pgring.bench.load;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.util.concurrent.atomic.AtomicInteger;

/** Opens clients of one kind to one target. */
public record Dialer(Endpoint endpoint, Login login, Transport transport, String applicationName) {
    private static final int SOURCE_ADDRESSES = 16;
    private static final AtomicInteger DIALLED = new AtomicInteger();

    public Dialer(Endpoint endpoint, Login login) {
        this(endpoint, login, Transport.TCP, "bench");
    }

    public Client open() throws IOException {
        return open(Endpoint.DATABASE, login.user());
    }

    public Client open(String database, String user) throws IOException {
        SocketChannel channel = SocketChannel.open(
                transport == Transport.TCP ? StandardProtocolFamily.INET : StandardProtocolFamily.UNIX);
        try {
            connect(channel);
            return Client.logIn(channel, login, database, user, applicationName);
        } catch (IOException | RuntimeException e) {
            channel.close();
            throw e;
        }
    }

    private void connect(SocketChannel channel) throws IOException {
        if (transport == Transport.UNIX) {
            // As libpq does, so that a full accept queue is a failure and not a wait.
            channel.configureBlocking(false);
            if (!channel.connect(endpoint.unixAddress())) {
                throw new IOException("the Unix socket's accept queue is full");
            }
            channel.configureBlocking(true);
            return;
        }
        // From one address, Linux's search for a free port turns quadratic past about 14,000 connections.
        byte source = (byte) (1 + Math.floorMod(DIALLED.getAndIncrement(), SOURCE_ADDRESSES));
        channel.bind(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 1, source}), 0));
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        channel.connect(new InetSocketAddress(InetAddress.ofLiteral(Endpoint.HOST), endpoint.port()));
    }
}
