package pgring.tls;

import java.nio.ByteBuffer;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** One native buffer, seen in the three ways that its users need. It is filled up to the position of {@link #bytes}. */
final class Chunk {
    /** The most that a channel is given in one call: three full records. */
    static final int MAX_INPUT = 48 * 1024;
    /** Holds the outcome of such a call plus a record begun earlier, and still has the room that an engine asks for. */
    private static final int CAPACITY = 96 * 1024;

    final ByteBuffer bytes = ByteBuffer.allocateDirect(CAPACITY);
    final UnsafeBuffer view = new UnsafeBuffer(bytes);

    int length() {
        return bytes.position();
    }

    int room() {
        return bytes.remaining();
    }

    long endAddress() {
        return view.addressOffset() + length();
    }

    void advance(int count) {
        bytes.position(length() + count);
    }

    void append(DirectBuffer source, int offset, int length) {
        view.putBytes(length(), source, offset, length);
        advance(length);
    }
}
