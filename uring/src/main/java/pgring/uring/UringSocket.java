package pgring.uring;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;
import pgring.io.PeerIdentity;
import pgring.io.Socket;
import pgring.uring.Libc.Call;
import pgring.uring.generated.passwd;

/** A descriptor, and what was known about its ends when it was made. */
final class UringSocket implements Socket {
    /** The one user id that no account can have. */
    static final int NO_USER = -1;

    private static final int PASSWD_BYTES = 64 * 1024;

    private final SocketAddress remote;
    private final SocketAddress local;
    private final int peerUser;
    private int fd;

    UringSocket(int fd, SocketAddress remote, SocketAddress local, int peerUser) {
        this.fd = fd;
        this.remote = remote;
        this.local = local;
        this.peerUser = peerUser;
    }

    /** Negative once it is closed. */
    int fd() {
        return fd;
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
        return peerUser == NO_USER
                ? null
                : new PeerIdentity(userName(peerUser), peerUser == (int) Libc.unchecked(Call.GETEUID, 0, 0));
    }

    @Override
    public void discard() {
        if (fd >= 0) {
            Libc.closeDescriptor(fd);
            fd = -1;
        }
    }

    /** An account without a name goes by its number, as in {@code java.nio}. */
    static String userName(int user) {
        try (Libc libc = new Libc()) {
            MemorySegment entry = libc.allocate(passwd.sizeof());
            MemorySegment found = libc.allocate(Long.BYTES);
            long strings = libc.allocate(PASSWD_BYTES).address();
            libc.call(
                    Call.GETPWUID_R,
                    Integer.toUnsignedLong(user),
                    entry.address(),
                    strings,
                    PASSWD_BYTES,
                    found.address());
            return found.get(JAVA_LONG, 0) == 0
                    ? Integer.toUnsignedString(user)
                    : Libc.text(passwd.pw_name(entry).address());
        }
    }
}
