package pgring.bench.rig;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads what a process has used, from outside it. */
public final class Probe {
    private static final MethodHandle CPU_CLOCK_OF = libc("clock_getcpuclockid");
    private static final MethodHandle READ_CLOCK = libc("clock_gettime");
    private static final long TICK_NS = 10_000_000;

    private Probe() {}

    /** User and system time of all its threads, ended ones included. /proc would round that to 10 ms. */
    public static long cpuNs(long pid) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment out = arena.allocate(ValueLayout.JAVA_LONG, 2);
            if (call(CPU_CLOCK_OF, (int) pid, out) != 0
                    || call(READ_CLOCK, out.get(ValueLayout.JAVA_INT, 0), out) != 0) {
                throw new IOException("process " + pid + " has ended");
            }
            return out.getAtIndex(ValueLayout.JAVA_LONG, 0) * 1_000_000_000 + out.getAtIndex(ValueLayout.JAVA_LONG, 1);
        }
    }

    /** The CPU time of a process and of its children, running or ended. One that ends during the reading may be missed. */
    static long familyCpuNs(long pid) throws IOException {
        long totalNs = cpuNs(pid) + endedChildrenNs(Files.readString(Path.of("/proc", Long.toString(pid), "stat")));
        for (ProcessHandle child :
                ProcessHandle.of(pid).stream().flatMap(ProcessHandle::children).toList()) {
            try {
                totalNs += cpuNs(child.pid());
            } catch (IOException _) {
                // It has just ended.
            }
        }
        return totalNs;
    }

    /** Adds cutime and cstime, the 16th and 17th fields. The second is the name, which may hold spaces. */
    static long endedChildrenNs(String stat) {
        String[] fromThird = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
        return (Long.parseLong(fromThird[13]) + Long.parseLong(fromThird[14])) * TICK_NS;
    }

    static long rssBytes(long pid) throws IOException {
        return Machine.kilobytes(Path.of("/proc", Long.toString(pid), "status"), "VmRSS") * 1024;
    }

    private static int call(MethodHandle function, int argument, MemorySegment out) {
        try {
            return (int) function.invokeExact(argument, out);
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    private static MethodHandle libc(String name) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(
                linker.defaultLookup().findOrThrow(name),
                FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.JAVA_INT, ValueLayout.ADDRESS));
    }
}
