package pgring.session;

import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.replica.ReadRouter;
import pgring.transport.Link;
import pgring.wire.Frame;

/** What a loan must keep in mind about a request that was routed by what it says. */
final class RoutedRequest {
    private @Nullable UnsafeBuffer copy;
    private int repeatableBytes;
    private int takenBytes;
    private long sentBefore;
    private boolean onReplica;
    private boolean batchEnded;

    void begin(@Nullable ReadRouter router, Link client) {
        onReplica = router != null && router.replica() != null;
        repeatableBytes = router == null ? 0 : router.repeatableBytes();
        sentBefore = client.sentBytes();
        takenBytes = 0;
        batchEnded = false;
    }

    boolean isOnReplica() {
        return onReplica;
    }

    /** A replica gets one batch at a time, since the next may be a write once this one has ended the transaction. */
    boolean holdsBack() {
        return batchEnded;
    }

    void onServerQuiet() {
        batchEnded = false;
    }

    void onTaken(Frame frame) {
        byte type = frame.type();
        batchEnded = onReplica && (type == 'Q' || type == 'S' || type == 'F');
        if (frame.length() > repeatableBytes - takenBytes) {
            repeatableBytes = 0;
            return;
        }
        if (copy == null) {
            copy = new UnsafeBuffer(new byte[Link.HOLD_BYTES]);
        }
        copy.putBytes(takenBytes, frame.buffer(), frame.offset(), frame.length());
        takenBytes += frame.length();
    }

    /** Whether it only reads, and the client has seen nothing of its answer. */
    boolean canBeRepeated(Link client) {
        return repeatableBytes > 0 && client.sentBytes() == sentBefore;
    }

    void putBack(Link client) {
        if (copy != null && takenBytes > 0) {
            client.unread(copy, takenBytes);
        }
    }
}
