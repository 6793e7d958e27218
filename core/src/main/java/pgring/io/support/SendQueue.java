package pgring.io.support;

import java.nio.ByteBuffer;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One socket's unsent bytes, always a single run, so that a turn needs a single send. The run is either borrowed from the
 * engine's receive memory, until the end of the next flush, or lies in a spill block.
 */
public final class SendQueue {
    private final SpillPool pool;
    private final UnsafeBuffer receiveMemory;
    private SpillPool.@Nullable Block block;
    private int start;
    private int end;

    SendQueue(SpillPool pool, UnsafeBuffer receiveMemory) {
        this.pool = pool;
        this.receiveMemory = receiveMemory;
    }

    public int length() {
        return end - start;
    }

    /** The native address of the first byte. */
    public long address() {
        return memory().addressOffset() + start;
    }

    /** The run as a direct buffer, given a spare view of the receive memory. */
    public ByteBuffer view(ByteBuffer receiveView) {
        return (block == null ? receiveView : block.view).limit(end).position(start);
    }

    boolean isEmpty() {
        return start == end;
    }

    /** Takes a range of the receive memory without copying it, if the result is still one run. */
    boolean borrow(int offset, int length) {
        if (isEmpty()) {
            start = offset;
        } else if (block != null || offset != end) {
            return false;
        }
        end = offset + length;
        return true;
    }

    void copy(DirectBuffer source, int offset, int length) {
        SpillPool.Block target = block;
        if (target == null || target.bytes.capacity() - end < length) {
            source.boundsCheck(offset, length);
            // The slack keeps a long queue that moves slowly from being copied at every append.
            long wanted = (long) length() + length + (target == null ? 0 : length() / 2);
            target = moveToBlock((int) Math.min(wanted, SpillPool.MAX_BLOCK_BYTES));
        }
        target.bytes.putBytes(end, source, offset, length);
        end += length;
    }

    /** Drops what the kernel took, and moves the rest out of the receive memory. */
    void consume(int length) {
        start += length;
        if (isEmpty()) {
            clear();
        } else if (block == null) {
            moveToBlock(length());
        }
    }

    void clear() {
        if (block != null) {
            pool.release(block);
            block = null;
        }
        start = 0;
        end = 0;
    }

    private SpillPool.Block moveToBlock(int capacity) {
        int length = length();
        SpillPool.Block fresh = pool.acquire(capacity);
        fresh.bytes.putBytes(0, memory(), start, length);
        clear();
        block = fresh;
        end = length;
        return fresh;
    }

    private UnsafeBuffer memory() {
        return block == null ? receiveMemory : block.bytes;
    }
}
