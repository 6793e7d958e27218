package pgring.pool;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One shard's part of a pool, as other shards and the conductor see it. Only that shard writes it, but for two atomics. */
public final class Share {
    /** Servers on their way here: being opened, lent or reset. Whoever sends one adds it. */
    private final AtomicInteger inbound = new AtomicInteger();

    final AtomicBoolean reviewPosted = new AtomicBoolean();

    volatile int waiters;
    volatile int idle;
    volatile int servers;
    volatile long oldestWaitSinceNs;

    /** For the owning shard only. */
    @Nullable
    ShardPool local;

    /** The waiters for whom no server is on its way. */
    public int uncovered() {
        return Math.max(0, waiters - inbound.get());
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

    /** Expects a server unless this many are on their way already. */
    boolean tryExpectServer(int limit) {
        return limit > 0 && Limits.tryIncrement(inbound, limit);
    }

    void stopExpectingServer() {
        inbound.decrementAndGet();
    }

    int inbound() {
        return inbound.get();
    }
}
