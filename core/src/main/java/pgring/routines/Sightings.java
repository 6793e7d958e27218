package pgring.routines;

import java.util.Arrays;

/** A set of hashes that any thread may use. It may forget, when two threads add at once or when it is full. */
public final class Sightings {
    private static final int MAX_SIZE = 4096;
    private static final long[] EMPTY = {};

    private volatile long[] sorted = EMPTY;

    public boolean contains(long hash) {
        return Arrays.binarySearch(sorted, hash) >= 0;
    }

    public boolean isEmpty() {
        return sorted.length == 0;
    }

    public void clear() {
        sorted = EMPTY;
    }

    public void add(long hash) {
        long[] before = sorted;
        before = before.length < MAX_SIZE ? before : EMPTY;
        int index = ~Arrays.binarySearch(before, hash);
        if (index >= 0) {
            long[] after = Arrays.copyOf(before, before.length + 1);
            System.arraycopy(before, index, after, index + 1, before.length - index);
            after[index] = hash;
            sorted = after;
        }
    }
}
