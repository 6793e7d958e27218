package pgring.batching;

/**
 * Decides how many reads of one pool may share a server. A read may go behind others only if it should wait less there than
 * on a server of its own. Where PostgreSQL has idle cores it waits there for nothing, so the depth is 1.
 */
final class BatchDepth {
    /** Less than this is the noise of waking a core. */
    private static final long MIN_DELAY_NS = 100_000;

    /** A run may take this much longer than the pool's fastest, and still be quick. */
    private static final long QUICK_NS = 1_000_000;

    /** All the reads of a batch together should take no longer. */
    private static final long MAX_BATCH_NS = 2_000_000;

    private static final long STALL_NS = 3_500_000;
    private static final long UNKNOWN = -1;

    /** While batches seem not to pay, one in so many is a pair, which shows whether that still holds. */
    private static final int TRIAL_EVERY = 256;

    /** A batch is answered all at once, so one in so many has its first read answered ahead, to be timed. */
    private static final int TIMED_EVERY = 16;

    final int pool;

    /** The best time of any read, which stands for the round trip. */
    private long fastestNs = Integer.MAX_VALUE;

    /** How much longer than its own best time a read takes on average: its wait for a core. */
    private long delayNs;

    /** How much later than the read before it a read of a batch is answered, on average. */
    private long costNs = UNKNOWN;

    /** The longest that a batch goes without an answer, on average. */
    private long silenceNs;

    private int sinceTrial = TRIAL_EVERY;
    private int sinceTimed = TIMED_EVERY;

    BatchDepth(int pool) {
        this.pool = pool;
    }

    /** Notes a read with nothing in front of it, and returns whether it was quick. */
    boolean onAlone(long latencyNs, long statementsFastestNs) {
        fastestNs = Math.min(latencyNs, fastestNs + (fastestNs >> 16) + 1);
        if (statementsFastestNs <= fastestNs + QUICK_NS) {
            delayNs += (Math.min(latencyNs - statementsFastestNs, STALL_NS) - delayNs) / 64;
        }
        return latencyNs <= fastestNs + QUICK_NS + 2 * delayNs;
    }

    /** Asked once for each batch of several reads. */
    boolean timesNextBatch() {
        boolean due = ++sinceTimed >= TIMED_EVERY;
        sinceTimed = due ? 0 : sinceTimed;
        return due;
    }

    /** So many reads were answered within this time after the first of their batch. */
    void onFollowers(int reads, long spanNs) {
        costNs = costNs == UNKNOWN ? spanNs / reads : costNs + (spanNs - reads * costNs) / Math.max(64, reads);
    }

    /** With {@code exhausted}, a read that does not share a server has to wait for one. */
    int allowed(int most, boolean exhausted) {
        if (!exhausted && delayNs < Math.max(MIN_DELAY_NS, fastestNs / 2)) {
            return 1;
        }
        // Part of the delay is only that some runs take longer than others. Every read waits for its whole batch.
        long budgetNs = exhausted ? MAX_BATCH_NS : Math.clamp(delayNs - 2 * costNs, 0, MAX_BATCH_NS);
        int depth = costNs == UNKNOWN ? 1 : (int) Math.min(most, 1 + budgetNs / Math.max(1, costNs));
        if (depth == 1 && (costNs == UNKNOWN || ++sinceTrial >= TRIAL_EVERY)) {
            sinceTrial = 0;
            sinceTimed = TIMED_EVERY;
            return Math.min(most, 2);
        }
        return depth;
    }

    /** A batch has ended, and this was its longest wait for an answer. */
    void onSilence(long longestNs) {
        // One that is far beyond the others was a wait for something else than a core.
        if (longestNs < 4 * patienceNs()) {
            silenceNs += (Math.max(0, longestNs - fastestNs) - silenceNs) / 32;
        }
    }

    /**
     * How long a batch may go without an answer before its reads go elsewhere. Where every backend waits long
     * for a core, they would wait as long there, and running twice would add to everyone's wait.
     */
    long patienceNs() {
        // The delay forgets a past overload also while no batches are sent.
        return Math.min(fastestNs, 10 * STALL_NS) + Math.max(STALL_NS, Math.min(3 * silenceNs, 16 * delayNs));
    }
}
