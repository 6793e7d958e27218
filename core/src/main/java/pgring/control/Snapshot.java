package pgring.control;

import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The pooler at about one moment: each shard reports when it is asked.
 *
 * @param takenNs when, on a monotonic clock
 * @param pools by database and then user
 * @param loginClients clients that have not finished logging in
 * @param clientsByUser logged-in clients by login name, which differs from the pool's user if that is forced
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
        Set<Scope> pauses,
        Set<String> disabled) {}
