package pgring.bench.report;

import java.util.List;

/**
 * One metric of one target at one point of an experiment, with its value in each round. It describes itself, so that
 * a stored report outlives changes to {@link Metric}.
 */
public record Series(
        String point,
        String target,
        String metric,
        String label,
        String unit,
        Better better,
        boolean headline,
        List<Double> rounds) {
    /** Fewer give no range worth the name. */
    public static final int LEAST_ROUNDS = 3;

    public Series {
        if (rounds.isEmpty()) {
            throw new IllegalArgumentException("the series " + metric + " of " + target + " has no rounds");
        }
    }

    public Range range() {
        return Range.of(rounds);
    }

    String title() {
        return unit.isEmpty() ? label : label + " (" + unit + ")";
    }
}
