package pgring.routines;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;
import pgring.wire.Parameters;

/**
 * The startup values that one database's clients have wanted to reset when it was too late to change their server. So a refused
 * statement works when it is run again, also on a new connection. They do not expire, or an application that keeps sending it
 * would be refused time and again. Any thread may use it.
 */
final class LateResets {
    private static final int MAX_KEPT = 16;

    /** The latest first. */
    private final AtomicReference<List<Parameters>> kept = new AtomicReference<>(List.of());

    void add(Parameters values) {
        kept.updateAndGet(old -> Stream.concat(Stream.of(values), old.stream())
                .distinct()
                .limit(MAX_KEPT)
                .toList());
    }

    void forEach(Consumer<Parameters> action) {
        List<Parameters> all = requireNonNull(kept.get());
        for (int i = 0; i < all.size(); i++) {
            action.accept(all.get(i));
        }
    }
}
