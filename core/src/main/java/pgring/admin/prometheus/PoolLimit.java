package pgring.admin.prometheus;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgring.control.PoolId;
import pgring.control.PoolInfo;
import pgring.metrics.PoolStats;

/**
 * Bounds how many pools have series of their own. A pool keeps its series while it exists; those that found no room are
 * reported together, with counters that do not fall when one of them is freed.
 */
final class PoolLimit {
    /** No real pool has an empty user. */
    static final PoolId OTHERS = new PoolId("(other)", "");

    private final int limit;
    private final Set<PoolId> named = new HashSet<>();
    private Map<PoolId, PoolStats> lastSeen = Map.of();
    private @Nullable PoolInfo others;

    PoolLimit(int limit) {
        this.limit = limit;
    }

    List<PoolInfo> apply(List<PoolInfo> pools) {
        named.retainAll(pools.stream().map(PoolInfo::id).collect(Collectors.toSet()));
        List<PoolInfo> reported = new ArrayList<>();
        Map<PoolId, PoolStats> seen = new HashMap<>();
        PoolInfo rest = PoolInfo.empty(OTHERS).withStats(others == null ? PoolStats.ZERO : others.stats());
        for (PoolInfo pool : pools) {
            if (named.contains(pool.id()) || (named.size() < limit && named.add(pool.id()))) {
                reported.add(pool);
            } else {
                seen.put(pool.id(), pool.stats());
                rest = rest.plus(pool.withStats(pool.stats().since(lastSeen.getOrDefault(pool.id(), PoolStats.ZERO))));
            }
        }
        lastSeen = seen;
        if (others != null || !seen.isEmpty()) {
            others = rest;
            reported.add(rest);
        }
        return reported;
    }
}
