package pgring.control;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgring.metrics.PinReason;
import pgring.metrics.PoolStats;

/**
 * One pool, summed over the shards.
 *
 * @param mode the keyword of its pool_mode
 * @param size its pool_size, or 0 for no limit
 * @param pinned clients that are pinned now, under each of their reasons
 * @param maxWaitNs how long its oldest waiter has waited
 * @param closeNeeded servers that will close as they become free
 * @param failure why its last attempt to open a server failed, or null if it did not
 * @param atSize whether all of pool_size is open. The connections leave out a server that is moving between shards.
 */
public record PoolInfo(
        PoolId id,
        String mode,
        int size,
        Map<ConnectionState, Integer> connections,
        int pinnedClients,
        Map<PinReason, Integer> pinned,
        long maxWaitNs,
        int closeNeeded,
        @Nullable String failure,
        PoolStats stats,
        boolean atSize) {

    /** The console's row. It has no servers. */
    public static PoolInfo ofConsole(PoolId id, Map<ConnectionState, Integer> connections, PoolStats stats) {
        return new PoolInfo(id, "statement", 0, connections, 0, Map.of(), 0, 0, null, stats, false);
    }

    public static PoolInfo empty(PoolId id) {
        return new PoolInfo(id, "", 0, Map.of(), 0, Map.of(), 0, 0, null, PoolStats.ZERO, false);
    }

    public PoolInfo withStats(PoolStats others) {
        return new PoolInfo(
                id, mode, size, connections, pinnedClients, pinned, maxWaitNs, closeNeeded, failure, others, atSize);
    }

    public PoolInfo withoutFailure() {
        return new PoolInfo(
                id, mode, size, connections, pinnedClients, pinned, maxWaitNs, closeNeeded, null, stats, atSize);
    }

    /** Both pools together, under this one's name, mode and size. */
    public PoolInfo plus(PoolInfo other) {
        return new PoolInfo(
                id,
                mode,
                size,
                sum(connections, other.connections),
                pinnedClients + other.pinnedClients,
                sum(pinned, other.pinned),
                Math.max(maxWaitNs, other.maxWaitNs),
                closeNeeded + other.closeNeeded,
                failure != null ? failure : other.failure,
                stats.plus(other.stats),
                atSize || other.atSize);
    }

    private static <K> Map<K, Integer> sum(Map<K, Integer> first, Map<K, Integer> second) {
        Map<K, Integer> sum = new HashMap<>(first);
        second.forEach((key, count) -> sum.merge(key, count, Integer::sum));
        return sum;
    }

    public int count(ConnectionState state) {
        return connections.getOrDefault(state, 0);
    }

    public int clients() {
        return count(ConnectionState.CLIENT_IDLE)
                + count(ConnectionState.CLIENT_ACTIVE)
                + count(ConnectionState.CLIENT_WAITING);
    }

    /** Server connections in any state, but not those that carry a cancel request. */
    public int servers() {
        return count(ConnectionState.SERVER_LOGIN)
                + count(ConnectionState.SERVER_IDLE)
                + count(ConnectionState.SERVER_ACTIVE)
                + count(ConnectionState.SERVER_TESTED)
                + count(ConnectionState.SERVER_BEING_CANCELED);
    }
}
