package pgring.pool;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The clients of one pool that share an application_name, as the whole process sees them. */
public final class Route {
    /** The route of the names that a pool has no more room for. */
    public static final String OTHER = "(other)";

    final References references = new References();

    /** Both are counted only while their limit is set. */
    final AtomicInteger inFlight = new AtomicInteger();

    final AtomicInteger limitedWaiters = new AtomicInteger();
    private final AtomicLong shed = new AtomicLong();

    /** Roughly when it last got a server while shards contended for them. */
    volatile long servedNs;

    private final Routes routes;
    private final String application;
    private final Mailboxes post;
    private final @Nullable ShardRoute[] byShard;

    /** The shards with a client that waits for an in-flight slot. */
    private final AtomicLong parkedShards = new AtomicLong();

    Route(Routes routes, String application, Mailboxes post) {
        this.routes = routes;
        this.application = application;
        this.post = post;
        byShard = new ShardRoute[post.shardCount()];
    }

    public String application() {
        return application;
    }

    public long shedCount() {
        return shed.get();
    }

    /** The in-flight slots and places in its queue that count against its limits now. */
    public int claims() {
        return inFlight.get() + limitedWaiters.get();
    }

    public void onShed() {
        shed.incrementAndGet();
    }

    public void leave() {
        if (references.release() && references.tryRetire()) {
            routes.forget(this);
        }
    }

    /** That shard's part of the route, for that shard only. */
    public ShardRoute on(int shard) {
        ShardRoute local = byShard[shard];
        if (local == null) {
            local = new ShardRoute(this, shard);
            byShard[shard] = local;
        }
        return local;
    }

    boolean tryTakeSlot() {
        return Limits.tryIncrement(inFlight, routes.maxInFlight());
    }

    void park(int shard) {
        parkedShards.accumulateAndGet(1L << shard, (parked, bit) -> parked | bit);
    }

    boolean hasParked() {
        return parkedShards.get() != 0;
    }

    /** Passes a slot on to the next parked shard in rotation, or frees it. Returns true if that is the caller's own shard. */
    boolean passSlot(int from) {
        int limit = routes.maxInFlight();
        while (true) {
            long parked = parkedShards.get();
            if (parked == 0 || (limit > 0 && inFlight.get() > limit)) {
                inFlight.decrementAndGet();
                // A shard may have parked just before the slot came free.
                if (!hasParked() || !tryTakeSlot()) {
                    return false;
                }
                continue;
            }
            int next = (from + 1 + Long.numberOfTrailingZeros(Long.rotateRight(parked, from + 1))) % Long.SIZE;
            if (parkedShards.compareAndSet(parked, parked & ~(1L << next))) {
                if (next != from) {
                    post.shard(next).post(new PoolMessage.RouteSlot(this));
                }
                return next == from;
            }
        }
    }
}
