package pgring.admin.http;

import java.time.Duration;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A value that is fetched at most once in a given time, however many callers want it, and dropped once none does. */
final class Recent<T> {
    private static final Duration KEPT = Duration.ofSeconds(5);

    private final Function<@Nullable T, T> successor;
    private final long maxAgeNs;
    private @Nullable T value;
    private long fetchedNs;
    private boolean outdated;

    Recent(Duration maxAge, Supplier<T> source) {
        this(maxAge, _ -> source.get());
    }

    /** The function is given the previous value, if that is still kept. */
    Recent(Duration maxAge, Function<@Nullable T, T> successor) {
        this.successor = successor;
        this.maxAgeNs = maxAge.toNanos();
    }

    synchronized T get() {
        T current = value;
        if (current == null || outdated || System.nanoTime() - fetchedNs > maxAgeNs) {
            boolean first = current == null;
            current = successor.apply(current);
            value = current;
            outdated = false;
            fetchedNs = System.nanoTime();
            if (first) {
                Thread.ofVirtual().name("pgring-http-cache").start(this::dropWhenUnused);
            }
        }
        return current;
    }

    synchronized void forget() {
        outdated = true;
    }

    private synchronized void dropWhenUnused() {
        try {
            while (System.nanoTime() - fetchedNs < KEPT.toNanos()) {
                wait(KEPT.toMillis() / 5);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        value = null;
    }
}
