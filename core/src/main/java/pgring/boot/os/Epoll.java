package pgring.boot.os;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;

/** Waits for input on descriptors that no channel of the JDK has. One thread may add while another waits. */
public final class Epoll implements AutoCloseable {
    private static final int EPOLL_CLOEXEC = 0x80000;
    private static final int EPOLL_CTL_ADD = 1;
    private static final int EPOLLIN = 1;
    private static final int EPOLLONESHOT = 1 << 30;
    private static final int EINTR = 4;
    private static final int MOST_EVENTS = 256;

    /** Where struct epoll_event has its data. It is packed on x86-64 alone. */
    private static final int DATA = System.getProperty("os.arch", "").matches("amd64|x86_64") ? 4 : 8;

    private static final int EVENT_BYTES = DATA + Long.BYTES;

    private final Arena arena = Arena.ofAuto();
    private final MemorySegment added = arena.allocate(EVENT_BYTES, Long.BYTES);
    private final MemorySegment ready = arena.allocate((long) EVENT_BYTES * MOST_EVENTS, Long.BYTES);
    private final int descriptor;

    public Epoll() throws IOException {
        descriptor = Libc.call("epoll_create1", EPOLL_CLOEXEC);
    }

    /** The token is reported once, when the socket has input or has closed. */
    public void addOnce(int socket, int token) throws IOException {
        added.set(JAVA_INT, 0, EPOLLIN | EPOLLONESHOT);
        added.set(JAVA_INT, DATA, token);
        Libc.call("epoll_ctl", descriptor, EPOLL_CTL_ADD, socket, added);
    }

    /** Returns the tokens, which may be none. */
    public int[] await(Duration limit) throws IOException {
        try {
            int[] tokens = new int[Libc.call("epoll_wait", descriptor, ready, MOST_EVENTS, (int) limit.toMillis())];
            Arrays.setAll(tokens, i -> ready.get(JAVA_INT, (long) i * EVENT_BYTES + DATA));
            return tokens;
        } catch (Libc.Failure e) {
            if (e.errno == EINTR) {
                return new int[0];
            }
            throw e;
        }
    }

    /** No other thread may be using it. */
    @Override
    public void close() {
        UnixStream.closeDescriptor(descriptor);
    }
}
