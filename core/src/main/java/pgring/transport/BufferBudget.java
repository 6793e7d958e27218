package pgring.transport;

import java.util.concurrent.atomic.AtomicLong;

/**
 * The memory that the whole process may spend on input that has to wait. Any thread may use it.
 *
 * <p>Once it is spent, clients that wait for a server are no longer read. Bytes that have already left the kernel cannot be
 * put back, so they are kept beyond the limit, up to a ceiling that protects the heap.
 */
public final class BufferBudget {
    /** Whose input it is, which decides how much of the heap may be in use when it is kept. */
    enum Claim {
        QUEUED(8),

        /** A little more, since the queue moves only if those in front of it finish. */
        ACTIVE(9),

        /** It is kept in any case. */
        EXEMPT(16);

        private final int sixteenthsOfHeap;

        Claim(int sixteenthsOfHeap) {
            this.sixteenthsOfHeap = sixteenthsOfHeap;
        }
    }

    private static final int HEAP_PARTS = 4;

    private final AtomicLong usedBytes = new AtomicLong();
    private final long heapBytes = Runtime.getRuntime().maxMemory();
    private volatile long limitBytes = Long.MAX_VALUE;

    /** The blocks are on the heap, so a small heap lowers the limit rather than running out. */
    public void setLimit(long bytes) {
        limitBytes = Math.min(bytes, heapBytes / HEAP_PARTS);
    }

    public long usedBytes() {
        return usedBytes.get();
    }

    public long limitBytes() {
        return limitBytes;
    }

    boolean isSpent() {
        return usedBytes.get() >= limitBytes;
    }

    /** Whether so little is in use that blocks may be larger than they need be. */
    boolean isAmple() {
        return usedBytes.get() < limitBytes / 4;
    }

    boolean take(int bytes, Claim claim) {
        long used = usedBytes.addAndGet(bytes);
        if (claim == Claim.EXEMPT || used <= heapBytes / 16 * claim.sixteenthsOfHeap) {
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
