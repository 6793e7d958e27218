package pgring.replica;

import pgring.pool.Topology;

/**
 * Times how long one replica takes to replay what reads are waiting for. That tells when to probe it without pause, and
 * whether reads should wait for it at all. A slow one is timed again at most once a tick, with no read waiting.
 */
final class CatchUp {
    private static final long NONE = 0;

    private boolean prompt = true;
    private boolean resting;

    /** The replica must become current as of this time, by the deadline. */
    private long goalNs = NONE;

    private long deadlineNs;

    /** Takes the latest reading, and the latest time that any read has needed a replica to be current as of. */
    void review(Topology.Reading reading, long wantedNs, long nowNs, long maxWaitNs) {
        if (maxWaitNs == 0 || reading.health() != Topology.Health.HEALTHY) {
            goalNs = NONE;
            return;
        }
        if (reading.lagNs() > maxWaitNs || (goalNs != NONE && nowNs >= deadlineNs)) {
            prompt = false;
            resting = true;
            goalNs = NONE;
        } else if (goalNs != NONE && reading.currentAsOfNs() >= goalNs) {
            prompt = true;
            goalNs = NONE;
        }
        if (goalNs == NONE && !resting && reading.currentAsOfNs() < wantedNs) {
            // A slow replica would pass on a write that has had a head start.
            goalNs = prompt ? wantedNs : nowNs;
            deadlineNs = nowNs + maxWaitNs;
        }
    }

    void onTick() {
        resting = false;
    }

    boolean isPrompt() {
        return prompt;
    }

    /** Whether further demand would change nothing before the next tick. */
    boolean isResting() {
        return resting;
    }

    boolean isUnderWay() {
        return goalNs != NONE;
    }

    long goalNs() {
        return goalNs;
    }

    long deadlineNs() {
        return deadlineNs;
    }
}
