package pgring.replica;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.pool.Topology;

/** Where the primary's WAL stood at past moments, which turns a replica's position into a time. */
final class PrimaryHistory {
    static final int MAX_SAMPLES = 1024;
    static final Topology.Reading DETACHED = new Topology.Reading(Topology.Health.DETACHED, 0, -1);

    private final List<HostStatus> samples = new ArrayList<>();

    void add(HostStatus sample) {
        HostStatus last = latest();
        if (sample.equals(last)) {
            return;
        }
        if (last != null && !last.sharesHistoryWith(sample)) {
            samples.clear();
        } else if (samples.size() == MAX_SAMPLES) {
            // The older half is thinned rather than dropped, so that a replica hours behind can still be placed.
            for (int i = MAX_SAMPLES / 2 - 1; i > 0; i -= 2) {
                samples.remove(i);
            }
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
}
