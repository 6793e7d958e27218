package pgring.bench.scenario;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import pgring.bench.report.Trends;
import pgring.bench.rig.Instance;

/** Loads a target, a second at a time, until neither its throughput nor its CPU cost improves any more. */
final class WarmUp {
    private static final int PATIENCE_SECONDS = 2;
    /** A JIT compiler works in bursts, with plateaus between them. */
    private static final int COLD_JVM_PATIENCE_SECONDS = 5;

    /** About a second of load. */
    interface Step {
        /** Returns the operations per second. */
        double run() throws IOException, InterruptedException;
    }

    private WarmUp() {}

    static boolean untilFlat(Instance instance, boolean cold, int limitSeconds, Step step)
            throws IOException, InterruptedException {
        int patience = cold ? COLD_JVM_PATIENCE_SECONDS : PATIENCE_SECONDS;
        List<Double> rates = new ArrayList<>();
        List<Double> efficiencies = new ArrayList<>();
        while (rates.size() < limitSeconds) {
            long cpuNs = instance.cpuNs();
            double rate = step.run();
            rates.add(rate);
            efficiencies.add(rate / Math.max(1, instance.cpuNs() - cpuNs));
            if (Trends.isFlat(rates, patience) && Trends.isFlat(efficiencies, patience)) {
                return true;
            }
        }
        return false;
    }
}
