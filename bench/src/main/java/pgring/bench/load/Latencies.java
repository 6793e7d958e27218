package pgring.bench.load;

import java.io.IOException;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.SynchronizedHistogram;

/** A distribution of latencies that any thread may add to. */
public final class Latencies {
    private final Histogram micros = new SynchronizedHistogram(3);

    void recordMicros(long latency) {
        micros.recordValue(Math.max(0, latency));
    }

    public long count() {
        return micros.getTotalCount();
    }

    public double percentileMs(double percentile) throws IOException {
        if (count() == 0) {
            throw new IOException("no transaction finished, so there is no latency to report");
        }
        return micros.getValueAtPercentile(percentile) / 1e3;
    }
}
