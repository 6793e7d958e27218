package pgring.bench.scenario;

import java.io.IOException;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import pgring.bench.load.Latencies;
import pgring.bench.report.Metric;

/** What one round found. */
final class Sample {
    static final double MB = 1e6;
    private static final double MAX_STOLEN_SHARE = 0.01;

    private final Map<Metric, Double> values = new EnumMap<>(Metric.class);
    private final Set<String> warnings = new LinkedHashSet<>();
    private double stolenShare;

    void put(Metric metric, double value) {
        if (!Double.isFinite(value)) {
            throw new IllegalStateException("there is no value for " + metric.key() + ": nothing was completed");
        }
        values.put(metric, value);
    }

    void putPercentiles(Latencies latencies) throws IOException {
        put(Metric.P50, latencies.percentileMs(50));
        put(Metric.P90, latencies.percentileMs(90));
        put(Metric.P99, latencies.percentileMs(99));
        put(Metric.P99_9, latencies.percentileMs(99.9));
    }

    void putDisturbance(Latencies calm, Latencies disturbed) throws IOException {
        put(Metric.CALM_P99, calm.percentileMs(99));
        put(Metric.DISTURBED_P99, disturbed.percentileMs(99));
        put(Metric.DISTURBANCE, disturbed.percentileMs(99) / calm.percentileMs(99));
    }

    /** Records how busy the generator's threads were, from 0 to 1, and warns if they set the pace. */
    void putGeneratorLoad(double share) {
        put(Metric.GENERATOR_LOAD, 100 * share);
        if (share > 0.9) {
            warn("the load generator was saturated, so the target may be faster than this shows");
        }
    }

    /** Stalls from outside spoil tail latencies, and one in a calm period would flatter a ratio to it, so that goes. */
    void noteStolen(double share) {
        stolenShare = share;
        if (wasDisturbed()) {
            values.remove(Metric.DISTURBANCE);
            warn("the host of this virtual machine took over 1% of its CPU time in a round; see --retries");
        }
    }

    /** A round in which something failed stands, whatever the host did. */
    boolean deservesRepeat() {
        return wasDisturbed()
                && values.getOrDefault(Metric.FAILURES, 0.0) == 0
                && values.getOrDefault(Metric.ACCEPT_OVERFLOWS, 0.0) == 0;
    }

    private boolean wasDisturbed() {
        return stolenShare > MAX_STOLEN_SHARE;
    }

    void warn(String warning) {
        warnings.add(warning);
    }

    Map<Metric, Double> values() {
        return values;
    }

    Set<String> warnings() {
        return warnings;
    }

    String summary() {
        String stolen = stolenShare > 0 ? " (the host took %.1f%%)".formatted(100 * stolenShare) : "";
        return values.entrySet().stream()
                .filter(entry -> entry.getKey().isHeadline())
                .map(entry -> entry.getKey().describe(entry.getValue()))
                .collect(Collectors.joining(", ", "", stolen));
    }
}
