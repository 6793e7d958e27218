package pgring.metrics;

import java.util.Arrays;

/** Numbers in base 128, so that a small one takes one byte. */
final class Varints {
    private Varints() {}

    static final class Writer {
        private byte[] bytes = new byte[32];
        private int length;

        void write(long value) {
            long rest = value;
            do {
                if (length == bytes.length) {
                    bytes = Arrays.copyOf(bytes, 2 * length);
                }
                bytes[length++] = (byte) (rest >>> 7 != 0 ? rest | 0x80 : rest);
                rest >>>= 7;
            } while (rest != 0);
        }

        byte[] toBytes() {
            return Arrays.copyOf(bytes, length);
        }
    }

    static final class Reader {
        private final byte[] bytes;
        private int at;

        Reader(byte[] bytes) {
            this.bytes = bytes;
        }

        boolean hasMore() {
            return at < bytes.length;
        }

        long read() {
            long value = 0;
            for (int shift = 0; ; shift += 7) {
                byte next = bytes[at++];
                value |= (next & 0x7fL) << shift;
                if (next >= 0) {
                    return value;
                }
            }
        }
    }
}
