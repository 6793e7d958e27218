package pgring.bench.report;

import java.util.List;
import java.util.Optional;

/** The median of some rounds, and how far they spread. */
public record Range(double min, double median, double max) {

    public static Range of(List<Double> values) {
        double[] sorted =
                values.stream().mapToDouble(Double::doubleValue).sorted().toArray();
        int count = sorted.length;
        return new Range(sorted[0], (sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[count - 1]);
    }

    public boolean overlaps(Range other) {
        return min <= other.max && other.min <= max;
    }

    /** The ratio of the medians, between the two most extreme pairings of rounds. Empty if the divisor can be zero. */
    public Optional<Range> over(Range divisor) {
        return divisor.min > 0
                ? Optional.of(new Range(min / divisor.max, median / divisor.median, max / divisor.min))
                : Optional.empty();
    }

    /** The difference of the medians, between the two most extreme pairings of rounds. */
    public Range minus(Range other) {
        return new Range(min - other.max, median - other.median, max - other.min);
    }

    String format() {
        return min == max
                ? Numbers.format(median)
                : "%s [%s to %s]".formatted(Numbers.format(median), Numbers.format(min), Numbers.format(max));
    }
}
