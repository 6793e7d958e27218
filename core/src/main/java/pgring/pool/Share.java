package pgring.pool;

import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * One shard's part of a pool, as other shards and the conductor see it. Only that shard writes it, except for the three fields
 * that have updaters. Those stand in for atomic objects, which would nearly double the size of each share of each pool.
 */
public final class Share {
    private static final AtomicIntegerFieldUpdater<Share> INBOUND =
            AtomicIntegerFieldUpdater.newUpdater(Share.class, "inbound");
    private static final AtomicIntegerFieldUpdater<Share> PROMISED =
            AtomicIntegerFieldUpdater.newUpdater(Share.class, "promised");
    private static final AtomicIntegerFieldUpdater<Share> REVIEW_POSTED =
            AtomicIntegerFieldUpdater.newUpdater(Share.class, "reviewPosted");

    /** What is read for a shard that has had no part in a pool. Nobody writes to it. */
    static final Share NONE = new Share();

    /** Servers on their way here: being opened, lent or reset. Whoever sends one adds it. */
    private volatile int inbound;

    /**
     * How many of the inbound servers other shards have lent. Only those are sure to come soon, so only they count when a
     * shard decides whether to lend another. A newly opened server may be mistaken for one, which at worst moves one too many.
     */
    private volatile int promised;

    /** 1 while a request to look at the pool is in the shard's mailbox. */
    private volatile int reviewPosted;

    volatile int waiters;
    volatile int idle;
    volatile int servers;
    volatile long oldestWaitSinceNs;

    /** While the shard is hungry: its route that has gone longest without a server, and when its lane was queued. */
    volatile @Nullable Route neglectedRoute;

    volatile long neglectedQueuedNs;

    /** Since when the second most neglected route had gone without a server, when the shard last looked. */
    volatile long runnerUpSinceNs = Long.MAX_VALUE;

    /** For the owning shard only. */
    @Nullable
    ShardPool local;

    /** The waiters for whom no server is on its way. */
    public int uncovered() {
        return Math.max(0, waiters - inbound);
    }

    public int waiters() {
        return waiters;
    }

    public int idle() {
        return idle;
    }

    public int servers() {
        return servers;
    }

    public long oldestWaitSinceNs() {
        return oldestWaitSinceNs;
    }

    public void expectServer() {
        INBOUND.incrementAndGet(this);
    }

    long unservedSinceNs() {
        return Lane.unservedSinceNs(neglectedRoute, neglectedQueuedNs);
    }

    /** The waiters to whom no other shard has lent a server. */
    int unpromised() {
        return Math.max(0, waiters - promised);
    }

    /** Expects a lent server unless this many are on their way already. */
    boolean tryPromise(int limit) {
        for (int seen = promised; seen < limit; seen = promised) {
            if (PROMISED.compareAndSet(this, seen, seen + 1)) {
                expectServer();
                return true;
            }
        }
        return false;
    }

    /** Returns true to the one caller who must post the request. */
    boolean tryAskForReview() {
        return reviewPosted == 0 && REVIEW_POSTED.compareAndSet(this, 0, 1);
    }

    void onReviewBegun() {
        reviewPosted = 0;
    }

    /** A server that was opened for this shard, or lent to it, has come or will not. */
    void onDeliveryEnded() {
        PROMISED.updateAndGet(this, servers -> Math.max(0, servers - 1));
        stopExpectingServer();
    }

    void stopExpectingServer() {
        INBOUND.decrementAndGet(this);
    }

    public int inbound() {
        return inbound;
    }
}
