package pgring.metrics;

import java.util.Arrays;

/** Records durations for one shard. It takes 8 bytes for each bucket in use, so it allocates five times at most. */
public final class LatencyRecorder {
    private static final long[] EMPTY = {};
    private static final int COUNT_BITS = 54;
    private static final long COUNT_MASK = (1L << COUNT_BITS) - 1;

    /** In rising order. Each has a bucket in its high bits, and that bucket's count in the rest. */
    private long[] entries = EMPTY;

    private int size;
    private long sumNs;

    public void record(long durationNs) {
        long ns = Math.max(0, durationNs);
        sumNs += ns;
        long key = (long) Buckets.of(ns / 1000) << COUNT_BITS;
        // No entry has a count of zero, so the search misses, and ends where the bucket is or belongs.
        int at = -Arrays.binarySearch(entries, 0, size, key) - 1;
        if (at == size || (entries[at] & ~COUNT_MASK) != key) {
            insert(at, key);
        }
        entries[at]++;
    }

    int footprint() {
        return Long.BYTES * entries.length;
    }

    /** Returns what was recorded since the last call. */
    Latency drain() {
        Latency recorded = copy();
        size = 0;
        sumNs = 0;
        return recorded;
    }

    public Latency copy() {
        Latency.Builder builder = new Latency.Builder();
        for (int i = 0; i < size; i++) {
            builder.add((int) (entries[i] >>> COUNT_BITS), entries[i] & COUNT_MASK);
        }
        return builder.build(sumNs);
    }

    private void insert(int at, long key) {
        if (size == entries.length) {
            entries = Arrays.copyOf(entries, Math.clamp(4L * size, 4, Buckets.COUNT));
        }
        System.arraycopy(entries, at, entries, at + 1, size - at);
        entries[at] = key;
        size++;
    }
}
