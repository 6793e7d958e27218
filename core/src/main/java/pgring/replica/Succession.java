package pgring.replica;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells from their answers which of a database's hosts is the primary. */
final class Succession {
    static final int NOBODY = -1;

    private int primary = NOBODY;

    /** The primary's last answer as a primary, which outlives its connection. */
    private @Nullable HostStatus known;

    /** Goes on from what earlier probes found. */
    void resume(int lastPrimary, String cluster, long timeline) {
        primary = lastPrimary;
        known = new HostStatus(0, false, true, cluster, timeline, 0, 0, 0, 0);
    }

    /** Takes each host's answer, or null where there is none, and returns the primary's index. It may be down. */
    int review(List<@Nullable HostStatus> hosts) {
        HostStatus present = primary == NOBODY ? null : hosts.get(primary);
        if (present != null && !present.standby()) {
            known = present;
        }
        for (int i = 0; i < hosts.size(); i++) {
            HostStatus candidate = hosts.get(i);
            if (i != primary && candidate != null && !candidate.standby() && succeeds(candidate, present)) {
                primary = i;
                present = candidate;
                known = candidate;
            }
        }
        return primary;
    }

    /** A promotion starts a higher timeline, so an old primary that comes back never wins again. */
    private boolean succeeds(HostStatus candidate, @Nullable HostStatus present) {
        if (known == null) {
            return true;
        }
        if (known.cluster().equals(candidate.cluster()) && known.timeline() != candidate.timeline()) {
            return candidate.timeline() > known.timeline();
        }
        // The probing role may be read-only everywhere, so another name of the same server need not be writable.
        boolean vacant = present == null || present.standby();
        return candidate.writable()
                ? vacant || (present != null && !present.writable())
                : vacant && known.sharesHistoryWith(candidate);
    }
}
