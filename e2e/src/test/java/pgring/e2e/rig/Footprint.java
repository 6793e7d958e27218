package pgring.e2e.rig;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import pgring.testkit.Command;
import pgring.testkit.Io;
import pgring.testkit.Pgring;

/** What a running pgring holds of the machine. */
public final class Footprint {
    private Footprint() {}

    /** What is left once garbage has been collected and the allocator has given back what it can. */
    public record Sample(long descriptors, long heapKilobytes, long residentMegabytes) {
        /** What has grown by more than noise since then. */
        public List<String> growthSince(Sample before, long residentSlackMegabytes) {
            List<String> grown = new ArrayList<>();
            if (descriptors > before.descriptors) {
                grown.add("descriptors");
            }
            if (heapKilobytes > before.heapKilobytes + 1024) {
                grown.add("heap");
            }
            if (residentMegabytes > before.residentMegabytes + residentSlackMegabytes) {
                grown.add("resident memory");
            }
            return grown;
        }
    }

    public static Sample sample(Pgring pgring) {

        Path commands = Io.write(pgring.directory().resolve("jcmd"), "GC.class_histogram\nSystem.trim_native_heap\n");
        String histogram = Command.run(
                System.getProperty("java.home") + "/bin/jcmd", Long.toString(pgring.pid()), "-f", commands.toString());
        return new Sample(
                descriptors(pgring),
                firstNumber(histogram, "Total\\s+\\d+\\s+(\\d+)") / 1024,
                residentMegabytes(pgring));
    }

    /** One kind's row of SHOW MEMORY. */
    public static long budgetBytes(Pgring pgring, String kind) {
        return pgring.admin("SHOW MEMORY").stream()
                .filter(row -> row.get("kind").equals(kind))
                .mapToLong(row -> Long.parseLong(row.get("used_bytes")))
                .findAny()
                .orElseThrow();
    }

    public static long peakResidentMegabytes(Pgring pgring) {
        return procField(pgring, "status", "VmHWM:\\s+(\\d+)") / 1024;
    }

    public static long residentMegabytes(Pgring pgring) {
        return procField(pgring, "status", "VmRSS:\\s+(\\d+)") / 1024;
    }

    public static long descriptors(Pgring pgring) {
        return Io.get(() -> {
            try (Stream<Path> open = Files.list(Path.of("/proc/" + pgring.pid() + "/fd"))) {
                return open.count();
            }
        });
    }

    /** The time that its event loops have run, which leaves out the JIT compiler's. */
    public static Duration shardCpu(Pgring pgring) {
        return Io.get(() -> {
            try (Stream<Path> threads = Files.list(Path.of("/proc/" + pgring.pid() + "/task"))) {
                List<Path> shards = threads.filter(
                                thread -> Io.read(thread.resolve("comm")).contains("shard"))
                        .toList();
                if (shards.isEmpty()) {
                    throw new IllegalStateException("no thread is named as a shard");
                }
                return Duration.ofNanos(shards.stream()
                        .mapToLong(thread -> firstNumber(Io.read(thread.resolve("schedstat")), "(\\d+)"))
                        .sum());
            }
        });
    }

    private static long procField(Pgring pgring, String file, String pattern) {
        return firstNumber(Io.read(Path.of("/proc/" + pgring.pid(), file)), pattern);
    }

    private static long firstNumber(String text, String pattern) {
        return Long.parseLong(Pattern.compile(pattern)
                .matcher(text)
                .results()
                .findFirst()
                .orElseThrow()
                .group(1));
    }
}
