package pgring.control;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The pooler at about one moment: each shard reports when it is asked.
 *
 * @param takenNs when, on a monotonic clock
 * @param pools by database and then user
 * @param loginClients clients that have not finished logging in
 * @param clientsByUser logged-in clients by login name, which differs from the pool's user if that is forced
 * @param peerCancels cancel requests that are being passed on, by peer id
 * @param disabled databases that refuse new clients
 */
public record Snapshot(
        long takenNs,
        List<PoolInfo> pools,
        List<ShardInfo> shards,
        List<RouteInfo> routes,
        List<ReplicaInfo> replicas,
        List<HostInfo> hosts,
        int loginClients,
        Map<String, Integer> clientsByUser,
        Map<Integer, Integer> peerCancels,
        Set<Scope> pauses,
        Set<String> disabled) {

    /** The pools other than the console's. */
    public List<PoolInfo> applicationPools() {
        return pools.stream()
                .filter(pool -> !pool.id().database().equals(Console.DATABASE))
                .toList();
    }

    public boolean isPaused(PoolId pool) {
        return !pauses.isEmpty() && Scope.covering(pool).stream().anyMatch(pauses::contains);
    }

    public @Nullable PoolInfo pool(PoolId id) {
        int index = Collections.binarySearch(pools, PoolInfo.empty(id), Comparator.comparing(PoolInfo::id));
        return index < 0 ? null : pools.get(index);
    }

    public Snapshot withPools(List<PoolInfo> others) {
        return new Snapshot(
                takenNs,
                others,
                shards,
                routes,
                replicas,
                hosts,
                loginClients,
                clientsByUser,
                peerCancels,
                pauses,
                disabled);
    }
}
