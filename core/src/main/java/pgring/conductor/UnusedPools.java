package pgring.conductor;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import pgring.collect.Chain;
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
    private final Consumer<Ledger> onGone;
    private final Consumer<PoolMessage> toShards;

    /** Oldest first, after those that are provisional. */
    private final Chain<Ledger> unused = new Chain<>();

    /** Since when each has been unused, oldest first. */
    private final LinkedHashMap<PoolKey, Long> resting = new LinkedHashMap<>();

    UnusedPools(Catalog catalog, Consumer<Ledger> onGone, Consumer<PoolMessage> toShards) {
        this.catalog = catalog;
        this.onGone = onGone;
        this.toShards = toShards;
    }

    void add(Ledger ledger, long nowNs) {
        ledger.unusedSinceNs = nowNs;
        if (catalog.isProvisional(ledger.pool)) {
            unused.addAfter(null, ledger.unusedNode);
        } else {
            unused.add(ledger.unusedNode);
        }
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
        for (Ledger ledger = unused.first(); ledger != null; ledger = unused.first()) {
            Pool pool = ledger.pool;
            boolean provisional = catalog.isProvisional(pool);
            if (!provisional && nowNs - ledger.unusedSinceNs < afterNs) {
                return;
            }
            ledger.unusedNode.unlink();
            if (catalog.tryForget(pool)) {
                onGone.accept(ledger);
                toShards.accept(new PoolMessage.Rest(pool));
                if (provisional && !resting.containsKey(pool.key())) {
                    toShards.accept(new PoolMessage.Forget(pool.key()));
                } else {
                    resting.putLast(pool.key(), ledger.unusedSinceNs);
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
