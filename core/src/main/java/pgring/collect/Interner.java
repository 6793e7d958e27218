package pgring.collect;

import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Makes equal immutable values the same object, for as long as anybody uses one. Any thread may use it, and it takes no
 * lock. Values that are chosen to collide are not all remembered, so callers still fall back to {@code equals}.
 */
public final class Interner<T> {
    private static final int SLOTS = 4096;
    private static final int MAX_PER_SLOT = 32;

    private record Entry<T>(
            WeakReference<T> value, @Nullable Entry<T> next) {}

    private final AtomicReferenceArray<@Nullable Entry<T>> slots = new AtomicReferenceArray<>(SLOTS);

    public T intern(T value) {
        int hash = value.hashCode();
        int slot = (hash ^ (hash >>> 16)) & (SLOTS - 1);
        while (true) {
            Entry<T> first = slots.get(slot);
            for (Entry<T> entry = first; entry != null; entry = entry.next) {
                T known = entry.value.get();
                if (known != null && known.equals(value)) {
                    return known;
                }
            }
            Entry<T> added = new Entry<>(new WeakReference<>(value), inUse(first, MAX_PER_SLOT - 1));
            if (slots.compareAndSet(slot, first, added)) {
                return value;
            }
        }
    }

    /** A copy of the list with at most so many entries, and none whose value has been collected. */
    private @Nullable Entry<T> inUse(@Nullable Entry<T> list, int most) {
        if (list == null || most == 0) {
            return null;
        }
        return list.value.refersTo(null) ? inUse(list.next, most) : new Entry<>(list.value, inUse(list.next, most - 1));
    }
}
