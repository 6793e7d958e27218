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
    static final int UNCOUNTED_BYTES = 4096;

    private static final int SPARE_BYTES_PER_SIZE = 1 << 20;

    private final List<ArrayDeque<UnsafeBuffer>> spare = new ArrayList<>();
    private final BufferBudget budget;

    Blocks(BufferBudget budget) {
        this.budget = budget;
        for (int shift = SMALLEST_SHIFT; shift <= LARGEST_RECYCLED_SHIFT; shift++) {
            spare.add(new ArrayDeque<>());
        }
    }

    boolean isBudgetSpent() {
        return budget.isSpent();
    }

    /** Returns null if there is no memory for this claim. */
    @Nullable
    UnsafeBuffer take(int bytes, BufferBudget.Claim claim) {
        int capacity = capacityFor(bytes);
        if (capacity > UNCOUNTED_BYTES && !budget.take(capacity, claim)) {
            return null;
        }
        UnsafeBuffer block = isRecycled(capacity) ? spareOf(capacity).pollLast() : null;
        return block == null ? new UnsafeBuffer(new byte[capacity]) : block;
    }

    void give(UnsafeBuffer block) {
        int capacity = block.capacity();
        if (capacity > UNCOUNTED_BYTES) {
            budget.give(capacity);
        }
        if (isRecycled(capacity) && spareOf(capacity).size() < SPARE_BYTES_PER_SIZE / capacity) {
            spareOf(capacity).addLast(block);
        }
    }

    /** A power of two, which can be recycled. When memory is short, a size that wastes at most an eighth. */
    private int capacityFor(int bytes) {
        int rounded = Math.max(1 << SMALLEST_SHIFT, BitUtil.findNextPositivePowerOfTwo(bytes));
        return rounded <= UNCOUNTED_BYTES || budget.isAmple() ? rounded : BitUtil.align(bytes, rounded / 16);
    }

    private static boolean isRecycled(int capacity) {
        return capacity <= 1 << LARGEST_RECYCLED_SHIFT && BitUtil.isPowerOfTwo(capacity);
    }

    private ArrayDeque<UnsafeBuffer> spareOf(int capacity) {
        return spare.get(Integer.numberOfTrailingZeros(capacity) - SMALLEST_SHIFT);
    }
}
