package pgring.uring;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.charset.Charset;
import org.jspecify.annotations.Nullable;
import pgring.io.support.Addresses;
import pgring.uring.generated.Linux;
import pgring.uring.generated.sockaddr_in;
import pgring.uring.generated.sockaddr_in6;
import pgring.uring.generated.sockaddr_un;

/** Translates between Java's socket addresses and C's, in one thread's scratch memory. */
final class SockAddr {
    private static final int PATH_BYTES = (int) sockaddr_un.sun_path$layout().byteSize();

    private static final int RECENT_HOSTS = 256;

    final MemorySegment memory;

    private final @Nullable InetAddress[] recentHosts = new InetAddress[RECENT_HOSTS];

    SockAddr(Libc libc) {
        memory = libc.allocate(sockaddr_un.sizeof());
    }

    static int family(SocketAddress address) {
        if (address instanceof InetSocketAddress inet) {
            return inet.getAddress() instanceof Inet6Address ? Linux.AF_INET6() : Linux.AF_INET();
        }
        return Linux.AF_UNIX();
    }

    static int internetLength(int family) {
        return (int) (family == Linux.AF_INET6() ? sockaddr_in6.sizeof() : sockaddr_in.sizeof());
    }

    /** Returns the length of what it wrote. */
    int write(SocketAddress address) throws IOException {
        Addresses.requireResolved(address);
        int family = family(address);
        memory.fill((byte) 0);
        sockaddr_un.sun_family(memory, (short) family);
        if (!(address instanceof InetSocketAddress inet)) {
            return writePath((UnixDomainSocketAddress) address);
        }
        // Both families keep the port in the same place, and both architectures are little-endian.
        sockaddr_in.sin_port(memory, Short.reverseBytes((short) inet.getPort()));
        host(family).copyFrom(MemorySegment.ofArray(inet.getAddress().getAddress()));
        if (inet.getAddress() instanceof Inet6Address six) {
            sockaddr_in6.sin6_scope_id(memory, six.getScopeId());
        }
        return internetLength(family);
    }

    InetSocketAddress readInternet(int family) throws UnknownHostException {
        byte[] host = host(family).toArray(JAVA_BYTE);
        int scope = family == Linux.AF_INET6() ? sockaddr_in6.sin6_scope_id(memory) : 0;
        return new InetSocketAddress(
                scope == 0 ? share(InetAddress.getByAddress(host)) : Inet6Address.getByAddress(null, host, scope),
                Short.toUnsignedInt(Short.reverseBytes(sockaddr_in.sin_port(memory))));
    }

    /** Many clients come from each host, and every object that they keep makes a collection longer. */
    private InetAddress share(InetAddress host) {
        int slot = Math.floorMod(host.hashCode(), recentHosts.length);
        InetAddress recent = recentHosts[slot];
        if (recent != null && recent.equals(host)) {
            return recent;
        }
        recentHosts[slot] = host;
        return host;
    }

    private MemorySegment host(int family) {
        return family == Linux.AF_INET6() ? sockaddr_in6.sin6_addr(memory) : sockaddr_in.sin_addr(memory);
    }

    private int writePath(UnixDomainSocketAddress address) throws IOException {
        byte[] path =
                address.getPath().toString().getBytes(Charset.forName(System.getProperty("native.encoding"), UTF_8));
        if (path.length >= PATH_BYTES) {
            throw new IOException("Unix domain path too long: the limit is " + (PATH_BYTES - 1) + " bytes");
        }
        if (Addresses.isAbstract(address)) {
            path[0] = 0;
        }
        sockaddr_un.sun_path(memory).copyFrom(MemorySegment.ofArray(path));
        // An abstract name is exactly as long as the address says, so the length leaves out the terminator.
        return (int) sockaddr_un.sun_path$offset() + path.length;
    }
}
