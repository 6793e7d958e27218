package pgring.routines;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;
import pgring.wire.Parameters;

/**
 * The startup values that one database's clients have lately wanted to reset when it was too late to change their server. So a
 * refused statement works when it is run again, also on a new connection. Any thread may use it.
 */
final class LateResets {
    private static final long KEPT_NS = 3_600_000_000_000L;
    private static final int MAX_KEPT = 16;

    private record Entry(Parameters values, long atNs) {}

    private final AtomicReference<List<Entry>> entries = new AtomicReference<>(List.of());

    void add(Parameters values, long nowNs) {
        entries.updateAndGet(old -> Stream.concat(
                        Stream.of(new Entry(values, nowNs)), old.stream().filter(entry -> !entry.values.equals(values)))
                .limit(MAX_KEPT)
                .toList());
    }

    void forEach(long nowNs, Consumer<Parameters> action) {
        List<Entry> all = requireNonNull(entries.get());
        for (int i = 0; i < all.size() && nowNs - all.get(i).atNs < KEPT_NS; i++) {
            action.accept(all.get(i).values);
        }
    }
}
