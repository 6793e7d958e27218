package pgring.config;

import java.util.List;

/**
 * Every value that may differ between pools: the user's if it has one, else the database's, else the global one.
 * A limit or timeout of 0 is off, except that {@code serverLifetimeNs} 0 uses a server once.
 *
 * @param poolSize at least 1; a configured 0, which means no limit, becomes {@code max_client_conn}
 * @param minPoolSize at most {@code poolSize}
 */
public record PoolSettings(
        PoolMode poolMode,
        SessionIsolation sessionIsolation,
        int neverPin,
        List<String> neverReset,
        int maxBatchDepth,
        boolean deferBegin,
        boolean cacheUnnamedStatements,
        int poolSize,
        int minPoolSize,
        int reservePoolSize,
        long reservePoolTimeoutNs,
        int maxDbConnections,

        int maxUserConnections,

        int maxPoolWaiters,
        int maxRouteInFlight,
        int maxRouteWaiters,
        long serverLifetimeNs,
        long queryWaitTimeoutNs,
        long queryTimeoutNs,
        long transactionTimeoutNs,
        long idleTransactionTimeoutNs,
        long clientIdleTimeoutNs,
        long maxReplicaLagNs,
        long maxReplicaWaitNs,
        ReplicaFallback replicaFallback,
        ReadYourWrites readYourWrites,
        long replicaProbeIntervalNs) {

    /** Asks for every key in the same way, since each key knows which lines may override it. */
    static PoolSettings resolve(Config config, DatabaseConfig database, UserConfig user) {
        int configuredSize = config.get(Keys.DEFAULT_POOL_SIZE, database, user);
        int poolSize = configuredSize > 0 ? configuredSize : Math.max(1, config.get(Keys.MAX_CLIENT_CONN));
        return new PoolSettings(
                config.get(Keys.POOL_MODE, database, user),
                config.get(Keys.SESSION_ISOLATION, database, user),
                config.get(Keys.NEVER_PIN, database, user),
                config.get(Keys.NEVER_RESET, database, user),
                config.get(Keys.MAX_BATCH_DEPTH, database, user),
                config.get(Keys.DEFER_BEGIN, database, user),
                config.get(Keys.CACHE_UNNAMED_STATEMENTS, database, user),
                poolSize,
                Math.min(poolSize, config.get(Keys.MIN_POOL_SIZE, database, user)),
                Math.min(Integer.MAX_VALUE - poolSize, config.get(Keys.RESERVE_POOL_SIZE, database, user)),
                config.get(Keys.RESERVE_POOL_TIMEOUT, database, user),
                config.get(Keys.MAX_DB_CONNECTIONS, database, user),
                config.get(Keys.MAX_USER_CONNECTIONS, database, user),
                config.get(Keys.MAX_POOL_WAITERS, database, user),
                config.get(Keys.MAX_ROUTE_IN_FLIGHT, database, user),
                config.get(Keys.MAX_ROUTE_WAITERS, database, user),
                config.get(Keys.SERVER_LIFETIME, database, user),
                config.get(Keys.QUERY_WAIT_TIMEOUT, database, user),
                config.get(Keys.QUERY_TIMEOUT, database, user),
                config.get(Keys.TRANSACTION_TIMEOUT, database, user),
                config.get(Keys.IDLE_TRANSACTION_TIMEOUT, database, user),
                config.get(Keys.CLIENT_IDLE_TIMEOUT, database, user),
                config.get(Keys.MAX_REPLICA_LAG, database, user),
                config.get(Keys.MAX_REPLICA_WAIT, database, user),
                config.get(Keys.REPLICA_FALLBACK, database, user),
                config.get(Keys.READ_YOUR_WRITES, database, user),
                config.get(Keys.REPLICA_PROBE_INTERVAL, database, user));
    }
}
