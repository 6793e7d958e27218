package pgring.auth;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The SCRAM keys derived from one password: one set for clients, and one for each server that has its own salt. Any
 * thread may look; only offloaded work derives, and those that want the same keys at once share one derivation.
 */
final class DerivedKeys {
    static final int CAPACITY = 16;

    private final AtomicReference<List<Entry>> entries = new AtomicReference<>(List.of());

    private static final class Entry {
        final byte[] salt;
        final int iterations;
        final CompletableFuture<ScramKeys> keys = new CompletableFuture<>();

        Entry(byte[] salt, int iterations) {
            this.salt = salt;
            this.iterations = iterations;
        }
    }

    /** The keys if they are ready. Never waits. */
    @Nullable
    ScramKeys peek(byte[] salt, int iterations) {
        Entry entry = find(entries.get(), salt, iterations);
        return entry != null && entry.keys.state() == Future.State.SUCCESS ? entry.keys.resultNow() : null;
    }

    /** Derives the keys or waits for whoever is deriving them, so never on a shard. */
    ScramKeys derive(byte[] password, byte[] salt, int iterations) {
        Entry mine = new Entry(salt, iterations);
        Entry entry = findOrAdd(mine);
        if (entry.equals(mine)) {
            mine.keys.completeAsync(() -> ScramKeys.derive(password, salt, iterations), Runnable::run);
        }
        return entry.keys.join();
    }

    private Entry findOrAdd(Entry fresh) {
        while (true) {
            List<Entry> current = entries.get();
            Entry found = find(current, fresh.salt, fresh.iterations);
            if (found != null) {
                return found;
            }
            List<Entry> next = new ArrayList<>(current.subList(current.size() < CAPACITY ? 0 : 1, current.size()));
            next.add(fresh);
            if (entries.compareAndSet(current, next)) {
                return fresh;
            }
        }
    }

    private static @Nullable Entry find(List<Entry> entries, byte[] salt, int iterations) {
        for (Entry entry : entries) {
            if (entry.iterations == iterations && Arrays.equals(entry.salt, salt)) {
                return entry;
            }
        }
        return null;
    }
}
