package pgring.boot.os;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;

/** A listening socket that another process made: systemd, or the pgring that this one replaces. */
public record PassedListener(int descriptor, SocketAddress address) {
    private static final int SOL_SOCKET = 1;
    private static final int SO_TYPE = 3;
    private static final int SO_ACCEPTCONN = 30;
    private static final int SOCK_STREAM = 1;
    private static final int F_SETFD = 2;
    private static final int FD_CLOEXEC = 1;
    private static final short AF_UNIX = 1;
    private static final short AF_INET = 2;
    private static final short AF_INET6 = 10;
    private static final int ADDRESS_BYTES = 128;

    /** Asks Linux what the descriptor is. */
    static PassedListener of(int descriptor) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            if (option(arena, descriptor, SO_TYPE) != SOCK_STREAM || option(arena, descriptor, SO_ACCEPTCONN) == 0) {
                throw new IOException("it is no listening stream socket; use ListenStream= and Accept=no");
            }
            Libc.call("fcntl", descriptor, F_SETFD, FD_CLOEXEC);
            MemorySegment address = arena.allocate(ADDRESS_BYTES, Long.BYTES);
            MemorySegment length = arena.allocateFrom(JAVA_INT, ADDRESS_BYTES);
            Libc.call("getsockname", descriptor, address, length);
            return new PassedListener(descriptor, read(address, length.get(JAVA_INT, 0)));
        }
    }

    private static int option(Arena arena, int descriptor, int option) throws IOException {
        MemorySegment value = arena.allocate(JAVA_INT);
        Libc.call("getsockopt", descriptor, SOL_SOCKET, option, value, arena.allocateFrom(JAVA_INT, Integer.BYTES));
        return value.get(JAVA_INT, 0);
    }

    private static SocketAddress read(MemorySegment address, int length) throws IOException {
        short family = address.get(JAVA_SHORT, 0);
        if (family == AF_UNIX) {
            return UnixDomainSocketAddress.of(
                    address.get(JAVA_BYTE, 2) != 0
                            ? address.getString(2)
                            : "@" + new String(address.asSlice(3, length - 3L).toArray(JAVA_BYTE), UTF_8));
        }
        if (family != AF_INET && family != AF_INET6) {
            throw new IOException("it is neither a TCP nor a Unix socket");
        }
        MemorySegment host = family == AF_INET ? address.asSlice(4, 4) : address.asSlice(8, 16);
        int port = (address.get(JAVA_BYTE, 2) & 0xff) << 8 | (address.get(JAVA_BYTE, 3) & 0xff);
        return new InetSocketAddress(InetAddress.getByAddress(host.toArray(JAVA_BYTE)), port);
    }
}
