package pgring.conductor;

import pgring.pool.Pool;
import pgring.pool.PoolMessage;
import pgring.pool.Share;

/** Chooses whose server closes when a pool needs one and its database or user is at the cap. */
final class Evictions {
    /** One order at a time, and so at most about ten a second for each pool: sharing a cap must not become churn. */
    private static final long ORDER_VALID_NS = 100_000_000;

    /** A pool with no server at all waits this long before it takes one that another pool is using. */
    private static final long STARVED_NS = 50_000_000;

    /** A server idle for this long is not missed. */
    private static final long DORMANT_NS = 1_000_000_000;

    private Evictions() {}

    static void makeRoom(Ledger needy, Account full, long nowNs) {
        if (nowNs < needy.evictingUntilNs) {
            return;
        }
        Ledger victim = null;
        for (Ledger other : full.ledgers) {
            boolean candidate = other.pool.liveServers() > 0 && (other != needy || !needy.applications.isEmpty());
            if (candidate && (victim == null || isBetterVictim(other, victim))) {
                victim = other;
            }
        }
        if (victim == null) {
            return;
        }
        boolean starved = needy.permits == 0 || !needy.applications.isEmpty();
        boolean richer = victim.permits > needy.permits + 1;
        long sinceNs = needy.applications.isEmpty() ? needy.oldestWaitSinceNs() : 0;
        boolean overdue = nowNs - sinceNs > STARVED_NS;
        boolean older = sinceNs < victim.oldestWaitSinceNs();
        boolean evenIfBusy = richer ? overdue || older : starved && overdue && older;
        boolean hasIdle = victim.pool.idleServers() > 0;
        if (hasIdle || evenIfBusy) {
            needy.evictingUntilNs = nowNs + ORDER_VALID_NS;
            long minIdleNs = starved || richer || overdue ? 0 : DORMANT_NS;
            victim.pool
                    .post()
                    .shard(shardToAsk(victim.pool))
                    .post(new PoolMessage.Evict(victim.pool, minIdleNs, evenIfBusy));
        }
    }

    private static boolean isBetterVictim(Ledger one, Ledger other) {
        boolean oneIdle = one.pool.idleServers() > 0;
        if (oneIdle != other.pool.idleServers() > 0) {
            return oneIdle;
        }
        return one.permits != other.permits
                ? one.permits > other.permits
                : one.oldestWaitSinceNs() > other.oldestWaitSinceNs();
    }

    private static int shardToAsk(Pool pool) {
        int best = 0;
        for (int shard = 1; shard < pool.post().shardCount(); shard++) {
            Share share = pool.share(shard);
            Share bestShare = pool.share(best);
            if (share.idle() > bestShare.idle()
                    || (share.idle() == bestShare.idle() && share.servers() > bestShare.servers())) {
                best = shard;
            }
        }
        return best;
    }
}
