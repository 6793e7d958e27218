package pgring.e2e.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import pgring.testkit.Io;
import pgring.testkit.Pgring;

@EnabledIf(value = "kernelShowsCustomSlices", disabledReason = "needs Linux 6.12 with /proc/PID/sched")
class TimeSlicesTest {
    private static final long SHORTEST_NS = 100_000;

    @Test
    void shardsAndTheCollectorGetTheShortestSliceAndKeepTheirNiceValue() {
        try (Pgring pgring = Pgring.builder().wrapper("nice", "-n3").shards(2).start()) {
            Path process = Path.of("/proc/" + pgring.pid());

            await().untilAsserted(() -> assertThat(shortened(process))
                    .extracting(thread -> Io.read(thread.resolve("comm")).strip())
                    .contains("pgring-shard-0", "pgring-shard-1", "VM Thread")
                    .doesNotContain("pgring-conductor"));
            assertThat(shortened(process))
                    .extracting(thread -> field(thread, "prio"))
                    .containsOnly(field(process, "prio"));
        }
    }

    static boolean kernelShowsCustomSlices() {
        String[] release = System.getProperty("os.version").split("\\D+", -1);
        return Files.exists(Path.of("/proc/self/sched"))
                && Integer.parseInt(release[0]) * 1000 + Integer.parseInt(release[1]) >= 6012;
    }

    private static List<Path> shortened(Path process) {
        return Io.get(() -> {
            try (Stream<Path> threads = Files.list(process.resolve("task"))) {
                return threads.filter(thread -> field(thread, "se.slice") == SHORTEST_NS)
                        .toList();
            }
        });
    }

    /** Returns -1 for a thread that has ended. */
    private static long field(Path thread, String name) {
        try {
            return Files.readAllLines(thread.resolve("sched")).stream()
                    .filter(line -> line.startsWith(name + " "))
                    .mapToLong(line -> Long.parseLong(line.substring(line.lastIndexOf(' ') + 1)))
                    .findFirst()
                    .orElse(-1);
        } catch (IOException ended) {
            return -1;
        }
    }
}
