package pgring.boot.os;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Datagrams to a Unix socket, which the JDK cannot send. A path that starts with {@code @} is abstract. */
public final class UnixDatagram {
    private static final short AF_UNIX = 1;
    private static final int SOCK_DGRAM = 2;
    static final int MSG_DONTWAIT = Libc.LINUX ? 0x40 : 0x80;
    private static final int PATH_OFFSET = 2;
    private static final int MAX_PATH_BYTES = 103;

    private UnixDatagram() {}

    /** Sends one datagram, and fails rather than wait for a receiver that is behind. */
    public static void send(String path, String message) throws IOException {
        byte[] name = path.getBytes(UTF_8);
        if (name.length > MAX_PATH_BYTES) {
            throw new IOException("the socket's path is longer than " + MAX_PATH_BYTES + " bytes");
        }
        if (path.startsWith("@")) {
            name[0] = 0;
        }
        int socket = Libc.call("socket", (int) AF_UNIX, SOCK_DGRAM, 0);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment address = arena.allocate(PATH_OFFSET + name.length, Short.BYTES);
            if (Libc.LINUX) {
                address.set(JAVA_SHORT, 0, AF_UNIX);
            } else {
                address.set(JAVA_BYTE, 1, (byte) AF_UNIX);
            }
            MemorySegment.copy(name, 0, address, JAVA_BYTE, PATH_OFFSET, name.length);
            MemorySegment body = arena.allocateFrom(JAVA_BYTE, message.getBytes(UTF_8));
            Libc.call("sendto", socket, body, body.byteSize(), MSG_DONTWAIT, address, (int) address.byteSize());
        } finally {
            Libc.call("close", socket);
        }
    }
}
