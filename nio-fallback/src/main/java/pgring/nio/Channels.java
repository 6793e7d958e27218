package pgring.nio;

import java.io.Closeable;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.ProtocolFamily;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.NetworkChannel;
import java.nio.channels.SocketChannel;
import jdk.net.ExtendedSocketOptions;
import pgring.io.SocketOptions;
import pgring.io.support.Addresses;
import pgring.log.Log;

/** Setting channels up, and closing them. */
final class Channels {
    private Channels() {}

    static ProtocolFamily family(SocketAddress address) throws IOException {
        Addresses.requireResolved(address);
        if (Addresses.isAbstract(address)) {
            throw new IOException("the nio engine cannot use the abstract Unix socket " + address);
        }
        if (address instanceof InetSocketAddress inet) {
            return inet.getAddress() instanceof Inet4Address
                    ? StandardProtocolFamily.INET
                    : StandardProtocolFamily.INET6;
        }
        return StandardProtocolFamily.UNIX;
    }

    static void configure(SocketChannel channel, boolean tcp, SocketOptions options) throws IOException {
        channel.configureBlocking(false);
        setIfPositive(channel, StandardSocketOptions.SO_SNDBUF, options.bufferBytes());
        setIfPositive(channel, StandardSocketOptions.SO_RCVBUF, options.bufferBytes());
        if (!tcp) {
            return;
        }
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        if (options.keepAlive()) {
            channel.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
            setIfPositive(channel, ExtendedSocketOptions.TCP_KEEPIDLE, options.keepIdleSeconds());
            setIfPositive(channel, ExtendedSocketOptions.TCP_KEEPINTERVAL, options.keepIntervalSeconds());
            setIfPositive(channel, ExtendedSocketOptions.TCP_KEEPCOUNT, options.keepCount());
        }
    }

    static void setIfPositive(NetworkChannel channel, SocketOption<Integer> option, int value) throws IOException {
        if (value > 0) {
            try {
                channel.setOption(option, value);
            } catch (IOException | UnsupportedOperationException e) {
                throw new IOException("cannot set " + option.name() + " to " + value + ": " + e.getMessage(), e);
            }
        }
    }

    static void close(Closeable channel) {
        try {
            channel.close();
        } catch (IOException e) {
            Log.debug("closing a socket failed: " + e);
        }
    }
}
