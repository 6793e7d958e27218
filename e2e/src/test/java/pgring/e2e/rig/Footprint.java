package pgring.e2e.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import pgring.testkit.Command;
import pgring.testkit.Io;
import pgring.testkit.Pgring;

/** What a running pgring holds of the machine. */
public final class Footprint {
    private Footprint() {}

    public static long residentMegabytes(Pgring pgring) {
        return procField(pgring, "status", "VmRSS:\\s+(\\d+)") / 1024;
    }

    /** The heap that survives a full collection. */
    public static long liveHeapKilobytes(Pgring pgring) {
        String histogram = Command.run(
                System.getProperty("java.home") + "/bin/jcmd", Long.toString(pgring.pid()), "GC.class_histogram");
        return firstNumber(histogram, "Total\\s+\\d+\\s+(\\d+)") / 1024;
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
                assertThat(shards).isNotEmpty();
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
