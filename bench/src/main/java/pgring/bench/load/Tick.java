package pgring.bench.load;

import java.time.Instant;
import java.util.List;

/** One of pgbench's progress lines: its time, and the throughput since the line before. */
public record Tick(double seconds, double tps) {
    private static final double NEGLIGIBLE_SHARE = 0.05;

    /** Whether readings taken at these moments cover the same time as the ticks. On a busy machine they come late. */
    public static boolean spanMatches(List<Tick> ticks, Instant from, Instant to) {
        double first = ticks.getFirst().seconds;
        double last = ticks.getLast().seconds;
        double mismatch = Math.abs(from.toEpochMilli() / 1e3 - first) + Math.abs(to.toEpochMilli() / 1e3 - last);
        return mismatch <= NEGLIGIBLE_SHARE * (last - first);
    }

    /** The throughput from the first tick to the last. What came before the first, such as connecting, is left out. */
    public static double tpsAcross(List<Tick> ticks) {
        double transactions = 0;
        for (int i = 1; i < ticks.size(); i++) {
            transactions += ticks.get(i).tps * (ticks.get(i).seconds - ticks.get(i - 1).seconds);
        }
        return transactions / (ticks.getLast().seconds - ticks.getFirst().seconds);
    }
}
