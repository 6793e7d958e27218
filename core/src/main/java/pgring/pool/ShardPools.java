package pgring.pool;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;
import pgring.memory.Charge;
import pgring.memory.MemoryKind;
import pgring.memory.Meter;
import pgring.metrics.PoolStats;

/** The pools that one shard has a part in. Routine work visits only those with waiters. */
public final class ShardPools {
    /** A tick visits about this many waiters in one turn. A pool's waiters are visited together. */
    private static final int WAITERS_PER_SLICE = 512;

    private static final int USE_REVIEWS_PER_TICK = 256;
    private static final int RESTING_BYTES = 400;

    final Chain<ShardPool> waiting = new Chain<>();

    /** Pools to look at again within a fraction of a millisecond. */
    final Chain<ShardPool> urgent = new Chain<>();

    /** Tickets that have been granted a server, or have given up on one, and whose waiters have yet to hear. */
    final Chain<Ticket> runList = new Chain<>();

    final Meter meter;

    /** Each pool is in one of these. The awake ones stand in the order in which their use is next reviewed. */
    final Chain<ShardPool> awake = new Chain<>();

    final Chain<ShardPool> dormant = new Chain<>();

    /** What this shard counted for pools that have been put to rest, packed. */
    private final Map<PoolKey, byte[]> resting = new HashMap<>();

    private final Charge restingCharge = new Charge(MemoryKind.POOLS);
    private final int shard;

    /** The pools that the last tick has yet to visit. */
    private Iterator<ShardPool> ticking = Collections.emptyIterator();

    private long nowNs;
    private long nextUrgentReviewNs;

    public ShardPools(int shard, Meter meter) {
        this.meter = meter;
        this.shard = shard;
    }

    public ShardPool of(Pool pool) {
        Share share = pool.share(shard);
        if (share.local == null) {
            share.local = new ShardPool(pool, this);
            dormant.add(share.local.allNode);
            share.local.recount();
        }
        return share.local;
    }

    public List<ShardPool> all() {
        List<ShardPool> all = new ArrayList<>(awake.size() + dormant.size());
        awake.copyTo(all);
        dormant.copyTo(all);
        return all;
    }

    /** The keys that have statistics from before a rest. Some may have a pool again. */
    public List<PoolKey> restingKeys() {
        return List.copyOf(resting.keySet());
    }

    public @Nullable PoolStats statsBeforeRest(PoolKey key) {
        byte[] packed = resting.get(key);
        return packed == null ? null : PoolStats.unpack(packed);
    }

    public void setTime(long timeNs) {
        nowNs = timeNs;
    }

    /** Ends a turn. Returns how long the shard may sleep as far as its pools are concerned. */
    public long finishTurn() {
        continueTick();
        runWaiters();
        if (urgent.isEmpty()) {
            return ticking.hasNext() ? 0 : Long.MAX_VALUE;
        }
        if (nowNs >= nextUrgentReviewNs) {
            nextUrgentReviewNs = nowNs + Lending.GRACE_NS;
            for (int left = urgent.size(); left > 0 && !urgent.isEmpty(); left--) {
                ShardPool pool = requireNonNull(urgent.first());
                pool.leaveUrgent();
                pool.review();
            }
            runWaiters();
        }
        return ticking.hasNext() ? 0 : nextUrgentReviewNs - nowNs;
    }

    /** Begins a visit to every pool with waiters, unless one is under way. {@link #finishTurn} carries it out. */
    public void onTick() {
        letQuietPoolsSleep();
        if (!ticking.hasNext() && !waiting.isEmpty()) {
            ticking = waiting.toList().iterator();
        }
    }

    public void onReview(Pool pool) {
        pool.share(shard).onReviewBegun();
        ifPresent(pool, ShardPool::review);
    }

    public void onEvict(PoolMessage.Evict order) {
        ifPresent(order.pool(), local -> local.evict(order));
    }

    public void onFailWaiters(PoolMessage.FailWaiters order) {
        ifPresent(order.pool(), local -> local.failWaiters(order.error()));
    }

    public void onRest(Pool pool) {
        ifPresent(pool, local -> {
            local.allNode.unlink();
            local.recount();
            PoolStats earlier = requireNonNullElse(statsBeforeRest(pool.key()), PoolStats.ZERO);
            resting.put(pool.key(), earlier.plus(local.stats()).pack());
            countResting();
        });
    }

    public void onForget(PoolKey key) {
        resting.remove(key);
        countResting();
    }

    /** For a server of the pool, since it is traffic that makes a pool grow. */
    public void recount(Pool pool) {
        ifPresent(pool, ShardPool::recount);
    }

    int shard() {
        return shard;
    }

    long nowNs() {
        return nowNs;
    }

    private void letQuietPoolsSleep() {
        for (int left = USE_REVIEWS_PER_TICK; left > 0; left--) {
            ShardPool next = awake.first();
            if (next == null || !next.reviewUse()) {
                return;
            }
        }
    }

    private void countResting() {
        restingCharge.update(meter, (long) RESTING_BYTES * resting.size());
    }

    private void continueTick() {
        for (int left = WAITERS_PER_SLICE; left > 0 && ticking.hasNext(); ) {
            ShardPool pool = ticking.next();
            left -= Math.max(1, pool.waiters());
            pool.onTick();
        }
    }

    private void runWaiters() {
        for (Ticket ticket = runList.first(); ticket != null; ticket = runList.first()) {
            ticket.runNode.unlink();
            PooledServer server = ticket.granted == null ? null : ticket.takeServer();
            if (server == null) {
                ticket.waiter.onExhausted();
            } else if (server.isClosed()) {
                requireNonNull(ticket.serverPool).queueAgain(ticket);
            } else {
                ticket.waiter.onAssigned(server);
            }
        }
    }

    private void ifPresent(Pool pool, Consumer<ShardPool> action) {
        ShardPool local = pool.peekShare(shard).local;
        if (local != null) {
            action.accept(local);
        }
    }
}
