package pgring.io.support;

/** Keeps a listener whose accept has failed, most often for lack of descriptors, from being tried in a loop. */
public final class AcceptPause {
    private static final long PAUSE_NS = 100_000_000L;

    private boolean active;
    private long untilNs;

    public void begin() {
        active = true;
        untilNs = System.nanoTime() + PAUSE_NS;
    }

    /** Zero once accepting may go on. Reads the clock only during a pause. */
    public long remainingNs() {
        long remainingNs = active ? Math.max(0, untilNs - System.nanoTime()) : 0;
        active = remainingNs > 0;
        return remainingNs;
    }
}
