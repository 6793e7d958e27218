package pgring.pool;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One shard's part of a pool, as other shards and the conductor see it. Only that shard writes it, but for its atomics. */
public final class Share {
    /** Servers on their way here: being opened, lent or reset. Whoever sends one adds it. */
    private final AtomicInteger inbound = new AtomicInteger();

    /**
     * Those of them that other shards have lent. Only these are sure to come soon, so only these make a further loan
     * needless. A newly opened server may be taken for one, which at worst moves a server too many.
     */
    private final AtomicInteger promised = new AtomicInteger();

    final AtomicBoolean reviewPosted = new AtomicBoolean();

    volatile int waiters;
    volatile int idle;
    volatile int servers;
    volatile long oldestWaitSinceNs;

    /** While the shard is hungry: its route that has gone longest without a server, and when its lane was queued. */
    volatile @Nullable Route neglectedRoute;

    volatile long neglectedQueuedNs;

    /** Since when the next such route had awaited its turn, when the shard last looked. */
    volatile long runnerUpSinceNs = Long.MAX_VALUE;

    /** For the owning shard only. */
    @Nullable
    ShardPool local;

    /** The waiters for whom no server is on its way. */
    public int uncovered() {
        return Math.max(0, waiters - inbound.get());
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
        inbound.incrementAndGet();
    }

    long awaitsTurnSinceNs() {
        return Lane.awaitsTurnSinceNs(neglectedRoute, neglectedQueuedNs);
    }

    /** The waiters to whom no other shard has lent a server. */
    int unpromised() {
        return Math.max(0, waiters - promised.get());
    }

    /** Expects a lent server unless this many are on their way already. */
    boolean tryPromise(int limit) {
        if (limit == 0 || !Limits.tryIncrement(promised, limit)) {
            return false;
        }
        expectServer();
        return true;
    }

    /** A server that was opened for this shard, or lent to it, has come or will not. */
    void onDeliveryEnded() {
        promised.updateAndGet(servers -> Math.max(0, servers - 1));
        stopExpectingServer();
    }

    void stopExpectingServer() {
        inbound.decrementAndGet();
    }

    public int inbound() {
        return inbound.get();
    }
}
