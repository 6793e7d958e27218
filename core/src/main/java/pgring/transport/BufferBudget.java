package pgring.transport;

import java.util.concurrent.atomic.AtomicLong;

/** The memory that the whole process may spend on input that has to wait. Any thread may use it. */
public final class BufferBudget {
    private final AtomicLong usedBytes = new AtomicLong();
    private volatile long limitBytes = Long.MAX_VALUE;

    public void setLimit(long bytes) {
        limitBytes = bytes;
    }

    public long usedBytes() {
        return usedBytes.get();
    }

    boolean take(int bytes, boolean mustHave) {
        if (usedBytes.addAndGet(bytes) <= limitBytes || mustHave) {
            return true;
        }
        give(bytes);
        return false;
    }

    void give(int bytes) {
        usedBytes.addAndGet(-bytes);
    }
}
