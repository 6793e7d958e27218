package pgring.pool;

import java.util.concurrent.atomic.AtomicInteger;

/** Counts the users of a shared object, and lets it be retired exactly when there are none. */
final class References {
    private static final int RETIRED = -1;

    private final AtomicInteger count = new AtomicInteger();

    /** Whether only clients that have proved nothing yet have used the pool. See {@link Catalog#retainProvisionally}. */
    volatile boolean provisional;

    /** Returns how many users there are with this one, or 0 if the object is retired; the caller then makes a new one. */
    int retain() {
        for (int seen = count.get(); seen != RETIRED; seen = count.get()) {
            if (count.compareAndSet(seen, seen + 1)) {
                return seen + 1;
            }
        }
        return 0;
    }

    /** Returns whether that was the last user. */
    boolean release() {
        return count.decrementAndGet() == 0;
    }

    boolean tryRetire() {
        return count.compareAndSet(0, RETIRED);
    }

    int count() {
        return Math.max(0, count.get());
    }
}
