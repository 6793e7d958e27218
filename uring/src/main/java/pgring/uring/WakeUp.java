package pgring.uring;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import pgring.uring.Libc.Call;
import pgring.uring.generated.Linux;

/** Ends a ring's wait from any thread. A multishot poll sees each write to the eventfd, so it is never read. */
final class WakeUp {
    private final SharedDescriptor eventFd;

    /** Set from the first signal until the wait that it ends is over, so that a burst costs one write. */
    private final AtomicBoolean signalled = new AtomicBoolean();

    private boolean armed;
    private boolean arrived;

    WakeUp(Libc libc) throws IOException {
        int flags = Linux.EFD_CLOEXEC() | Linux.EFD_NONBLOCK();
        eventFd = new SharedDescriptor(Libc.check("eventfd", libc.call(Call.EVENTFD, 0, flags)));
    }

    void signal() {
        if (!signalled.getAndSet(true) && eventFd.acquire()) {
            Libc.unchecked(Call.EVENTFD_WRITE, eventFd.fd, 1);
            eventFd.release();
        }
    }

    void watch(Ring ring) {
        if (!armed) {
            armed = true;
            ring.poll(eventFd.fd, Linux.POLLIN(), true, Op.WAKE_UP.userData(0));
        }
    }

    void onFetched(int flags) {
        arrived = true;
        armed = Ring.hasMore(flags);
    }

    boolean hasArrived() {
        return arrived;
    }

    void onWaitOver() {
        if (arrived) {
            arrived = false;
            signalled.set(false);
        }
    }

    void close() {
        eventFd.release();
    }
}
