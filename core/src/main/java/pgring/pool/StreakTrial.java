package pgring.pool;

/**
 * Finds out whether {@link Streaks} pay in one pool. They do where PostgreSQL is short of CPU, and they lose where the pool is
 * short of servers. Nothing that a pooler sees tells those apart, so now and then it tries the other way for one period, and
 * keeps the way that served more requests.
 */
final class StreakTrial {
    static final long PERIOD_NS = 100_000_000;

    /** With fewer writes in a period, their scrubs cost too little to matter, and a count says too little. */
    private static final int MIN_WRITES = 100;

    /** Streaks make waits less even, so they must serve this much more. */
    private static final double MIN_GAIN = 1.1;

    /** Periods between two trials. The gap doubles while trials confirm the way. */
    private static final int FIRST_GAP_WITHOUT = 2;

    private static final int FIRST_GAP_WITH = 16;
    private static final int MAX_GAP = 128;

    private boolean adopted;
    private boolean onTrial;
    private int gap = 1;
    private int periodsSinceTrial;

    /** Requests a nanosecond, in the periods before a trial. */
    private double usualRate;

    private double lastRate;
    private long periodSinceNs;
    private int served;
    private int writes;

    /** How much longer this period's writers had their servers than they paused. */
    private long loansOverPausesNs;

    StreakTrial(long nowNs) {
        periodSinceNs = nowNs;
    }

    boolean allowsStreaks() {
        return adopted != onTrial;
    }

    /** How many requests the pool serves in so long, to judge by the last period. */
    double servedIn(long lengthNs) {
        return lastRate * lengthNs;
    }

    void onWrite(long pauseNs, long loanNs) {
        writes++;
        loansOverPausesNs += loanNs - pauseNs;
    }

    void onServed(long nowNs) {
        served++;
        if (nowNs - periodSinceNs >= PERIOD_NS) {
            // A period that a lull has drawn out says nothing of either way.
            if (nowNs - periodSinceNs < 2 * PERIOD_NS) {
                endPeriod((double) served / (nowNs - periodSinceNs));
            }
            periodSinceNs = nowNs;
            served = 0;
            writes = 0;
            loansOverPausesNs = 0;
        }
    }

    private void endPeriod(double rate) {
        lastRate = rate;
        if (onTrial) {
            boolean pays = adopted ? usualRate > rate * MIN_GAIN : rate > usualRate * MIN_GAIN;
            gap = pays == adopted ? Math.min(2 * gap, MAX_GAP) : pays ? FIRST_GAP_WITH : FIRST_GAP_WITHOUT;
            adopted = pays;
            onTrial = false;
            periodsSinceTrial = 0;
        } else if (writes < MIN_WRITES) {
            gap = Math.min(gap, adopted ? FIRST_GAP_WITHOUT : FIRST_GAP_WITH);
            adopted = false;
        } else {
            usualRate = periodsSinceTrial == 0 ? rate : (usualRate + rate) / 2;
            periodsSinceTrial = Math.min(periodsSinceTrial + 1, MAX_GAP);
            // Servers that mostly stood idle for their clients could cost a trial most of its throughput.
            onTrial = periodsSinceTrial >= gap && (adopted || loansOverPausesNs >= 0);
        }
    }
}
