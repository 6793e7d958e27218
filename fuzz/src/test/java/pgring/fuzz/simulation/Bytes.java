package pgring.fuzz.simulation;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** A queue of bytes. */
final class Bytes {
    private byte[] array = new byte[64];
    private int start;
    private int end;

    int size() {
        return end - start;
    }

    void add(byte[] more) {
        if (array.length - end < more.length) {
            array = Arrays.copyOfRange(array, start, start + 2 * (size() + more.length));
            end -= start;
            start = 0;
        }
        System.arraycopy(more, 0, array, end, more.length);
        end += more.length;
    }

    int intAt(int offset) {
        return ByteBuffer.wrap(array).getInt(start + offset);
    }

    byte[] take(int length) {
        start += length;
        return Arrays.copyOfRange(array, start - length, start);
    }
}
