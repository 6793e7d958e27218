package pgring.admin.ops;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import pgring.config.Endpoint;

/** Finds out whether a configured host takes connections, without logging in. */
public final class HostProbe {
    public static final int TIMEOUT_MS = 500;

    /** How many hosts a caller tries at once. */
    public static final int MAX_HOSTS = 32;

    private HostProbe() {}

    /** Blocks. PostgreSQL does not log a connection that closes without a byte. */
    public static boolean listens(Endpoint host) {
        if (host.isAbstract()) {
            // The JDK cannot connect to these, and not knowing must not keep an instance out of service.
            return true;
        }
        try (SocketChannel channel =
                host.isUnix() ? SocketChannel.open(StandardProtocolFamily.UNIX) : SocketChannel.open()) {
            if (host.isUnix()) {
                channel.configureBlocking(false);
                channel.connect(UnixDomainSocketAddress.of(host.socketPath()));
            } else {
                channel.socket().connect(new InetSocketAddress(host.host(), host.port()), TIMEOUT_MS);
            }
            return true;
        } catch (IOException unreachable) {
            return false;
        }
    }
}
