package pgring.transport;

import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** The bytes that one connection's owner has not taken yet. It exists only while there are some. */
final class Inbox {
    private static final UnsafeBuffer NO_BLOCK = new UnsafeBuffer(new byte[0]);

    UnsafeBuffer block = NO_BLOCK;
    int start;
    int end;

    int size() {
        return end - start;
    }

    /** Returns false if the process has no memory left for it. */
    boolean append(Blocks blocks, DirectBuffer source, int offset, int length, int assuredBytes) {
        if (block.capacity() - end < length && !makeRoom(blocks, 0, length, assuredBytes)) {
            return false;
        }
        block.putBytes(end, source, offset, length);
        end += length;
        return true;
    }

    void prepend(Blocks blocks, DirectBuffer source, int length) {
        makeRoom(blocks, length, 0, Integer.MAX_VALUE);
        start = 0;
        block.putBytes(0, source, 0, length);
    }

    @SuppressWarnings("ReferenceEquality") // Buffers are equal by content.
    void release(Blocks blocks) {
        if (block != NO_BLOCK) {
            blocks.give(block);
        }
        block = NO_BLOCK;
        start = 0;
        end = 0;
    }

    private boolean makeRoom(Blocks blocks, int before, int after, int assuredBytes) {
        int size = size();
        UnsafeBuffer larger = blocks.take(before + size + after, assuredBytes);
        if (larger == null) {
            return false;
        }
        larger.putBytes(before, block, start, size);
        release(blocks);
        block = larger;
        start = before;
        end = before + size;
        return true;
    }
}
