package pgring.tls;

import java.nio.ByteBuffer;
import java.util.Arrays;
import javax.net.ssl.SSLException;
import org.agrona.DirectBuffer;

/** Ciphertext that has arrived during a handshake and waits for its turn. Owned by the shard. */
final class Backlog {
    static final int LIMIT = 128 * 1024;

    private static final byte[] EMPTY = {};
    private static final int HEADER_LENGTH = 5;
    private static final int MAX_RECORD_BODY = 16_384 + 2_048;
    private static final int FIRST_RECORD_TYPE = 20;
    private static final int LAST_RECORD_TYPE = 23;

    private byte[] bytes = EMPTY;
    private int length;

    /** Returns false, and takes nothing, if the limit would be passed. */
    boolean append(DirectBuffer source, int offset, int count) {
        if (count > LIMIT - length) {
            return false;
        }
        if (length + count > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.min(LIMIT, Math.max(length + count, 2 * bytes.length)));
        }
        source.getBytes(offset, bytes, length, count);
        length += count;
        return true;
    }

    /** Puts back what a handshake step left unread, before whatever has arrived since. */
    void putBack(ByteBuffer unread) {
        if (unread.hasRemaining()) {
            bytes = ByteBuffer.allocate(unread.remaining() + length)
                    .put(unread)
                    .put(bytes, 0, length)
                    .array();
            length = bytes.length;
        }
    }

    /** Waiting for whole records keeps a peer that trickles bytes, or speaks something else, off the worker threads. */
    byte[] takeWholeRecords() throws SSLException {
        int end = 0;
        while (length - end >= HEADER_LENGTH) {
            int body = ((bytes[end + 3] & 0xff) << 8) | (bytes[end + 4] & 0xff);
            if (bytes[end] < FIRST_RECORD_TYPE || bytes[end] > LAST_RECORD_TYPE || body > MAX_RECORD_BODY) {
                if (end > 0) {
                    break;
                }
                throw new SSLException("the peer sent something that is not a TLS record");
            }
            if (length - end < HEADER_LENGTH + body) {
                break;
            }
            end += HEADER_LENGTH + body;
        }
        return take(end);
    }

    byte[] takeAll() {
        return take(length);
    }

    private byte[] take(int count) {
        if (count == 0) {
            return EMPTY;
        }
        byte[] taken = count == bytes.length ? bytes : Arrays.copyOf(bytes, count);
        bytes = count == length ? EMPTY : Arrays.copyOfRange(bytes, count, length);
        length -= count;
        return taken;
    }
}
