package pgring.transport;

import org.agrona.DirectBuffer;

/** Follows where the TLS records of one stream end, to tell whether the library is keeping the start of one. */
final class RecordTracker {
    private static final int HEADER_BYTES = 5;
    private static final int LENGTH_OFFSET = 3;

    private int headerSeen;
    private int bodyLeft;

    void onReceived(DirectBuffer buffer, int offset, int length) {
        for (int at = offset, end = offset + length; at < end; ) {
            if (headerSeen < HEADER_BYTES) {
                bodyLeft = headerSeen < LENGTH_OFFSET ? 0 : (bodyLeft << 8) | (buffer.getByte(at) & 0xff);
                headerSeen++;
                at++;
            } else {
                int skipped = Math.min(bodyLeft, end - at);
                bodyLeft -= skipped;
                at += skipped;
            }
            if (headerSeen == HEADER_BYTES && bodyLeft == 0) {
                headerSeen = 0;
            }
        }
    }

    boolean isWithinRecord() {
        return headerSeen > 0;
    }
}
