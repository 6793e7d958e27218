package pgring.admin.http;

import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A value that is fetched at most once in a given time, however many callers want it. */
final class Recent<T> {
    private final Supplier<T> source;
    private final long maxAgeNs;
    private @Nullable T value;
    private long fetchedNs;

    Recent(Duration maxAge, Supplier<T> source) {
        this.source = source;
        this.maxAgeNs = maxAge.toNanos();
    }

    synchronized T get() {
        T current = value;
        if (current == null || System.nanoTime() - fetchedNs > maxAgeNs) {
            current = source.get();
            value = current;
            fetchedNs = System.nanoTime();
        }
        return current;
    }

    synchronized void forget() {
        value = null;
    }
}
