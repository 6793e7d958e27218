package pgring.metrics;

import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** Records durations for one shard. It takes under 4 KB, and nothing until its first use. */
final class LatencyRecorder {
    /** Longer durations count as an hour in percentiles, and in full in the sum. */
    private static final long HIGHEST_US = 3_600_000_000L;

    private @Nullable Histogram micros;
    private long sumNs;
    private Latency lastCopy = Latency.NONE;

    void record(long durationNs) {
        if (micros == null) {
            micros = new Histogram(HIGHEST_US, 1);
        }
        long ns = Math.max(0, durationNs);
        micros.recordValue(Math.min(ns / 1000, HIGHEST_US));
        sumNs += ns;
    }

    /** Hands out the previous copy while nothing changes, so that idle pools cost a snapshot next to nothing. */
    Latency copy() {
        if (micros != null && micros.getTotalCount() != lastCopy.count()) {
            lastCopy = new Latency(micros.copy(), sumNs);
        }
        return lastCopy;
    }
}
