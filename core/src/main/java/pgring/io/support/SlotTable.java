package pgring.io.support;

import java.util.Arrays;
import org.agrona.collections.IntArrayList;
import org.jspecify.annotations.Nullable;

/** Names links by small integers. The slot freed last is reused first, which keeps the table dense. */
final class SlotTable {
    private final IntArrayList free = new IntArrayList();
    private @Nullable Link[] links = new Link[64];
    private int limit;

    int add(Link link) {
        int slot = free.isEmpty() ? limit++ : free.popInt();
        if (slot == links.length) {
            links = Arrays.copyOf(links, slot * 2);
        }
        links[slot] = link;
        return slot;
    }

    void remove(int slot) {
        links[slot] = null;
        free.pushInt(slot);
    }

    @Nullable
    Link get(int slot) {
        return slot >= 0 && slot < limit ? links[slot] : null;
    }

    /** One more than the highest slot ever used. */
    int limit() {
        return limit;
    }

    int size() {
        return limit - free.size();
    }
}
