package pgring.conductor;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import pgring.config.Config;
import pgring.config.Keys;
import pgring.log.Log;
import pgring.memory.Pressure;
import pgring.pool.Catalog;
import pgring.pool.Pool;
import pgring.pool.PoolKey;
import pgring.pool.PoolMessage;

/**
 * The pools with neither clients nor servers. After a while such a pool rests: all that it has learned goes, and the shards
 * keep only its statistics. Later it is forgotten with those too. It belongs to the conductor's thread.
 */
final class UnusedPools {
    /** The next client pays for reading the catalog anew, so a pool that is used now and then should not rest in between. */
    private static final long EARLIEST_REST_NS = 30_000_000_000L;

    private final Catalog catalog;
    private final Consumer<Pool> onGone;
    private final Consumer<PoolMessage> toShards;

    /** Since when each has been unused. Oldest first, after those that are provisional. */
    private final LinkedHashMap<Pool, Long> unused = new LinkedHashMap<>();

    /** The same for those that rest. */
    private final LinkedHashMap<PoolKey, Long> resting = new LinkedHashMap<>();

    UnusedPools(Catalog catalog, Consumer<Pool> onGone, Consumer<PoolMessage> toShards) {
        this.catalog = catalog;
        this.onGone = onGone;
        this.toShards = toShards;
    }

    /** A pool that is here already keeps its place. */
    void add(Pool pool, long nowNs) {
        if (unused.putIfAbsent(pool, nowNs) == null && catalog.isProvisional(pool)) {
            unused.putFirst(pool, nowNs);
        }
    }

    void remove(Pool pool) {
        unused.remove(pool);
    }

    void review(long nowNs) {
        Config config = catalog.config();
        long serverIdleNs = config.get(Keys.SERVER_IDLE_TIMEOUT);
        long restNs = catalog.memory().hasReached(Pressure.DROPPING_CACHES)
                ? 0
                : serverIdleNs == 0 ? Long.MAX_VALUE : Math.max(EARLIEST_REST_NS, serverIdleNs);
        long ofDatabaseNs = orNever(config.get(Keys.AUTODB_IDLE_TIMEOUT));
        long ofPoolNs = orNever(config.get(Keys.POOL_IDLE_TIMEOUT));
        long forgetNs = Math.min(ofDatabaseNs, ofPoolNs);
        putToRest(nowNs, Math.min(restNs, forgetNs));

        boolean mustMakeRoom = catalog.memory().hasReached(Pressure.REFUSING_LOGINS);
        for (Map.Entry<PoolKey, Long> oldest = resting.firstEntry();
                oldest != null && (mustMakeRoom || nowNs - oldest.getValue() >= forgetNs);
                oldest = resting.firstEntry()) {
            forget(oldest.getKey(), nowNs - oldest.getValue() >= ofPoolNs && ofPoolNs <= ofDatabaseNs);
        }
    }

    private void putToRest(long nowNs, long afterNs) {
        for (Map.Entry<Pool, Long> oldest = unused.firstEntry(); oldest != null; oldest = unused.firstEntry()) {
            Pool pool = oldest.getKey();
            boolean provisional = catalog.isProvisional(pool);
            if (!provisional && nowNs - oldest.getValue() < afterNs) {
                return;
            }
            unused.remove(pool);
            if (catalog.tryForget(pool)) {
                onGone.accept(pool);
                toShards.accept(new PoolMessage.Rest(pool));
                if (provisional && !resting.containsKey(pool.key())) {
                    toShards.accept(new PoolMessage.Forget(pool.key()));
                } else {
                    resting.putLast(pool.key(), oldest.getValue());
                }
            }
        }
    }

    private void forget(PoolKey key, boolean byPoolTimeout) {
        resting.remove(key);
        // If a client has come since, the statistics go on in a new pool, which comes here again once it is unused.
        if (!catalog.contains(key)) {
            if (byPoolTimeout) {
                Log.info("cleaning up idle pool for user " + key.user() + " on db " + key.database()
                        + " because: pool idle timeout");
            }
            toShards.accept(new PoolMessage.Forget(key));
        }
    }

    private static long orNever(long timeoutNs) {
        return timeoutNs == 0 ? Long.MAX_VALUE : timeoutNs;
    }
}
