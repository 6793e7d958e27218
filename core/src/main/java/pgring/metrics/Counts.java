package pgring.metrics;

import java.util.Arrays;

/** Immutable counts, one for each constant of an enum. */
public final class Counts<E extends Enum<E>> {
    private final long[] values;

    /** Copies the values, which are in the order of the constants. */
    Counts(long[] values) {
        this.values = values.clone();
    }

    public long get(E key) {
        return values[index(key)];
    }

    public long total() {
        long total = 0;
        for (long value : values) {
            total += value;
        }
        return total;
    }

    Counts<E> plus(Counts<E> other) {
        Counts<E> sum = new Counts<>(values);
        Arrays.setAll(sum.values, i -> values[i] + other.values[i]);
        return sum;
    }

    Counts<E> since(Counts<E> earlier) {
        Counts<E> difference = new Counts<>(values);
        Arrays.setAll(difference.values, i -> increase(earlier.values[i], values[i]));
        return difference;
    }

    /** A count that fell was reset, so all of it is new. */
    static long increase(long earlier, long now) {
        return now >= earlier ? now - earlier : now;
    }

    @SuppressWarnings("EnumOrdinal") // The ordinal only indexes arrays of this package, and is never stored.
    static int index(Enum<?> key) {
        return key.ordinal();
    }
}
