package pgring.replica;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import pgring.pool.Topology;

/** Where the primary's WAL stood at recent moments, which turns a replica's position into a time. */
final class PrimaryHistory {
    private static final int MAX_SAMPLES = 4096;

    private final ArrayDeque<HostStatus> samples = new ArrayDeque<>();

    void add(HostStatus sample) {
        HostStatus last = samples.peekLast();
        if (last != null && last.askedNs() == sample.askedNs()) {
            return;
        }
        if (last != null && !isSameHistory(last, sample)) {
            samples.clear();
        } else if (samples.size() == MAX_SAMPLES) {
            samples.removeFirst();
        }
        samples.addLast(sample);
    }

    /** The latest sample, if any. */
    @Nullable
    HostStatus latest() {
        return samples.peekLast();
    }

    Topology.Reading judge(HostStatus replica, long maxLagNs) {
        HostStatus latest = samples.peekLast();
        if (latest == null) {
            return Topology.Reading.NONE;
        }
        if (!replica.standby() || !isSameHistory(latest, replica)) {
            return new Topology.Reading(Topology.Health.DETACHED, 0, -1);
        }
        long currentAsOfNs = 0;
        long behindSinceNs = replica.askedNs();
        for (HostStatus sample : samples.reversed()) {
            if (sample.position() <= replica.position()) {
                currentAsOfNs = sample.askedNs();
                break;
            }
            if (sample.flushed() > replica.position()) {
                behindSinceNs = sample.askedNs();
            }
        }
        long lagNs = Math.max(0, replica.askedNs() - behindSinceNs);
        if (samples.getFirst().flushed() > replica.position()) {
            // It was behind before the samples begin.
            lagNs = Math.max(lagNs, replica.replayAgeNs());
        }
        boolean lagging = maxLagNs > 0 && lagNs > maxLagNs;
        return new Topology.Reading(lagging ? Topology.Health.LAGGING : Topology.Health.HEALTHY, currentAsOfNs, lagNs);
    }

    private static boolean isSameHistory(HostStatus one, HostStatus other) {
        return one.cluster().equals(other.cluster()) && one.timeline() == other.timeline();
    }
}
