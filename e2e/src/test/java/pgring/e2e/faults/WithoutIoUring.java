package pgring.e2e.faults;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import pgring.testkit.Io;

/** Runs its arguments as a program that may not set up an io_uring, as under Docker's default seccomp profile. */
final class WithoutIoUring {
    private static final int PR_SET_SECCOMP = 22;
    private static final int PR_SET_NO_NEW_PRIVS = 38;
    private static final long SECCOMP_MODE_FILTER = 2;
    private static final int IO_URING_SETUP = 425;
    private static final int FAIL_WITH_EPERM = 0x0005_0001;
    private static final int ALLOW = 0x7fff_0000;

    private WithoutIoUring() {}

    /** The words to put before a command. */
    static String[] wrapper() {
        String classes = Io.get(() -> Path.of(WithoutIoUring.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toURI()))
                .toString();
        return new String[] {
            System.getProperty("java.home") + "/bin/java",
            "--enable-native-access=ALL-UNNAMED",
            "-XX:-UsePerfData",
            "-cp",
            classes,
            WithoutIoUring.class.getName()
        };
    }

    public static void main(String[] command) throws Throwable {
        Arena arena = Arena.global();
        // Load the call's number; if it is io_uring_setup, fail; otherwise allow.
        MemorySegment filter = arena.allocateFrom(
                ValueLayout.JAVA_LONG,
                instruction(0x20, 0, 0),
                instruction(0x15, 1, IO_URING_SETUP),
                instruction(0x06, 0, FAIL_WITH_EPERM),
                instruction(0x06, 0, ALLOW));
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0);
        prctl(
                PR_SET_SECCOMP,
                SECCOMP_MODE_FILTER,
                arena.allocateFrom(ValueLayout.JAVA_LONG, 4, filter.address()).address());

        MemorySegment arguments = arena.allocate(ValueLayout.ADDRESS, command.length + 1);
        for (int i = 0; i < command.length; i++) {
            arguments.setAtIndex(ValueLayout.ADDRESS, i, arena.allocateFrom(command[i]));
        }
        call("execv", arguments.get(ValueLayout.ADDRESS, 0).address(), arguments.address());
    }

    private static long instruction(long code, long skipIfFalse, long operand) {
        return code | (skipIfFalse << 24) | (operand << 32);
    }

    private static void prctl(long option, long first, long second) throws Throwable {
        call("prctl", option, first, second, 0L, 0L);
    }

    private static void call(String function, Long... arguments) throws Throwable {
        Linker linker = Linker.nativeLinker();
        var layouts =
                Collections.nCopies(arguments.length, ValueLayout.JAVA_LONG).toArray(ValueLayout[]::new);
        var handle = linker.downcallHandle(
                linker.defaultLookup().findOrThrow(function), FunctionDescriptor.of(ValueLayout.JAVA_INT, layouts));
        if ((int) handle.invokeWithArguments(List.of(arguments)) != 0) {
            throw new IllegalStateException(function + " failed");
        }
    }
}
