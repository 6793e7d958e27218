package pgring.boot.os;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.ref.Reference;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;

/**
 * Calls into the C library, away from the data path. An argument is an Integer, a Long or a native MemorySegment. On 64-bit
 * systems each of up to six has a register of its own, so one handle serves every function: linking another costs tens of
 * milliseconds in a new JVM. Only Linux passes variadic arguments in the same way.
 */
final class Libc {
    static final boolean LINUX = System.getProperty("os.name", "").equals("Linux");

    private static final int MAX_STRING_BYTES = 4096;

    private static final int MAX_ARGUMENTS = 6;

    private static final MethodHandle CALL = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.captureCallState("errno"));

    private static final Map<String, MemorySegment> FUNCTIONS = new ConcurrentSkipListMap<>();

    /** A function has returned -1. */
    static final class Failure extends IOException {
        private static final long serialVersionUID = 1L;

        final int errno;

        Failure(String function, int errno) {
            super(function + ": " + string(pointer("strerror", errno)));
            this.errno = errno;
        }
    }

    private Libc() {}

    /** Calls a function that returns an int, where -1 means failure. */
    static int call(String function, Object... arguments) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment errno = arena.allocate(Linker.Option.captureStateLayout());
            int result = (int) invoke(function, errno, arguments);
            if (result == -1) {
                throw new Failure(function, errno.get(JAVA_INT, 0));
            }
            return result;
        }
    }

    /** Calls a function that returns a pointer. */
    static MemorySegment pointer(String function, Object... arguments) {
        try (Arena arena = Arena.ofConfined()) {
            return MemorySegment.ofAddress(
                    invoke(function, arena.allocate(Linker.Option.captureStateLayout()), arguments));
        }
    }

    private static String string(MemorySegment pointer) {
        return pointer.reinterpret(MAX_STRING_BYTES).getString(0);
    }

    private static long invoke(String function, MemorySegment errno, Object[] arguments) {
        long[] words = new long[MAX_ARGUMENTS];
        for (int i = 0; i < arguments.length; i++) {
            words[i] = arguments[i] instanceof MemorySegment pointer
                    ? pointer.address()
                    : ((Number) arguments[i]).longValue();
        }
        MemorySegment address = FUNCTIONS.computeIfAbsent(
                function, name -> Linker.nativeLinker().defaultLookup().findOrThrow(name));
        try {
            return (long) CALL.invokeExact(address, errno, words[0], words[1], words[2], words[3], words[4], words[5]);
        } catch (Throwable e) {
            throw new IllegalStateException("cannot call " + function, e);
        } finally {
            Reference.reachabilityFence(arguments);
        }
    }
}
