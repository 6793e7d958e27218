package pgring.uring;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.concurrent.atomic.AtomicBoolean;
import pgring.io.ListenOptions;
import pgring.io.Listener;
import pgring.io.SocketOptions;
import pgring.io.support.Addresses;

/** A listening descriptor. It stays open while an engine accepts from it. */
final class UringListener implements Listener {
    final SharedDescriptor descriptor;
    final SocketOptions accepted;
    private final SocketAddress address;
    private final AtomicBoolean closed = new AtomicBoolean();
    private volatile SocketAddress lastLocal;

    private UringListener(int fd, SocketAddress address, SocketOptions accepted) {
        this.descriptor = new SharedDescriptor(fd);
        this.address = address;
        this.accepted = accepted;
        this.lastLocal = address;
    }

    static UringListener bind(SocketAddress address, ListenOptions options) throws IOException {
        try (Libc libc = new Libc()) {
            Sockets sockets = new Sockets(libc);
            int fd = sockets.listen(address, options);
            try {
                SocketAddress bound =
                        address instanceof InetSocketAddress ? sockets.localAddress(fd, address) : address;
                return new UringListener(fd, bound, options.accepted());
            } catch (IOException e) {
                Libc.closeDescriptor(fd);
                throw e;
            }
        }
    }

    static UringListener inherit(int fd, SocketAddress address, ListenOptions options) throws IOException {
        try (Libc libc = new Libc()) {
            new Sockets(libc).configureListener(fd, SockAddr.family(address), options);
            return new UringListener(fd, address, options.accepted());
        }
    }

    /** Clients of a wildcard listener mostly come through one address, and can share its object. */
    SocketAddress share(SocketAddress local) {
        SocketAddress last = lastLocal;
        if (last.equals(local)) {
            return last;
        }
        lastLocal = local;
        return local;
    }

    @Override
    public SocketAddress address() {
        return address;
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            Addresses.unlink(address);
            descriptor.release();
        }
    }

    @Override
    public void release() {
        if (closed.compareAndSet(false, true)) {
            descriptor.release();
        }
    }
}
