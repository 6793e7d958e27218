package pgring.metrics;

import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** An immutable distribution of durations. Counts and sums are exact; percentiles are at most 6.25% high. */
public final class Latency {
    public static final Latency NONE = new Latency(null, 0);

    private final @Nullable Histogram micros;
    private final long sumNs;

    /** Takes the histogram over: nobody may write to it afterwards. */
    Latency(@Nullable Histogram micros, long sumNs) {
        this.micros = micros;
        this.sumNs = sumNs;
    }

    public long count() {
        return micros == null ? 0 : micros.getTotalCount();
    }

    public long sumUs() {
        return sumNs / 1000;
    }

    public long meanUs() {
        return count() == 0 ? 0 : sumUs() / count();
    }

    /** The percentile runs from 0 to 100. An empty distribution gives 0. */
    public long percentileUs(double percentile) {
        return micros == null ? 0 : micros.getValueAtPercentile(percentile);
    }

    public long countUpToUs(long boundUs) {
        return micros == null ? 0 : micros.getCountBetweenValues(0, boundUs);
    }

    public Latency plus(Latency other) {
        if (micros == null || other.micros == null) {
            return micros == null ? other : this;
        }
        Histogram sum = micros.copy();
        sum.add(other.micros);
        return new Latency(sum, sumNs + other.sumNs);
    }

    /** What was recorded after the earlier copy. If the pool was freed and made anew in between, that is everything. */
    public Latency since(Latency earlier) {
        if (micros == null || earlier.micros == null || earlier.sumNs > sumNs) {
            return this;
        }
        if (earlier.sumNs == sumNs && earlier.count() == count()) {
            return NONE;
        }
        Histogram difference = micros.copy();
        try {
            difference.subtract(earlier.micros);
        } catch (IllegalArgumentException notAnAncestor) {
            return this;
        }
        return new Latency(difference, sumNs - earlier.sumNs);
    }
}
