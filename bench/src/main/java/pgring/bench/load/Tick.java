package pgring.bench.load;

import java.util.List;

/** One of pgbench's progress lines: its time, and the throughput since the line before. */
public record Tick(double seconds, double tps) {

    /** The throughput from the first tick to the last. What came before the first, such as connecting, is left out. */
    public static double tpsAcross(List<Tick> ticks) {
        double transactions = 0;
        for (int i = 1; i < ticks.size(); i++) {
            transactions += ticks.get(i).tps * (ticks.get(i).seconds - ticks.get(i - 1).seconds);
        }
        return transactions / (ticks.getLast().seconds - ticks.getFirst().seconds);
    }
}
