package pgring.pool;

import java.util.List;

/** Finds a replica to do a login's work while the primary is down. */
public final class StandIn {
    private StandIn() {}

    /** The same user's pool on a healthy replica if this pool's primary is down, and else this pool. */
    public static Pool orPrimary(Pool pool) {
        PoolSpec spec = pool.spec();
        Topology topology = spec.topology();
        if (topology == null || pool.isPaused() || !(topology.isPrimaryDown() || isUnreachable(pool))) {
            return pool;
        }
        List<Pool> replicas = pool.replicaPools(spec);
        for (int i = 0; i < Math.min(replicas.size(), topology.replicas().size()); i++) {
            Pool replica = replicas.get(i);
            // One waiter is enough to find out when logins work there again.
            if (topology.reading(i).health() == Topology.Health.HEALTHY
                    && spec.database().replicaWeight(i) > 0
                    && !(isUnreachable(replica) && replica.load() > 0)) {
                return replica;
            }
        }
        return pool;
    }

    /** A primary that refuses the login is not down, and has the last word. */
    private static boolean isUnreachable(Pool pool) {
        Pool.Standing standing = pool.standing();
        return standing.failure() != null && !standing.failure().isFatal() && pool.liveServers() == 0;
    }
}
