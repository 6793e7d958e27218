package pgring.boot.os;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.OptionalInt;
import pgring.log.Log;

/** The host's limits that bound how many clients pgring can take. */
public final class Limits {
    private static final int RLIMIT_NOFILE = Libc.LINUX ? 7 : 8;
    private static final int STDERR = 2;
    private static final int F_DUPFD = 0;
    private static final int INITIAL_TABLE = 256;
    private static final int MAX_RESERVED = 1 << 18;

    private Limits() {}

    /** How many descriptors the process may open. The JVM has raised the soft limit to the hard one. */
    public static long descriptors() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment limits = arena.allocate(JAVA_LONG, 2);
            Libc.call("getrlimit", RLIMIT_NOFILE, limits);
            long soft = limits.get(JAVA_LONG, 0);
            return soft < 0 ? Long.MAX_VALUE : soft;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** How many it has open. Linux only. */
    public static long openDescriptors() throws IOException {
        Path directory = Path.of("/proc/self/fd");
        // Since Linux 6.2 its size is their number, which saves listing thousands.
        long size = Files.size(directory);
        if (size > 0) {
            return size;
        }
        try (var open = Files.list(directory)) {
            return open.count();
        }
    }

    /**
     * Makes Linux grow the process's table of descriptors now. Each time that it doubles, every accept stalls for an RCU
     * grace period, which is tens of milliseconds, and that would be in the midst of the first storm.
     */
    public static void reserveDescriptors(long count) {
        try {
            int highest = (int) Math.min(Math.min(count, descriptors() - 1), MAX_RESERVED);
            if (Libc.LINUX && highest > INITIAL_TABLE) {
                // Linux passes fcntl's variadic argument like any other.
                Libc.call("close", Libc.call("fcntl", STDERR, F_DUPFD, highest));
            }
        } catch (IOException e) {
            Log.debug("the table of descriptors will grow on demand: " + e.getMessage());
        }
    }

    /** The kernel's cap on a listener's backlog, where it can be read. */
    public static OptionalInt listenBacklog() {
        try (var lines = Files.newBufferedReader(Path.of("/proc/sys/net/core/somaxconn"))) {
            return OptionalInt.of(Integer.parseInt(Objects.requireNonNullElse(lines.readLine(), "")));
        } catch (IOException | NumberFormatException e) {
            return OptionalInt.empty();
        }
    }
}
