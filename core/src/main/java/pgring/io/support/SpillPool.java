package pgring.io.support;

import static java.util.Objects.requireNonNull;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.agrona.BitUtil;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** One engine's native memory for unsent bytes, in power-of-two blocks. What stays unused goes back to the system. */
final class SpillPool {
    static final int MAX_BLOCK_BYTES = 1 << 30;

    private static final int MIN_BLOCK_BYTES = 1024;
    private static final long RESERVE_BYTES = 1L << 20;
    private static final long MAX_IDLE_BYTES = 32L << 20;
    private static final long TRIM_INTERVAL_NS = 1_000_000_000L;

    /** Contiguous, so that one plain send covers it. */
    static final class Block {
        final UnsafeBuffer bytes;
        final ByteBuffer view;
        private final Arena arena = Arena.ofConfined();
        private @Nullable Block next;

        private Block(int capacity) {
            MemorySegment memory = arena.allocate(capacity);
            bytes = new UnsafeBuffer(memory.address(), capacity);
            view = memory.asByteBuffer();
        }
    }

    // Indexed by the logarithm of the size.
    private final @Nullable Block[] idle = new Block[Integer.SIZE];
    private final int[] idleCount = new int[Integer.SIZE];
    private final int[] fewestIdleSinceTrim = new int[Integer.SIZE];

    private long idleBytes;
    private long usedBytes;
    private long lastTrimNs = System.nanoTime();

    Block acquire(int atLeast) {
        int capacity = BitUtil.findNextPositivePowerOfTwo(Math.max(atLeast, MIN_BLOCK_BYTES));
        int size = Integer.numberOfTrailingZeros(capacity);
        Block block = idle[size] == null ? new Block(capacity) : pop(size);
        usedBytes += capacity;
        return block;
    }

    void release(Block block) {
        int capacity = block.bytes.capacity();
        usedBytes -= capacity;
        if (idleBytes + capacity > MAX_IDLE_BYTES) {
            block.arena.close();
            return;
        }
        int size = Integer.numberOfTrailingZeros(capacity);
        block.next = idle[size];
        idle[size] = block;
        idleCount[size]++;
        idleBytes += capacity;
    }

    /** Frees the blocks that a whole interval did not need. Returns how long the next call can wait. */
    long trim() {
        if (idleBytes <= RESERVE_BYTES) {
            return Long.MAX_VALUE;
        }
        long nowNs = System.nanoTime();
        if (nowNs - lastTrimNs >= TRIM_INTERVAL_NS) {
            lastTrimNs = nowNs;
            for (int size = idle.length - 1; size >= 0; size--) {
                while (fewestIdleSinceTrim[size] > 0 && idleBytes > RESERVE_BYTES) {
                    fewestIdleSinceTrim[size]--;
                    pop(size).arena.close();
                }
                fewestIdleSinceTrim[size] = idleCount[size];
            }
        }
        return TRIM_INTERVAL_NS - (nowNs - lastTrimNs);
    }

    long usedBytes() {
        return usedBytes;
    }

    long idleBytes() {
        return idleBytes;
    }

    /** The largest go first. */
    void keepIdle(long bytes) {
        for (int size = idle.length - 1; idleBytes > bytes; size--) {
            while (idleBytes > bytes && idle[size] != null) {
                pop(size).arena.close();
            }
        }
    }

    void freeIdle() {
        keepIdle(0);
    }

    private Block pop(int size) {
        Block block = requireNonNull(idle[size]);
        idle[size] = block.next;
        block.next = null;
        fewestIdleSinceTrim[size] = Math.min(fewestIdleSinceTrim[size], --idleCount[size]);
        idleBytes -= block.bytes.capacity();
        return block;
    }
}
