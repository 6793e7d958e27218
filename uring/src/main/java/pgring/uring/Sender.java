package pgring.uring;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import pgring.io.support.DrivenEngine;
import pgring.io.support.Links;
import pgring.io.support.SendQueue;
import pgring.uring.Libc.Call;
import pgring.uring.generated.Linux;
import pgring.uring.generated.__kernel_timespec;

/**
 * One ring's sends. None ever waits in the kernel: each is settled in the flush that submits it, so no memory is lent beyond
 * a turn, and a socket that pushes back is polled instead.
 */
final class Sender {
    /** The kernel ends every poll of a socket whose peer has closed its half, so such a socket is retried on a timer. */
    private static final long HALF_CLOSED_RETRY_NS = 10_000_000;

    private static final long SETTLE_WAIT_NS = 1_000_000;

    private final List<UringLink> submitted = new ArrayList<>();
    private final Ring ring;
    private final Links links;
    private final Sockets sockets;
    private final boolean quiet;
    private final MemorySegment retryDelay;
    private int completionsOwed;
    private boolean followUpDue;

    Sender(Libc libc, Ring ring, Links links, Sockets sockets, boolean quiet) {
        this.ring = ring;
        this.links = links;
        this.sockets = sockets;
        this.quiet = quiet;
        retryDelay = libc.allocate(__kernel_timespec.sizeof());
        __kernel_timespec.tv_nsec(retryDelay, HALF_CLOSED_RETRY_NS);
    }

    void transmit(UringLink link) {
        SendQueue queue = link.queue();
        link.sendResult = queue.length();
        followUpDue |= link.waitsForEmptyQueue();
        completionsOwed += quiet ? 0 : 1;
        submitted.add(link);
        ring.send(link.fd, queue.address(), queue.length(), quiet, Op.SEND.userData(link.tag()));
    }

    void watch(UringLink link) {
        if (!link.isBlocked() || link.has(Op.WRITABLE)) {
            return;
        }
        if (link.hungUp) {
            ring.timer(retryDelay, link.begin(Op.WRITABLE));
        } else {
            ring.poll(link.fd, Linux.POLLOUT(), false, link.begin(Op.WRITABLE));
        }
    }

    /** Whether settling will leave work, so that the turn must not sleep first. */
    boolean isFollowUpDue() {
        return followUpDue;
    }

    void onFetched(UringLink link, int result) {
        link.sendResult = result;
        completionsOwed -= quiet ? 0 : 1;
        followUpDue = true;
    }

    /** Reports the outcome of the sends that the ring has just taken. */
    void settle() {
        while (completionsOwed > 0) {
            ring.turn(SETTLE_WAIT_NS);
        }
        for (int i = 0; i < submitted.size(); i++) {
            UringLink link = submitted.get(i);
            int result = link.sendResult;
            if (result >= 0 || result == -Linux.EAGAIN() || result == -Linux.EINTR()) {
                links.onSent(link, Math.max(result, 0));
            } else {
                links.onSendFailed(link, Libc.errorText(-result));
                // Receives now return what is left and then the end, whatever the peer does.
                Libc.unchecked(Call.SHUTDOWN, link.fd, Linux.SHUT_RD());
            }
        }
        submitted.clear();
        followUpDue = false;
    }

    void dispatchWritable(UringLink link, int events) {
        link.end(Op.WRITABLE);
        links.touch(link);
        if (link.isEnding() || events == -Linux.ECANCELED()) {
            return;
        }
        link.hungUp |= events > 0 && (events & Linux.POLLRDHUP()) != 0;
        if (!link.isConnecting()) {
            links.onWritable(link);
            return;
        }
        try {
            Libc.check("poll", events);
            sockets.finishConnect(link.fd);
        } catch (IOException e) {
            links.onEnded(link, DrivenEngine.describe(e));
            return;
        }
        links.onConnected(link);
    }
}
