package pgring.metrics;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Immutable counts, one for each constant of an enum. */
public final class Counts<E extends Enum<E>> {
    private final long[] values;

    /** Takes the values over. They are in the order of the constants. */
    private Counts(long[] values) {
        this.values = values;
    }

    static <E extends Enum<E>> Counts<E> zero(Class<E> type) {
        return new Counts<>(new long[type.getEnumConstants().length]);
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
        return total() == 0 ? other : plus(other.values);
    }

    /** These counts and the new ones, which are then set to zero. */
    Counts<E> drain(long @Nullable [] recent) {
        if (recent == null) {
            return this;
        }
        Counts<E> sum = plus(recent);
        Arrays.fill(recent, 0);
        return sum;
    }

    Counts<E> since(Counts<E> earlier) {
        if (earlier.total() == 0) {
            return this;
        }
        long[] difference = new long[values.length];
        Arrays.setAll(difference, i -> increase(earlier.values[i], values[i]));
        return new Counts<>(difference);
    }

    /** Most counts are zero, and are left out. */
    void writeTo(Varints.Writer out) {
        for (int i = 0; i < values.length; i++) {
            if (values[i] != 0) {
                out.write(values[i]);
                out.write(i);
            }
        }
        out.write(0);
    }

    /** These counts and those that {@link #writeTo} wrote. */
    Counts<E> plus(Varints.Reader in) {
        long[] more = new long[values.length];
        for (long value = in.read(); value != 0; value = in.read()) {
            more[(int) in.read()] = value;
        }
        return plus(more);
    }

    private Counts<E> plus(long[] more) {
        if (Arrays.stream(more).allMatch(value -> value == 0)) {
            return this;
        }
        long[] sum = new long[values.length];
        Arrays.setAll(sum, i -> values[i] + more[i]);
        return new Counts<>(sum);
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
