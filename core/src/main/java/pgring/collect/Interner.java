package pgring.collect;

import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Makes equal immutable values the same object most of the time, so that comparing them is usually a pointer comparison.
 * It forgets on collision, which bounds its memory and needs no lock; callers still fall back to {@code equals}.
 */
public final class Interner<T> {
    private static final int SLOTS = 2048;

    private final AtomicReferenceArray<@Nullable T> slots = new AtomicReferenceArray<>(SLOTS);

    public T intern(T value) {
        int hash = value.hashCode();
        int slot = (hash ^ (hash >>> 16)) & (SLOTS - 1);
        T known = slots.get(slot);
        if (known != null && known.equals(value)) {
            return known;
        }
        slots.set(slot, value);
        return value;
    }
}
