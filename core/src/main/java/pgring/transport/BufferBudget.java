package pgring.transport;

import java.util.concurrent.atomic.AtomicLong;

/** The memory that the whole process may spend on input that has to wait. Any thread may use it. */
public final class BufferBudget {
    private static final int HEAP_PARTS = 4;

    private final AtomicLong usedBytes = new AtomicLong();
    private volatile long limitBytes = Long.MAX_VALUE;

    /** The blocks are on the heap, so a small heap lowers the limit rather than running out. */
    public void setLimit(long bytes) {
        limitBytes = Math.min(bytes, Runtime.getRuntime().maxMemory() / HEAP_PARTS);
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

    /** Takes only from the first half, so that what may wait for long cannot crowd out the input of others. */
    public boolean takeSpare(int bytes) {
        if (usedBytes.addAndGet(bytes) <= limitBytes / 2) {
            return true;
        }
        give(bytes);
        return false;
    }

    public void give(int bytes) {
        usedBytes.addAndGet(-bytes);
    }
}
