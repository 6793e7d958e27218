package pgring.boot.os;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import pgring.log.Log;

/**
 * A Unix socket in Linux's abstract namespace that carries messages with descriptors, which the JDK cannot. Its calls block.
 * One thread may send while another receives.
 */
public final class UnixStream implements AutoCloseable {
    /** The receiver owns the descriptors. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    public record Message(byte[] bytes, List<Integer> descriptors) {}

    /** Who was at the other end when it connected or listened. The pid is 0 if this process cannot see it. */
    public record Peer(int pid, boolean ownAccount) {}

    /** The kernel's limit for one message. */
    public static final int MAX_DESCRIPTORS = 253;

    private static final int MAX_MESSAGE_BYTES = 1 << 30;
    private static final int CHUNK_BYTES = 64 * 1024;
    private static final int BACKLOG = 16;

    private static final int AF_UNIX = 1;
    private static final int SOCK_STREAM = 1;
    private static final int SOCK_NONBLOCK = 0x800;
    private static final int SOCK_CLOEXEC = 0x80000;
    private static final int SOL_SOCKET = 1;
    private static final int SO_PEERCRED = 17;
    private static final int SO_RCVTIMEO = 20;
    private static final int SO_SNDTIMEO = 21;
    private static final int SCM_RIGHTS = 1;
    private static final int SHUT_RDWR = 2;
    private static final int MSG_CTRUNC = 8;
    private static final int MSG_NOSIGNAL = 0x4000;
    private static final int MSG_CMSG_CLOEXEC = 0x40000000;
    private static final int EINTR = 4;
    private static final int EAGAIN = 11;
    private static final int EPIPE = 32;
    private static final int ECONNRESET = 104;

    private static final String CLOSED = "the other process has closed the connection";

    /** One direction's struct msghdr with all that it points to, as on 64-bit Linux. */
    private static final class Header {
        private static final int IOV = 16;
        private static final int IOV_COUNT = 24;
        private static final int CONTROL = 32;
        private static final int CONTROL_BYTES = 40;
        private static final int FLAGS = 48;
        private static final int CMSG_DATA = 16;

        private final Arena arena = Arena.ofAuto();
        final MemorySegment message = arena.allocate(56, Long.BYTES);
        final MemorySegment data = arena.allocate(CHUNK_BYTES);
        private final MemorySegment vector = arena.allocate(16, Long.BYTES);
        private final MemorySegment control = arena.allocate(space(MAX_DESCRIPTORS), Long.BYTES);

        Header() {
            vector.set(ADDRESS, 0, data);
            message.set(ADDRESS, IOV, vector);
            message.set(JAVA_LONG, IOV_COUNT, 1);
            message.set(ADDRESS, CONTROL, control);
        }

        void prepareSend(int bytes, List<Integer> descriptors) {
            vector.set(JAVA_LONG, 8, bytes);
            message.set(JAVA_LONG, CONTROL_BYTES, descriptors.isEmpty() ? 0 : space(descriptors.size()));
            control.set(JAVA_LONG, 0, CMSG_DATA + 4L * descriptors.size());
            control.set(JAVA_INT, 8, SOL_SOCKET);
            control.set(JAVA_INT, 12, SCM_RIGHTS);
            for (int i = 0; i < descriptors.size(); i++) {
                control.set(JAVA_INT, CMSG_DATA + 4L * i, descriptors.get(i));
            }
        }

        void prepareReceive(int bytes) {
            vector.set(JAVA_LONG, 8, bytes);
            message.set(JAVA_LONG, CONTROL_BYTES, control.byteSize());
        }

        void takeDescriptors(List<Integer> into) throws IOException {
            if (message.get(JAVA_LONG, CONTROL_BYTES) > 0 && control.get(JAVA_INT, 12) == SCM_RIGHTS) {
                for (long at = CMSG_DATA; at < control.get(JAVA_LONG, 0); at += 4) {
                    into.add(control.get(JAVA_INT, at));
                }
            }
            if ((message.get(JAVA_INT, FLAGS) & MSG_CTRUNC) != 0) {
                throw new IOException("this process may open no more descriptors");
            }
        }

        private static long space(int descriptors) {
            return CMSG_DATA + (4L * descriptors + 7) / 8 * 8;
        }
    }

    /** Accepts streams. */
    public static final class Listener {
        private final int descriptor;

        public Listener(String name) throws IOException {
            descriptor = open(name, "bind");
            Libc.call("listen", descriptor, BACKLOG);
        }

        /** Fails once {@link #stop} was called. */
        public UnixStream accept() throws IOException {
            return new UnixStream(
                    retrying("accept4", descriptor, MemorySegment.NULL, MemorySegment.NULL, SOCK_CLOEXEC));
        }

        /** Any thread may call it, up to the close. */
        public void stop() {
            quietly("shutdown", descriptor, SHUT_RDWR);
        }

        public void close() {
            closeDescriptor(descriptor);
        }
    }

    private final int descriptor;
    private final Header out = new Header();
    private final Header in = new Header();

    private UnixStream(int descriptor) {
        this.descriptor = descriptor;
    }

    public static boolean isSupported() {
        return Libc.LINUX;
    }

    /** Fails rather than wait for a listener whose queue is full. */
    public static UnixStream connect(String name) throws IOException {
        return new UnixStream(open(name, "connect"));
    }

    /** Two connected descriptors that do not block. */
    public static int[] pair() throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment ends = arena.allocate(JAVA_INT, 2);
            Libc.call("socketpair", AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends);
            return ends.toArray(JAVA_INT);
        }
    }

    public static void closeDescriptor(int descriptor) {
        quietly("close", descriptor);
    }

    public Peer peer() throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment credentials = arena.allocate(JAVA_INT, 3);
            MemorySegment length = arena.allocateFrom(JAVA_INT, (int) credentials.byteSize());
            Libc.call("getsockopt", descriptor, SOL_SOCKET, SO_PEERCRED, credentials, length);
            return new Peer(credentials.get(JAVA_INT, 0), credentials.get(JAVA_INT, 4) == Libc.call("geteuid"));
        }
    }

    /** After so long without progress a call throws {@link SocketTimeoutException}. Zero is no limit. */
    public void limitWaits(Duration sending, Duration receiving) throws IOException {
        limit(descriptor, SO_SNDTIMEO, sending);
        limit(descriptor, SO_RCVTIMEO, receiving);
    }

    /** The descriptors stay open here. */
    public void send(byte[] bytes, List<Integer> descriptors) throws IOException {
        if (bytes.length > MAX_MESSAGE_BYTES || descriptors.size() > MAX_DESCRIPTORS) {
            throw new IOException("a record of " + bytes.length + " bytes and " + descriptors.size()
                    + " sockets is more than can be passed");
        }
        byte[] framed = ByteBuffer.allocate(Integer.BYTES + bytes.length)
                .putInt(bytes.length)
                .put(bytes)
                .array();
        for (int sent = 0; sent < framed.length; ) {
            int length = Math.min(CHUNK_BYTES, framed.length - sent);
            MemorySegment.copy(framed, sent, out.data, JAVA_BYTE, 0, length);
            out.prepareSend(length, sent == 0 ? descriptors : List.of());
            sent += retrying("sendmsg", descriptor, out.message, MSG_NOSIGNAL);
        }
    }

    /** Throws {@link EOFException} once the other end has closed. */
    public Message receive() throws IOException {
        List<Integer> descriptors = new ArrayList<>();
        try {
            int length = ByteBuffer.wrap(receive(Integer.BYTES, descriptors)).getInt();
            if (length < 0 || length > MAX_MESSAGE_BYTES) {
                throw new IOException("the other process sent something that is no record");
            }
            return new Message(receive(length, descriptors), descriptors);
        } catch (IOException e) {
            descriptors.forEach(UnixStream::closeDescriptor);
            throw e;
        }
    }

    /** Neither end can send any more. What was sent before can still be received. */
    public void shutDown() {
        quietly("shutdown", descriptor, SHUT_RDWR);
    }

    /** No other thread may be using it. */
    @Override
    public void close() {
        closeDescriptor(descriptor);
    }

    private byte[] receive(int length, List<Integer> descriptors) throws IOException {
        byte[] bytes = new byte[length];
        for (int received = 0; received < length; ) {
            in.prepareReceive(Math.min(CHUNK_BYTES, length - received));
            int count = retrying("recvmsg", descriptor, in.message, MSG_CMSG_CLOEXEC);
            if (count == 0) {
                throw new EOFException(CLOSED);
            }
            in.takeDescriptors(descriptors);
            MemorySegment.copy(in.data, JAVA_BYTE, 0, bytes, received, count);
            received += count;
        }
        return bytes;
    }

    private static int open(String name, String bindOrConnect) throws IOException {
        int descriptor = Libc.call("socket", AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
        try (Arena arena = Arena.ofConfined()) {
            // The path starts with a zero byte, which makes it abstract.
            MemorySegment address = arena.allocate(3L + name.length(), Short.BYTES);
            address.set(JAVA_SHORT, 0, (short) AF_UNIX);
            MemorySegment.copy(name.getBytes(US_ASCII), 0, address, JAVA_BYTE, 3, name.length());
            limit(descriptor, SO_SNDTIMEO, Duration.ofMillis(100));
            Libc.call(bindOrConnect, descriptor, address, (int) address.byteSize());
            return descriptor;
        } catch (IOException e) {
            closeDescriptor(descriptor);
            throw e;
        }
    }

    private static void limit(int descriptor, int option, Duration limit) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment time = arena.allocateFrom(JAVA_LONG, limit.toSeconds(), limit.toMillisPart() * 1000L);
            Libc.call("setsockopt", descriptor, SOL_SOCKET, option, time, (int) time.byteSize());
        }
    }

    private static int retrying(String function, Object... arguments) throws IOException {
        while (true) {
            try {
                return Libc.call(function, arguments);
            } catch (Libc.Failure e) {
                if (e.errno == EAGAIN) {
                    throw new SocketTimeoutException("the other process does not answer");
                } else if (e.errno == EPIPE || e.errno == ECONNRESET) {
                    throw new EOFException(CLOSED);
                } else if (e.errno != EINTR) {
                    throw e;
                }
            }
        }
    }

    private static void quietly(String function, Object... arguments) {
        try {
            Libc.call(function, arguments);
        } catch (IOException e) {
            Log.debug(String.valueOf(e.getMessage()));
        }
    }
}
