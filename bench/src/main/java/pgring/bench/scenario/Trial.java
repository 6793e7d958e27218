package pgring.bench.scenario;

import java.io.IOException;
import pgring.bench.rig.Instance;

/** One way of loading a target. */
interface Trial {
    /** Brings the target to a steady state, and returns false if the time for that ran out first. */
    default boolean warmUp(Instance instance) throws IOException, InterruptedException {
        return true;
    }

    void round(Instance instance, Sample sample) throws IOException, InterruptedException;

    /** Whether each round needs a pooler that has only just started. */
    default boolean needsFreshProcess() {
        return false;
    }
}
