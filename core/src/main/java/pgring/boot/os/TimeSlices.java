package pgring.boot.os;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import pgring.log.Log;

/**
 * Since Linux 6.12, a thread with a short time slice need not wait for a busy one's to end when it wakes. Its share of the
 * CPU stays the same, so asking takes no privilege. Older kernels ignore the request.
 */
public final class TimeSlices {
    /** The C library has functions for these only since glibc 2.41. */
    private record SystemCalls(long setAttributes, long getAttributes) {}

    private static final Map<String, SystemCalls> CALLS_BY_ARCHITECTURE =
            Map.of("amd64", new SystemCalls(314, 315), "aarch64", new SystemCalls(274, 275));
    private static final Path THREADS = Path.of("/proc/self/task");
    private static final long SHORTEST_NS = 100_000;
    private static final int SCHED_OTHER = 0;

    // The first version of struct sched_attr.
    private static final long ATTRIBUTES_BYTES = 48;
    private static final long POLICY_OFFSET = 4;
    private static final long SLICE_OFFSET = 24;

    private TimeSlices() {}

    /** Asks for the shortest slice for each thread whose name starts with one of these. */
    public static void shorten(List<String> namePrefixes) {
        SystemCalls calls = CALLS_BY_ARCHITECTURE.get(System.getProperty("os.arch", ""));
        if (!Libc.LINUX || calls == null) {
            return;
        }
        try (DirectoryStream<Path> threads = Files.newDirectoryStream(THREADS)) {
            for (Path thread : threads) {
                if (namePrefixes.stream().anyMatch(nameOf(thread)::startsWith)) {
                    shorten(calls, Long.parseLong(thread.toFile().getName()));
                }
            }
        } catch (IOException e) {
            Log.debug("threads keep their usual time slice: " + e.getMessage());
        }
    }

    /** A nice value or a policy that the operator chose stays. */
    private static void shorten(SystemCalls calls, long threadId) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = arena.allocate(ATTRIBUTES_BYTES, Long.BYTES);
            // Linux passes syscall's variadic arguments like any others.
            Libc.call("syscall", calls.getAttributes(), threadId, attributes, ATTRIBUTES_BYTES, 0L);
            if (attributes.get(JAVA_INT, POLICY_OFFSET) == SCHED_OTHER) {
                attributes.set(JAVA_LONG, SLICE_OFFSET, SHORTEST_NS);
                Libc.call("syscall", calls.setAttributes(), threadId, attributes, 0L);
            }
        }
    }

    private static String nameOf(Path thread) {
        try {
            return Files.readString(thread.resolve("comm"), StandardCharsets.ISO_8859_1);
        } catch (IOException ended) {
            return "";
        }
    }
}
