package pgring.uring;

import org.jspecify.annotations.Nullable;
import pgring.io.support.Link;
import pgring.io.support.Links;

/** A socket's requests in one ring. Its descriptor and slot are not given up until all of them have completed. */
final class UringLink extends Link {
    final UringSocket socket;
    final int fd;
    private final int generation;

    /** The {@link Op#bit}s of requests whose last completion has not been dispatched. */
    private byte inFlight;

    private byte cancelling;

    /** How many small receives must come in a row before it counts as request and reply traffic again. */
    byte streaming;

    boolean multishot;
    boolean waitsForBuffer;

    /** The peer will send nothing more, though there may be bytes left to read. */
    boolean hungUp;

    /** The outcome of this flush's send. */
    int sendResult;

    UringLink(Links links, UringSocket socket, int generation) {
        super(links, socket);
        if (socket.fd() < 0) {
            throw new IllegalStateException("the socket is closed");
        }
        this.socket = socket;
        this.fd = socket.fd();
        this.generation = generation;
    }

    /** The link that a completion belongs to, unless it has gone. */
    static @Nullable UringLink find(Links links, long userData) {
        return links.find(Op.slotOf(userData)) instanceof UringLink link && link.tag() == Op.tagOf(userData)
                ? link
                : null;
    }

    long tag() {
        return Op.tag(generation, slot());
    }

    /** Returns the request's {@code user_data}. */
    long begin(Op op) {
        inFlight = (byte) (inFlight | op.bit());
        return op.userData(tag());
    }

    void end(Op op) {
        inFlight = (byte) (inFlight & ~op.bit());
        cancelling = (byte) (cancelling & ~op.bit());
    }

    boolean has(Op op) {
        return (inFlight & op.bit()) != 0;
    }

    boolean isQuiet() {
        return inFlight == 0;
    }

    void cancel(Op op, Ring ring) {
        if ((inFlight & ~cancelling & op.bit()) != 0) {
            cancelling = (byte) (cancelling | op.bit());
            ring.cancel(op.userData(tag()), Op.CANCEL.userData(tag()));
        }
    }

    /** A cancel misses a request that the kernel is just retrying, so it must be possible to send another. */
    void onCancelMissed() {
        cancelling = 0;
    }
}
