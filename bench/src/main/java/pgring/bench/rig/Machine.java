package pgring.bench.rig;

import com.sun.management.UnixOperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Facts about this Linux machine. */
public final class Machine {
    public static final int CORES = Runtime.getRuntime().availableProcessors();
    private static final int SPARE_DESCRIPTORS = 300;

    private Machine() {}

    public static Map<String, String> describe() throws IOException {
        Map<String, String> facts = new LinkedHashMap<>();
        String architecture = System.getProperty("os.arch");
        facts.put("cpu", field(Path.of("/proc/cpuinfo"), "model name").orElse(architecture));
        facts.put("cores", Integer.toString(CORES));
        facts.put("memory", Math.round(kilobytes(Path.of("/proc/meminfo"), "MemTotal") / 1048576.0) + " GiB");
        facts.put("kernel", System.getProperty("os.version") + " " + architecture);
        facts.put("java", Runtime.version().toString());
        return facts;
    }

    /** The share of all cores that is in use over the next moment, from 0 to 1. */
    public static double busyShare() throws IOException, InterruptedException {
        CpuTicks before = CpuTicks.now();
        Thread.sleep(300);
        return CpuTicks.now().since(before).busyShare();
    }

    /** How often any TCP accept queue of this network namespace has been full. */
    public static long acceptOverflows() throws IOException {
        return counter(Files.readAllLines(Path.of("/proc/net/netstat")), "ListenOverflows");
    }

    /** The file has a line of names and then a line of values for each group of counters. */
    static long counter(List<String> netstat, String name) throws IOException {
        for (int i = 0; i + 1 < netstat.size(); i += 2) {
            int column = List.of(netstat.get(i).split(" ")).indexOf(name);
            if (column > 0) {
                return Long.parseLong(netstat.get(i + 1).split(" ", -1)[column]);
            }
        }
        throw new IOException("the kernel does not count " + name);
    }

    /** Targets inherit our limit, so this speaks for them too. */
    public static void requireDescriptorsFor(int clients) {
        long limit =
                ((UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getMaxFileDescriptorCount();
        long needed = (long) clients + SPARE_DESCRIPTORS;
        if (limit < needed) {
            throw new IllegalArgumentException(
                    "%d clients need %d file descriptors, and the limit is %d: raise ulimit -Hn"
                            .formatted(clients, needed, limit));
        }
    }

    static long kilobytes(Path file, String name) throws IOException {
        String value = field(file, name).orElseThrow(() -> new IOException(file + " has no " + name));
        return Long.parseLong(value.replace("kB", "").strip());
    }

    private static Optional<String> field(Path file, String name) throws IOException {
        return Files.readAllLines(file).stream()
                .filter(line -> line.startsWith(name))
                .map(line -> line.substring(line.indexOf(':') + 1).strip())
                .findFirst();
    }
}
