package pgring.metrics;

/**
 * Divides durations in microseconds into buckets: one for each value below 32, and 16 for each doubling above. So the values
 * in a bucket differ by at most 6.25%.
 */
final class Buckets {
    /** Longer durations count as an hour in percentiles, and in full in the sum. */
    private static final long HIGHEST_US = 3_600_000_000L;

    private static final int BITS = 4;
    private static final int PER_DOUBLING = 1 << BITS;

    static final int COUNT = of(HIGHEST_US) + 1;

    private Buckets() {}

    static int of(long micros) {
        long value = Math.min(micros, HIGHEST_US);
        int shift = Math.max(0, Long.SIZE - Long.numberOfLeadingZeros(value) - BITS - 1);
        return shift * PER_DOUBLING + (int) (value >> shift);
    }

    static long highestUs(int bucket) {
        int shift = Math.max(0, bucket / PER_DOUBLING - 1);
        return ((bucket - (long) shift * PER_DOUBLING + 1) << shift) - 1;
    }
}
