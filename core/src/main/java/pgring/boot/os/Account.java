package pgring.boot.os;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** An operating system account that the process can switch to. */
public record Account(String name, int uid, int gid) {
    /** In struct passwd the two ids follow two pointers, on Linux and macOS alike. */
    private static final int UID_OFFSET = 16;

    private static final int GID_OFFSET = 20;

    public static Account named(String name) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment entry = Libc.pointer("getpwnam", arena.allocateFrom(name));
            if (entry.equals(MemorySegment.NULL)) {
                throw new IOException("no such account");
            }
            entry = entry.reinterpret(GID_OFFSET + Integer.BYTES);
            return new Account(name, entry.get(JAVA_INT, UID_OFFSET), entry.get(JAVA_INT, GID_OFFSET));
        }
    }

    /** Changes every thread's user and groups for good. Needs root, unless this is the present account. */
    public void become() throws IOException {
        int present = Libc.call("geteuid");
        if (present == uid) {
            return;
        }
        if (present != 0) {
            throw new IOException("only root may change its account");
        }
        try (Arena arena = Arena.ofConfined()) {
            Libc.call("initgroups", arena.allocateFrom(name), gid);
        }
        Libc.call("setgid", gid);
        Libc.call("setuid", uid);
        System.setProperty("user.name", name);
    }
}
