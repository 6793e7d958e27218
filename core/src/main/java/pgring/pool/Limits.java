package pgring.pool;

import java.util.concurrent.atomic.AtomicInteger;

/** Exact limits on counters that shards share. */
public final class Limits {
    private Limits() {}

    /** Adds one unless the limit is reached. A limit of 0 is none. */
    public static boolean tryIncrement(AtomicInteger counter, long limit) {
        for (int seen = counter.get(); limit == 0 || seen < limit; seen = counter.get()) {
            if (counter.compareAndSet(seen, seen + 1)) {
                return true;
            }
        }
        return false;
    }
}
