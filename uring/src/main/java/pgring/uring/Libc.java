package pgring.uring;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.uring.generated.Linux;

/**
 * Calls into the C library for one thread. Failures come back as a negative errno.
 *
 * <p>Linking a downcall takes tens of milliseconds, so one handle serves every function: Linux on x86-64 and AArch64 passes
 * integers and pointers alike, variadic or not, and a function ignores arguments that it does not expect. The handle is
 * written by hand because jextract's do not capture errno.
 */
final class Libc implements AutoCloseable {
    /** The functions in use, named as in C. */
    enum Call {
        BIND,
        CLOSE,
        CONNECT,
        EVENTFD,
        EVENTFD_WRITE,
        GETEUID,
        GETPWUID_R,
        GETSOCKNAME,
        GETSOCKOPT,
        LISTEN,
        MMAP,
        MUNMAP,
        SETSOCKOPT,
        SHUTDOWN,
        SOCKET,
        SOCKETPAIR,
        STRERROR,
        SYSCALL;

        @SuppressWarnings("ImmutableEnumChecker") // A function's address.
        private final MemorySegment address =
                Linker.nativeLinker().defaultLookup().findOrThrow(name().toLowerCase(Locale.ROOT));
    }

    private static final MethodHandle DOWNCALL = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(
                            JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.firstVariadicArg(1),
                    Linker.Option.captureCallState("errno"));
    private static final MemoryLayout STATE = Linker.Option.captureStateLayout();
    private static final long ERRNO = STATE.byteOffset(MemoryLayout.PathElement.groupElement("errno"));

    /** Takes the errno of calls whose failure nobody reads, on any thread. */
    private static final MemorySegment UNREAD_STATE = Arena.global().allocate(STATE);

    private static final int MAX_TEXT_BYTES = 4096;
    private static final int MAX_ERRNO = 4095;

    /** Clients often leave with a reset, and strerror takes a lock to look for a translation. */
    private static final AtomicReferenceArray<@Nullable String> ERROR_TEXTS = new AtomicReferenceArray<>(MAX_ERRNO + 1);

    private final Arena arena = Arena.ofConfined();
    private final MemorySegment state = arena.allocate(STATE);

    /** Memory for arguments, which lasts until this is closed. */
    MemorySegment allocate(long bytes) {
        return arena.allocate(bytes, Long.BYTES);
    }

    /** Calls a function that returns an int. */
    int call(Call function, long... arguments) {
        long[] a = Arrays.copyOf(arguments, 7);
        return orErrno((int) invoke(function, state, a[0], a[1], a[2], a[3], a[4], a[5], a[6]));
    }

    /** Allocates nothing. */
    int syscall(long number, long a, long b, long c, long d, long e, long f) {
        return orErrno((int) invoke(Call.SYSCALL, state, number, a, b, c, d, e, f));
    }

    /** Maps readable and writable memory, to be freed with {@link #unmap}. */
    UnsafeBuffer map(int bytes, int flags, int fd, long offset) throws IOException {
        long address = invoke(Call.MMAP, state, 0, bytes, Linux.PROT_READ() | Linux.PROT_WRITE(), flags, fd, offset, 0);
        if (address == -1) {
            throw new SystemCallException("mmap", state.get(JAVA_INT, ERRNO));
        }
        return new UnsafeBuffer(address, bytes);
    }

    /** Page-aligned, and resident only where it is touched. */
    UnsafeBuffer mapAnonymous(int bytes) throws IOException {
        return map(bytes, Linux.MAP_PRIVATE() | Linux.MAP_ANONYMOUS(), -1, 0);
    }

    static void unmap(UnsafeBuffer memory) {
        unchecked(Call.MUNMAP, memory.addressOffset(), memory.capacity());
    }

    /** Linux frees the descriptor whatever close returns. */
    static void closeDescriptor(int fd) {
        unchecked(Call.CLOSE, fd, 0);
    }

    /** For any thread. Allocates nothing. */
    static long unchecked(Call function, long a, long b) {
        return invoke(function, UNREAD_STATE, a, b, 0, 0, 0, 0, 0);
    }

    static int check(String what, int result) throws SystemCallException {
        if (result < 0) {
            throw new SystemCallException(what, -result);
        }
        return result;
    }

    static String errorText(int errno) {
        String text = ERROR_TEXTS.get(errno);
        if (text == null) {
            text = text(unchecked(Call.STRERROR, errno, 0));
            ERROR_TEXTS.set(errno, text);
        }
        return text;
    }

    static String text(long address) {
        return MemorySegment.ofAddress(address).reinterpret(MAX_TEXT_BYTES).getString(0);
    }

    @Override
    public void close() {
        arena.close();
    }

    private int orErrno(int result) {
        return result == -1 ? -state.get(JAVA_INT, ERRNO) : result;
    }

    private static long invoke(
            Call function, MemorySegment state, long a, long b, long c, long d, long e, long f, long g) {
        try {
            return (long) DOWNCALL.invokeExact(function.address, state, a, b, c, d, e, f, g);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }
}
