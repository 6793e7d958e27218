package pgring.bench.scenario;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import pgring.bench.report.Series;

/**
 * How thoroughly to measure, and with what.
 *
 * @param seconds the measured part of each round
 * @param warmUpSeconds the most that one warm-up may take
 * @param retries how often a round may be repeated because the host of a virtual machine disturbed it
 * @param jobs pgbench's threads
 * @param script the caller's pgbench script, if any
 */
public record Plan(
        int rounds,
        int seconds,
        int warmUpSeconds,
        int retries,
        int jobs,
        @Nullable Path script) {

    boolean isSmoke() {
        return rounds < Series.LEAST_ROUNDS;
    }
}
