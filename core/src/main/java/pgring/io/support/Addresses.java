package pgring.io.support;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import pgring.log.Log;

/** The rules about socket addresses that all engines follow. */
public final class Addresses {
    private static final SocketAddress UNNAMED = UnixDomainSocketAddress.of("");

    private Addresses() {}

    /** What to show for an end that has no address, of the same family as the other end. */
    public static SocketAddress unbound(SocketAddress otherEnd) {
        return otherEnd instanceof UnixDomainSocketAddress ? UNNAMED : new InetSocketAddress(0);
    }

    public static boolean isAbstract(SocketAddress address) {
        return address instanceof UnixDomainSocketAddress unix
                && unix.getPath().toString().startsWith("@");
    }

    public static void requireResolved(SocketAddress address) throws IOException {
        if (address instanceof InetSocketAddress inet && inet.isUnresolved()) {
            throw new IOException("the host name " + inet.getHostString() + " has not been resolved");
        }
    }

    /** Removes the file of a Unix listener, if it has one. */
    public static void unlink(SocketAddress address) {
        if (address instanceof UnixDomainSocketAddress unix && !isAbstract(address)) {
            try {
                Files.deleteIfExists(unix.getPath());
            } catch (IOException e) {
                Log.warn("could not remove the socket file " + unix.getPath() + ": " + e);
            }
        }
    }
}
