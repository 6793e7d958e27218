package pgring.pool;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;

/**
 * The line between the shard that probes a database and the clients, on any shard, that wait for what it finds. They say
 * how recent a reading they need, and it tells them when the {@link Topology} has changed.
 */
public final class ProbeNews {
    /** Each shard's listeners, which only that shard touches. */
    private final @Nullable Listeners[] byShard = new Listeners[Mailboxes.MAX_SHARDS];

    /** Bit masks: the shards that may have listeners, and those that have been told and have yet to look. */
    private final AtomicLong listening = new AtomicLong();

    private final AtomicLong told = new AtomicLong();
    private final AtomicLong edition = new AtomicLong();
    private final AtomicLong wantedNs = new AtomicLong();
    private final AtomicBoolean takesCall = new AtomicBoolean();
    private volatile Runnable callMonitor = () -> {};

    private static final class Listeners {
        final Chain<Runnable> chain = new Chain<>();
    }

    /** A read needs a replica that has all that had committed by then. Any thread may say so. */
    public void want(long asOfNs) {
        if (asOfNs > wantedNs.get()) {
            wantedNs.accumulateAndGet(asOfNs, Math::max);
            if (takesCall.get() && takesCall.compareAndSet(true, false)) {
                callMonitor.run();
            }
        }
    }

    public long wantedNs() {
        return wantedNs.get();
    }

    /** The next read that wants more than any before it runs this, once. The monitor reads {@link #wantedNs} afterwards. */
    public void awaitDemand(Runnable call) {
        callMonitor = call;
        takesCall.set(true);
    }

    /** Changes with every announcement. Whoever reads it before the topology, and again once listening, misses none. */
    public long edition() {
        return edition.get();
    }

    /** The node's member runs on that shard after announcements, until the node is unlinked. */
    public void listen(int shard, Chain.Node<Runnable> node) {
        listenersOn(shard).add(node);
        if ((listening.get() & 1L << shard) == 0) {
            listening.accumulateAndGet(1L << shard, (shards, bit) -> shards | bit);
        }
    }

    /** The topology has changed. Returns the shards that must be asked to {@link #deliver} that. */
    public long announce() {
        edition.incrementAndGet();
        long shards = listening.get();
        return shards & ~told.getAndAccumulate(shards, (some, more) -> some | more);
    }

    public void deliver(int shard) {
        told.accumulateAndGet(1L << shard, (shards, bit) -> shards & ~bit);
        Chain<Runnable> listeners = listenersOn(shard);
        listeners.toList().forEach(Runnable::run);
        if (listeners.isEmpty()) {
            listening.accumulateAndGet(1L << shard, (shards, bit) -> shards & ~bit);
        }
    }

    private Chain<Runnable> listenersOn(int shard) {
        Listeners listeners = byShard[shard];
        if (listeners == null) {
            listeners = new Listeners();
            byShard[shard] = listeners;
        }
        return listeners.chain;
    }
}
