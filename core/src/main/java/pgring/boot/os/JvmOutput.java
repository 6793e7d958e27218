package pgring.boot.os;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * The process's standard output, which only the JVM writes to. It says there why it is ending the process, after a crash or
 * when the heap is full, at a time when no Java code can run to log it.
 */
public final class JvmOutput {
    private static final int STANDARD_OUTPUT = 1;
    private static final int STANDARD_ERROR = 2;

    private JvmOutput() {}

    public static void appendTo(String file) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment stream = Libc.pointer("fopen", arena.allocateFrom(file), arena.allocateFrom("a"));
            if (stream.equals(MemorySegment.NULL)) {
                throw new IOException("cannot open " + file);
            }
            try {
                Libc.call("dup2", Libc.call("fileno", stream), STANDARD_OUTPUT);
            } finally {
                Libc.call("fclose", stream);
            }
        }
    }

    public static void joinStandardError() throws IOException {
        Libc.call("dup2", STANDARD_ERROR, STANDARD_OUTPUT);
    }
}
