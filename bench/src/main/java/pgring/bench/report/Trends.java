package pgring.bench.report;

import java.util.Collections;
import java.util.List;
import java.util.Set;

/** Judges how figures develop over sizes or over time. */
public final class Trends {
    /** A warm-up run has improved only if it beats the best before it by this factor. */
    private static final double IMPROVEMENT = 1.03;

    private Trends() {}

    /** The least-squares exponent k of {@code cost = c * size^k}: 1 is linear growth and 2 quadratic. */
    public static double growthExponent(List<Integer> sizes, List<Double> costs) {
        if (sizes.size() != costs.size() || Set.copyOf(sizes).size() < 2) {
            throw new IllegalArgumentException("a fit needs a cost for each of two or more sizes");
        }
        double meanLogSize = sizes.stream().mapToDouble(Math::log).average().orElseThrow();
        double covariance = 0;
        double variance = 0;
        for (int i = 0; i < sizes.size(); i++) {
            double offset = Math.log(sizes.get(i)) - meanLogSize;
            covariance += offset * Math.log(costs.get(i));
            variance += offset * offset;
        }
        return covariance / variance;
    }

    /** Whether none of the last {@code patience} scores clearly beats the best before them. Higher is better. */
    public static boolean isFlat(List<Double> scores, int patience) {
        int split = scores.size() - patience;
        return split > 0
                && Collections.max(scores.subList(split, scores.size()))
                        <= Collections.max(scores.subList(0, split)) * IMPROVEMENT;
    }
}
