package pgring.uring;

import java.io.IOException;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.io.support.Links;
import pgring.uring.generated.Linux;

/**
 * One ring's receives and their buffers.
 *
 * <p>Request and reply traffic uses a multishot receive into small buffers, which needs no request per message but knows
 * no backpressure. A socket that fills a buffer, or gets bytes while paused, changes to one receive at a time into large
 * buffers, and changes back after a run of small messages. While reads are limited, every socket gets one small buffer at
 * a time.
 */
final class Receiver {
    /** Not a power of two, so that the buffers' first bytes spread over the cache. */
    private static final int SMALL_BYTES = 4096 + 64;

    private static final int SMALL_COUNT = 512;
    private static final int LARGE_BYTES = 128 * 1024;
    private static final int LARGE_COUNT = 32;
    private static final byte CALM_RECEIVES = 16;

    static final int BUFFERS = SMALL_COUNT + LARGE_COUNT;
    static final int MEMORY_BYTES = SMALL_COUNT * SMALL_BYTES + LARGE_COUNT * LARGE_BYTES;

    /** A page for each group's ring, whatever the page size. */
    private static final int RING_BYTES = 64 * 1024;

    static final int RINGS_BYTES = 2 * RING_BYTES;

    private final Ring ring;
    private final Links links;
    private final Features features;
    private final BufferGroup small;
    private final BufferGroup large;
    private long shortages;

    Receiver(Ring ring, Links links, Features features, UnsafeBuffer memory, UnsafeBuffer rings) throws IOException {
        this.ring = ring;
        this.links = links;
        this.features = features;
        UnsafeBuffer largeRing = new UnsafeBuffer(rings, RING_BYTES, RING_BYTES);
        small = new BufferGroup(Op.RECEIVE_SMALL, SMALL_COUNT, SMALL_BYTES, memory, LARGE_COUNT * LARGE_BYTES, rings);
        large = new BufferGroup(Op.RECEIVE_LARGE, LARGE_COUNT, LARGE_BYTES, memory, 0, largeRing);
        ring.registerBuffers(rings.addressOffset(), small.count, small.id());
        ring.registerBuffers(largeRing.addressOffset(), large.count, large.id());
    }

    void watch(UringLink link) {
        if (link.has(Op.RECEIVE_SMALL)) {
            if (link.multishot && !suitsMultishot(link)) {
                link.cancel(Op.RECEIVE_SMALL, ring);
            }
        } else if (link.has(Op.RECEIVE_LARGE)) {
            if (links.areReadsLimited()) {
                link.cancel(Op.RECEIVE_LARGE, ring);
            }
        } else if (!link.waitsForBuffer && link.wantsInput()) {
            link.waitsForBuffer = true;
            (link.streaming > 0 ? large : small).waiting.addLast(link);
        }
    }

    /** Arms no more receives than there are free buffers, oldest first. Returns whether that was all of them. */
    boolean armWaiting() {
        while (links.areReadsLimited() && !large.waiting.isEmpty()) {
            small.waiting.addLast(large.waiting.removeFirst());
        }
        arm(small);
        arm(large);
        return small.waiting.isEmpty() && large.waiting.isEmpty();
    }

    void onFetched(Op op, int flags) {
        if ((flags & Linux.IORING_CQE_F_BUFFER()) != 0) {
            group(op).onTaken();
        }
    }

    void dispatch(Op op, @Nullable UringLink link, int result, int flags) {
        int offset = 0;
        if ((flags & Linux.IORING_CQE_F_BUFFER()) != 0) {
            offset = group(op).giveBack(flags >>> Linux.IORING_CQE_BUFFER_SHIFT());
        }
        if (link == null) {
            return;
        }
        if (!Ring.hasMore(flags)) {
            link.end(op);
            links.touch(link);
        }
        if (result > 0) {
            classify(link, result);
            links.onReceived(link, offset, result);
        } else if (result == -Linux.ENOBUFS()) {
            shortages++;
        } else if (result != -Linux.ECANCELED() && result != -Linux.EAGAIN() && result != -Linux.EINTR()) {
            links.onEnded(link, result == 0 ? null : Libc.errorText(-result));
        }
    }

    /** Gives the kernel the buffers that were delivered. No send may refer to them any more. */
    void recycle() {
        small.publish();
        large.publish();
    }

    int buffersInUse() {
        return BUFFERS - small.free() - large.free();
    }

    long shortages() {
        return shortages;
    }

    private void arm(BufferGroup group) {
        for (int free = group.free(); free > 0 && !group.waiting.isEmpty(); ) {
            UringLink link = group.waiting.removeFirst();
            link.waitsForBuffer = false;
            if (link.wantsInput()) {
                free--;
                link.multishot = group.op == Op.RECEIVE_SMALL && suitsMultishot(link);
                ring.receive(link.fd, group, link.multishot, link.begin(group.op));
                if (link.multishot && features.needsHangUpPolls() && !link.has(Op.HANG_UP)) {
                    ring.poll(link.fd, Linux.POLLRDHUP(), false, link.begin(Op.HANG_UP));
                }
            }
        }
    }

    private void classify(UringLink link, int length) {
        if (length >= SMALL_BYTES || !link.wantsInput()) {
            link.streaming = CALM_RECEIVES;
            links.touch(link);
        } else if (link.streaming > 0) {
            link.streaming--;
        }
    }

    private boolean suitsMultishot(UringLink link) {
        return features.multishotReceive() && link.streaming == 0 && !link.hungUp && !links.areReadsLimited();
    }

    private BufferGroup group(Op op) {
        return op == Op.RECEIVE_SMALL ? small : large;
    }
}
