package pgring.transport;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.agrona.BitUtil;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** One shard's memory for input that has to wait. Small blocks are recycled; larger ones count against a budget. */
final class Blocks {
    private static final int SMALLEST_SHIFT = 8;
    private static final int LARGEST_RECYCLED_SHIFT = 18;

    /** Every connection may hold this much, whatever the others do. */
    private static final int UNCOUNTED_BYTES = 4096;

    private static final int SPARE_BYTES_PER_SIZE = 1 << 20;

    private final List<ArrayDeque<UnsafeBuffer>> spare = new ArrayList<>();
    private final BufferBudget budget;

    Blocks(BufferBudget budget) {
        this.budget = budget;
        for (int shift = SMALLEST_SHIFT; shift <= LARGEST_RECYCLED_SHIFT; shift++) {
            spare.add(new ArrayDeque<>());
        }
    }

    /** Returns null if the budget is spent. */
    @Nullable
    UnsafeBuffer take(int bytes, boolean mustHave) {
        int capacity = Math.max(1 << SMALLEST_SHIFT, BitUtil.findNextPositivePowerOfTwo(bytes));
        if (capacity > UNCOUNTED_BYTES && !budget.take(capacity, mustHave)) {
            return null;
        }
        UnsafeBuffer block =
                capacity <= 1 << LARGEST_RECYCLED_SHIFT ? spareOf(capacity).pollLast() : null;
        return block == null ? new UnsafeBuffer(new byte[capacity]) : block;
    }

    void give(UnsafeBuffer block) {
        int capacity = block.capacity();
        if (capacity > UNCOUNTED_BYTES) {
            budget.give(capacity);
        }
        if (capacity <= 1 << LARGEST_RECYCLED_SHIFT && spareOf(capacity).size() < SPARE_BYTES_PER_SIZE / capacity) {
            spareOf(capacity).addLast(block);
        }
    }

    private ArrayDeque<UnsafeBuffer> spareOf(int capacity) {
        return spare.get(Integer.numberOfTrailingZeros(capacity) - SMALLEST_SHIFT);
    }
}
