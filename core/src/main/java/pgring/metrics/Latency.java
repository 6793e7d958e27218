package pgring.metrics;

/**
 * An immutable distribution of durations. Counts and sums are exact; percentiles are at most 6.25% high. Every pool keeps
 * three for life, so only the {@link Buckets} in use are stored, in two or three bytes each as a rule.
 */
public final class Latency {
    public static final Latency NONE = new Latency(new byte[0], 0, 0);

    /** For each bucket in use, in order: its distance from the one before, and its count. Both are {@link Varints}. */
    private final byte[] packed;

    private final long count;
    private final long sumNs;

    private Latency(byte[] packed, long count, long sumNs) {
        this.packed = packed;
        this.count = count;
        this.sumNs = sumNs;
    }

    public long count() {
        return count;
    }

    int footprint() {
        return count == 0 ? 0 : 48 + packed.length;
    }

    public long sumUs() {
        return sumNs / 1000;
    }

    public long meanUs() {
        return count == 0 ? 0 : sumUs() / count;
    }

    /** The percentile runs from 0 to 100. An empty distribution gives 0. */
    public long percentileUs(double percentile) {
        long rank = Math.max(1, (long) Math.ceil(Math.min(percentile, 100) * count / 100));
        long seen = 0;
        for (Reader reader = new Reader(packed); reader.hasBucket(); reader.advance()) {
            seen += reader.count;
            if (seen >= rank) {
                return Buckets.highestUs(reader.bucket);
            }
        }
        return 0;
    }

    /** It includes all of the bucket that the bound falls in. */
    public long countUpToUs(long boundUs) {
        int last = Buckets.of(boundUs);
        long seen = 0;
        for (Reader reader = new Reader(packed); reader.bucket <= last; reader.advance()) {
            seen += reader.count;
        }
        return seen;
    }

    public Latency plus(Latency other) {
        if (count == 0 || other.count == 0) {
            return count == 0 ? other : this;
        }
        return combine(other, 1).build(sumNs + other.sumNs);
    }

    /** What was recorded after the earlier copy. If the pool was freed and made anew in between, that is everything. */
    public Latency since(Latency earlier) {
        if (earlier.count == 0 || earlier.sumNs > sumNs) {
            return this;
        }
        if (earlier.sumNs == sumNs && earlier.count == count) {
            return NONE;
        }
        Builder difference = combine(earlier, -1);
        return difference.sawNegative ? this : difference.build(sumNs - earlier.sumNs);
    }

    void writeTo(Varints.Writer out) {
        for (Reader reader = new Reader(packed); reader.hasBucket(); reader.advance()) {
            out.write(reader.count);
            out.write(reader.bucket);
        }
        out.write(0);
        out.write(sumNs);
    }

    static Latency readFrom(Varints.Reader in) {
        Builder builder = new Builder();
        for (long count = in.read(); count != 0; count = in.read()) {
            builder.add((int) in.read(), count);
        }
        return builder.build(in.read());
    }

    private Builder combine(Latency other, int sign) {
        Builder result = new Builder();
        Reader mine = new Reader(packed);
        Reader theirs = new Reader(other.packed);
        while (mine.hasBucket() || theirs.hasBucket()) {
            int bucket = Math.min(mine.bucket, theirs.bucket);
            result.add(bucket, mine.take(bucket) + sign * theirs.take(bucket));
        }
        return result;
    }

    /** Takes buckets in rising order. */
    static final class Builder {
        private final Varints.Writer out = new Varints.Writer();
        private int lastBucket;
        private long total;
        private boolean sawNegative;

        void add(int bucket, long count) {
            sawNegative |= count < 0;
            if (count > 0) {
                out.write(bucket - lastBucket);
                out.write(count);
                lastBucket = bucket;
                total += count;
            }
        }

        Latency build(long sumNs) {
            return total == 0 ? NONE : new Latency(out.toBytes(), total, sumNs);
        }
    }

    /** Stands on one bucket in use, or past the last. */
    private static final class Reader {
        private final Varints.Reader in;
        private int bucket;
        private long count;

        Reader(byte[] bytes) {
            in = new Varints.Reader(bytes);
            advance();
        }

        boolean hasBucket() {
            return bucket < Buckets.COUNT;
        }

        void advance() {
            if (!in.hasMore()) {
                bucket = Buckets.COUNT;
            } else {
                bucket += (int) in.read();
                count = in.read();
            }
        }

        /** The count of that bucket, which must not lie beyond the current one. */
        long take(int wanted) {
            if (bucket != wanted) {
                return 0;
            }
            long taken = count;
            advance();
            return taken;
        }
    }
}
