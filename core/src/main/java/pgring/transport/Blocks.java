package pgring.transport;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.agrona.BitUtil;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.memory.MemoryBudget;
import pgring.memory.MemoryKind;
import pgring.memory.Meter;
import pgring.memory.Pressure;

/** One shard's memory for input that has to wait. Small blocks are recycled. */
final class Blocks {
    private static final int SMALLEST_SHIFT = 8;
    private static final int LARGEST_RECYCLED_SHIFT = 18;
    private static final int LARGEST_ROUNDED_BYTES = 4096;
    private static final int SPARE_BYTES_PER_SIZE = 1 << 20;

    private final List<ArrayDeque<UnsafeBuffer>> spare = new ArrayList<>();
    private final Meter meter;
    private final MemoryBudget budget;
    private long spareBytes;

    Blocks(Meter meter) {
        this.meter = meter;
        budget = meter.budget;
        for (int shift = SMALLEST_SHIFT; shift <= LARGEST_RECYCLED_SHIFT; shift++) {
            spare.add(new ArrayDeque<>());
        }
    }

    /** Whether input that is not needed yet should stay in the kernel. */
    boolean areShort() {
        return budget.usedBytes(MemoryKind.INPUT) >= budget.kindLimitBytes()
                || budget.hasReached(Pressure.LIMITING_READS);
    }

    /**
     * Bytes that have left the kernel cannot be put back, so they are kept beyond the budget while the largest holders are
     * being closed. Returns null only an eighth past it, where the heap is in danger.
     *
     * @param assuredBytes a need of up to so much is met in any case
     */
    @Nullable
    UnsafeBuffer take(int bytes, int assuredBytes) {
        int capacity = capacityFor(bytes);
        if (bytes > assuredBytes && capacity > budget.roomBelow(Pressure.CLOSING_CLIENTS) + budget.limitBytes() / 8) {
            return null;
        }
        meter.add(MemoryKind.INPUT, capacity);
        UnsafeBuffer block = isRecycled(capacity) ? spareOf(capacity).pollLast() : null;
        if (block == null) {
            return new UnsafeBuffer(new byte[capacity]);
        }
        spareBytes -= capacity;
        return block;
    }

    void give(UnsafeBuffer block) {
        int capacity = block.capacity();
        meter.add(MemoryKind.INPUT, -capacity);
        if (isRecycled(capacity) && spareOf(capacity).size() < SPARE_BYTES_PER_SIZE / capacity) {
            spareOf(capacity).addLast(block);
            spareBytes += capacity;
        }
    }

    long spareBytes() {
        return spareBytes;
    }

    /** The largest go first. */
    void keepSpare(long bytes) {
        for (int size = spare.size() - 1; spareBytes > bytes; size--) {
            while (spareBytes > bytes && !spare.get(size).isEmpty()) {
                spareBytes -= spare.get(size).removeLast().capacity();
            }
        }
    }

    /** A power of two, which can be recycled. When memory is short, a size that wastes at most an eighth. */
    private int capacityFor(int bytes) {
        int rounded = Math.max(1 << SMALLEST_SHIFT, BitUtil.findNextPositivePowerOfTwo(bytes));
        return rounded <= LARGEST_ROUNDED_BYTES || isAmple() ? rounded : BitUtil.align(bytes, rounded / 16);
    }

    private boolean isAmple() {
        return budget.usedBytes(MemoryKind.INPUT) < budget.kindLimitBytes() / 4
                && !budget.hasReached(Pressure.DROPPING_CACHES);
    }

    private static boolean isRecycled(int capacity) {
        return capacity <= 1 << LARGEST_RECYCLED_SHIFT && BitUtil.isPowerOfTwo(capacity);
    }

    private ArrayDeque<UnsafeBuffer> spareOf(int capacity) {
        return spare.get(Integer.numberOfTrailingZeros(capacity) - SMALLEST_SHIFT);
    }
}
