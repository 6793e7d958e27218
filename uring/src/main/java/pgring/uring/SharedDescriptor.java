package pgring.uring;

import java.util.concurrent.atomic.AtomicInteger;

/** A descriptor that several threads use. The last to release it closes it, so that nobody uses its number afterwards. */
final class SharedDescriptor {
    final int fd;
    private final AtomicInteger holders = new AtomicInteger(1);

    SharedDescriptor(int fd) {
        this.fd = fd;
    }

    /** False if it is closed. */
    boolean acquire() {
        return holders.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }

    void release() {
        if (holders.decrementAndGet() == 0) {
            Libc.closeDescriptor(fd);
        }
    }
}
