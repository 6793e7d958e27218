package pgring.replica;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.pool.Topology;

/** Where the primary's WAL stood at past moments, which turns a replica's position into a time. */
final class PrimaryHistory {
    static final int MAX_SAMPLES = 1024;
    static final Topology.Reading DETACHED = new Topology.Reading(Topology.Health.DETACHED, 0, -1);

    /** Thinning leaves gaps of up to this fraction of their age, which is how far a lag may be underestimated. */
    private static final int AGE_PER_GAP = 16;

    private final List<HostStatus> samples = new ArrayList<>();

    void add(HostStatus sample) {
        HostStatus last = latest();
        if (sample.equals(last)) {
            return;
        }
        if (last != null && !last.sharesHistoryWith(sample)) {
            samples.clear();
        } else if (samples.size() >= MAX_SAMPLES) {
            thin(sample.askedNs());
        }
        samples.add(sample);
    }

    @Nullable
    HostStatus latest() {
        return samples.isEmpty() ? null : samples.getLast();
    }

    int size() {
        return samples.size();
    }

    Topology.Reading judge(HostStatus replica, long maxLagNs) {
        HostStatus latest = latest();
        if (!replica.standby() || (latest != null && !latest.sharesHistoryWith(replica))) {
            return DETACHED;
        }
        if (latest == null) {
            return Topology.Reading.NONE;
        }
        long currentAsOfNs = 0;
        long behindSinceNs = replica.askedNs();
        for (HostStatus sample : samples.reversed()) {
            if (replica.hasReplayed(sample)) {
                currentAsOfNs = sample.askedNs();
                break;
            }
            if (sample.flushed() > replica.position()) {
                behindSinceNs = sample.askedNs();
            }
        }
        long lagNs = Math.max(0, replica.askedNs() - behindSinceNs);
        if (currentAsOfNs == 0 && samples.getFirst().flushed() > replica.position()) {
            // It was behind before the samples begin.
            lagNs = Math.max(lagNs, replica.replayAgeNs());
        }
        boolean lagging = maxLagNs > 0 && lagNs > maxLagNs;
        return new Topology.Reading(lagging ? Topology.Health.LAGGING : Topology.Health.HEALTHY, currentAsOfNs, lagNs);
    }

    /** Old samples are thinned rather than dropped, so that a replica hours behind can still be placed. */
    private void thin(long nowNs) {
        int kept = 1;
        for (int i = 1; i < samples.size() - 1; i++) {
            long beforeNs = samples.get(kept - 1).askedNs();
            if (samples.get(i + 1).askedNs() - beforeNs > (nowNs - beforeNs) / AGE_PER_GAP) {
                samples.set(kept++, samples.get(i));
            }
        }
        samples.subList(kept, samples.size() - 1).clear();
    }
}
