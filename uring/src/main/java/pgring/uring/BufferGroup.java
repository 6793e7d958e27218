package pgring.uring;

import java.lang.invoke.VarHandle;
import java.util.ArrayDeque;
import org.agrona.concurrent.UnsafeBuffer;
import pgring.uring.generated.io_uring_buf;

/**
 * A provided-buffer ring, and the sockets that wait to receive into it. Buffers go back in the order in which they were
 * used, so consecutive receives are usually adjacent and leave in one send.
 */
final class BufferGroup {
    private static final int ENTRY_BYTES = (int) io_uring_buf.sizeof();
    private static final int ADDRESS = (int) io_uring_buf.addr$offset();
    private static final int LENGTH = (int) io_uring_buf.len$offset();
    private static final int ID = (int) io_uring_buf.bid$offset();

    /** The ring's tail overlays the first entry's reserved field. */
    private static final int TAIL = (int) io_uring_buf.resv$offset();

    final Op op;
    final int count;
    final int bufferBytes;
    final ArrayDeque<UringLink> waiting = new ArrayDeque<>();

    private final UnsafeBuffer entries;
    private final long memoryAddress;
    private final int firstOffset;
    private int tail;
    private int publishedTail;
    private int taken;

    /** Uses {@code count} buffers of the memory from the given offset, and {@link #ringBytes} of page-aligned entries. */
    BufferGroup(Op op, int count, int bufferBytes, UnsafeBuffer memory, int firstOffset, UnsafeBuffer entries) {
        this.op = op;
        this.count = count;
        this.bufferBytes = bufferBytes;
        this.entries = entries;
        this.memoryAddress = memory.addressOffset();
        this.firstOffset = firstOffset;
        for (int buffer = 0; buffer < count; buffer++) {
            onTaken();
            giveBack(buffer);
        }
        publish();
    }

    static int ringBytes(int count) {
        return count * ENTRY_BYTES;
    }

    int id() {
        return op.bit();
    }

    int free() {
        return publishedTail - taken + count;
    }

    void onTaken() {
        taken++;
    }

    /** Returns the buffer's offset in the memory. The kernel does not get it before {@link #publish}. */
    int giveBack(int buffer) {
        int offset = firstOffset + buffer * bufferBytes;
        int at = (tail++ & (count - 1)) * ENTRY_BYTES;
        entries.putLong(at + ADDRESS, memoryAddress + offset);
        entries.putInt(at + LENGTH, bufferBytes);
        entries.putShort(at + ID, (short) buffer);
        return offset;
    }

    void publish() {
        if (publishedTail != tail) {
            publishedTail = tail;
            VarHandle.releaseFence();
            entries.putShort(TAIL, (short) tail);
        }
    }
}
