package pgring.boot.os;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;

/**
 * Rare calls into the C library. The C types follow from the arguments: Integer is int, Long is long or size_t, and
 * MemorySegment is a pointer. Not for variadic functions.
 */
final class Libc {
    static final boolean LINUX = System.getProperty("os.name", "").equals("Linux");

    private static final int MAX_STRING_BYTES = 4096;

    /** By function and types. Linking one anew would cost more than most calls. */
    private static final Map<String, MethodHandle> HANDLES = new ConcurrentSkipListMap<>();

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
            int result = (int) invoke(function, JAVA_INT, errno, arguments);
            if (result == -1) {
                throw new Failure(function, errno.get(JAVA_INT, 0));
            }
            return result;
        }
    }

    /** Calls a function that returns a pointer. */
    static MemorySegment pointer(String function, Object... arguments) {
        try (Arena arena = Arena.ofConfined()) {
            return (MemorySegment)
                    invoke(function, ADDRESS, arena.allocate(Linker.Option.captureStateLayout()), arguments);
        }
    }

    private static String string(MemorySegment pointer) {
        return pointer.reinterpret(MAX_STRING_BYTES).getString(0);
    }

    private static Object invoke(String function, MemoryLayout result, MemorySegment errno, Object[] arguments) {
        MemoryLayout[] layouts = new MemoryLayout[arguments.length];
        Object[] all = new Object[arguments.length + 1];
        all[0] = errno;
        StringBuilder signature = new StringBuilder(function);
        for (int i = 0; i < arguments.length; i++) {
            layouts[i] =
                    arguments[i] instanceof Integer ? JAVA_INT : arguments[i] instanceof Long ? JAVA_LONG : ADDRESS;
            all[i + 1] = arguments[i];
            signature.append(arguments[i] instanceof Integer ? " i" : arguments[i] instanceof Long ? " l" : " p");
        }
        Linker linker = Linker.nativeLinker();
        MethodHandle handle = HANDLES.computeIfAbsent(
                signature.toString(),
                _ -> linker.downcallHandle(
                        linker.defaultLookup().findOrThrow(function),
                        FunctionDescriptor.of(result, layouts),
                        Linker.Option.captureCallState("errno")));
        try {
            return handle.invokeWithArguments(all);
        } catch (Throwable e) {
            throw new IllegalStateException("cannot call " + function, e);
        }
    }
}
