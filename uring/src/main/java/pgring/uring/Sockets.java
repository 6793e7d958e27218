package pgring.uring;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import pgring.io.ListenOptions;
import pgring.io.SocketOptions;
import pgring.io.support.Addresses;
import pgring.uring.Libc.Call;
import pgring.uring.generated.Linux;
import pgring.uring.generated.ucred;

/** The socket calls that need no ring, since they never wait. For one thread. */
final class Sockets {
    private final Libc libc;
    private final SockAddr sockAddr;
    private final MemorySegment value;
    private final MemorySegment length;

    Sockets(Libc libc) {
        this.libc = libc;
        this.sockAddr = new SockAddr(libc);
        this.value = libc.allocate(ucred.sizeof());
        this.length = libc.allocate(Integer.BYTES);
    }

    /** An accepted TCP socket inherits its listener's options, so they cost nothing per client. */
    int listen(SocketAddress address, ListenOptions options) throws IOException {
        int addressLength = sockAddr.write(address);
        int family = SockAddr.family(address);
        int fd = open(family, 0, options.accepted());
        try {
            if (family != Linux.AF_UNIX()) {
                setOption(fd, Linux.SOL_SOCKET(), Linux.SO_REUSEADDR(), "SO_REUSEADDR", 1);
                setOption(fd, Linux.SOL_SOCKET(), Linux.SO_REUSEPORT(), "SO_REUSEPORT", options.reusePort() ? 1 : 0);
                setOption(
                        fd,
                        Linux.IPPROTO_TCP(),
                        Linux.TCP_DEFER_ACCEPT(),
                        "TCP_DEFER_ACCEPT",
                        options.deferAccept() ? 1 : 0);
            }
            if (family == Linux.AF_INET6()) {
                setOption(fd, Linux.IPPROTO_IPV6(), Linux.IPV6_V6ONLY(), "IPV6_V6ONLY", 1);
            }
            check(libc.call(Call.BIND, fd, sockAddr.memory.address(), addressLength));
            check(libc.call(Call.LISTEN, fd, options.backlog()));
            return fd;
        } catch (IOException e) {
            Libc.closeDescriptor(fd);
            throw e;
        }
    }

    /** For a listener that another process made, and that may lack the options which accepted sockets inherit. */
    void configureListener(int fd, int family, ListenOptions options) throws IOException {
        setBufferSizes(fd, options.accepted());
        if (family != Linux.AF_UNIX()) {
            setTcpOptions(fd, options.accepted());
        }
        check(libc.call(Call.LISTEN, fd, options.backlog()));
    }

    /** The socket becomes writable when the outcome is known. */
    UringSocket startConnect(SocketAddress address, SocketOptions options) throws IOException {
        int addressLength = sockAddr.write(address);
        int fd = open(SockAddr.family(address), Linux.SOCK_NONBLOCK(), options);
        try {
            int result = libc.call(Call.CONNECT, fd, sockAddr.memory.address(), addressLength);
            if (result != -Linux.EINPROGRESS()) {
                check(result);
            }
            return address instanceof InetSocketAddress
                    ? new UringSocket(fd, address, localAddress(fd, address), UringSocket.NO_USER)
                    : new UringSocket(fd, address, Addresses.unbound(address), peerUser(fd));
        } catch (IOException e) {
            Libc.closeDescriptor(fd);
            throw e;
        }
    }

    void finishConnect(int fd) throws IOException {
        check(-option(fd, Linux.SOL_SOCKET(), Linux.SO_ERROR()));
    }

    /** Reads all that may be asked later, when the descriptor could be closed and its number reused. */
    UringSocket accepted(int fd, UringListener listener) throws IOException {
        SocketAddress bound = listener.address();
        if (!(bound instanceof InetSocketAddress inet)) {
            setBufferSizes(fd, listener.accepted);
            return new UringSocket(fd, Addresses.unbound(bound), bound, peerUser(fd));
        }
        int family = SockAddr.family(bound);
        // Unlike getpeername, this still answers after a reset.
        readOption(fd, Linux.SOL_SOCKET(), Linux.SO_PEERNAME(), sockAddr.memory, SockAddr.internetLength(family));
        SocketAddress remote = sockAddr.readInternet(family);
        SocketAddress local = inet.getAddress().isAnyLocalAddress() ? listener.share(localAddress(fd, bound)) : bound;
        return new UringSocket(fd, remote, local, UringSocket.NO_USER);
    }

    /** The local address of a TCP socket of the same family as the given address. */
    InetSocketAddress localAddress(int fd, SocketAddress sameFamily) throws IOException {
        length.set(JAVA_INT, 0, (int) sockAddr.memory.byteSize());
        check(libc.call(Call.GETSOCKNAME, fd, sockAddr.memory.address(), length.address()));
        return sockAddr.readInternet(SockAddr.family(sameFamily));
    }

    int option(int fd, int level, int option) throws IOException {
        readOption(fd, level, option, value, Integer.BYTES);
        return value.get(JAVA_INT, 0);
    }

    /** Zero leaves the system's default. */
    void setOption(int fd, int level, int option, String name, int wanted) throws IOException {
        if (wanted > 0) {
            value.set(JAVA_INT, 0, wanted);
            int result = libc.call(Call.SETSOCKOPT, fd, level, option, value.address(), Integer.BYTES);
            if (result < 0) {
                throw new SystemCallException("cannot set " + name + " to " + wanted, -result);
            }
        }
    }

    private int open(int family, int flags, SocketOptions options) throws IOException {
        int fd = check(libc.call(Call.SOCKET, family, Linux.SOCK_STREAM() | Linux.SOCK_CLOEXEC() | flags, 0));
        try {
            setBufferSizes(fd, options);
            if (family != Linux.AF_UNIX()) {
                setTcpOptions(fd, options);
            }
            return fd;
        } catch (IOException e) {
            Libc.closeDescriptor(fd);
            throw e;
        }
    }

    private void setBufferSizes(int fd, SocketOptions options) throws IOException {
        setOption(fd, Linux.SOL_SOCKET(), Linux.SO_SNDBUF(), "SO_SNDBUF", options.bufferBytes());
        setOption(fd, Linux.SOL_SOCKET(), Linux.SO_RCVBUF(), "SO_RCVBUF", options.bufferBytes());
    }

    private void setTcpOptions(int fd, SocketOptions options) throws IOException {
        int tcp = Linux.IPPROTO_TCP();
        setOption(fd, tcp, Linux.TCP_NODELAY(), "TCP_NODELAY", 1);
        setOption(fd, tcp, Linux.TCP_USER_TIMEOUT(), "TCP_USER_TIMEOUT", options.userTimeoutMs());
        if (options.keepAlive()) {
            setOption(fd, Linux.SOL_SOCKET(), Linux.SO_KEEPALIVE(), "SO_KEEPALIVE", 1);
            setOption(fd, tcp, Linux.TCP_KEEPIDLE(), "TCP_KEEPIDLE", options.keepIdleSeconds());
            setOption(fd, tcp, Linux.TCP_KEEPINTVL(), "TCP_KEEPINTVL", options.keepIntervalSeconds());
            setOption(fd, tcp, Linux.TCP_KEEPCNT(), "TCP_KEEPCNT", options.keepCount());
        }
    }

    private int peerUser(int fd) throws IOException {
        readOption(fd, Linux.SOL_SOCKET(), Linux.SO_PEERCRED(), value, (int) ucred.sizeof());
        return ucred.uid(value);
    }

    private void readOption(int fd, int level, int option, MemorySegment into, int bytes) throws IOException {
        length.set(JAVA_INT, 0, bytes);
        check(libc.call(Call.GETSOCKOPT, fd, level, option, into.address(), length.address()));
    }

    private static int check(int result) throws SystemCallException {
        if (result < 0) {
            throw new SystemCallException(-result);
        }
        return result;
    }
}
