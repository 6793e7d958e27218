package pgring.pool;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.Consumer;
import pgring.collect.Chain;

/** The pools that one shard has a part in. Routine work visits only those with waiters. */
public final class ShardPools {
    final Chain<ShardPool> waiting = new Chain<>();

    /** Pools to look at again within a fraction of a millisecond. */
    final Chain<ShardPool> urgent = new Chain<>();

    /** Tickets that have been granted a server, or have given up on one, and whose waiters have yet to hear. */
    final Chain<Ticket> runList = new Chain<>();

    private final Chain<ShardPool> all = new Chain<>();
    private final int shard;
    private long nowNs;
    private long nextUrgentReviewNs;

    public ShardPools(int shard) {
        this.shard = shard;
    }

    public ShardPool of(Pool pool) {
        Share share = pool.share(shard);
        if (share.local == null) {
            share.local = new ShardPool(pool, this);
            all.add(share.local.allNode);
        }
        return share.local;
    }

    public List<ShardPool> all() {
        return all.toList();
    }

    public void setTime(long timeNs) {
        nowNs = timeNs;
    }

    /** Ends a turn. Returns how long the shard may sleep as far as its pools are concerned. */
    public long reviewUrgent() {
        runWaiters();
        if (urgent.isEmpty()) {
            return Long.MAX_VALUE;
        }
        if (nowNs >= nextUrgentReviewNs) {
            nextUrgentReviewNs = nowNs + Lending.GRACE_NS;
            for (int left = urgent.size(); left > 0 && !urgent.isEmpty(); left--) {
                ShardPool pool = requireNonNull(urgent.first());
                pool.urgentNode.unlink();
                pool.review();
            }
            runWaiters();
        }
        return nextUrgentReviewNs - nowNs;
    }

    public void onTick() {
        waiting.toList().forEach(ShardPool::onTick);
    }

    public void onReview(Pool pool) {
        pool.share(shard).reviewPosted.set(false);
        ifPresent(pool, ShardPool::review);
    }

    public void onEvict(PoolMessage.Evict order) {
        ifPresent(order.pool(), local -> local.evict(order));
    }

    public void onFailWaiters(PoolMessage.FailWaiters order) {
        ifPresent(order.pool(), local -> local.failWaiters(order.error()));
    }

    public void onForget(Pool pool) {
        ifPresent(pool, local -> local.allNode.unlink());
    }

    int shard() {
        return shard;
    }

    long nowNs() {
        return nowNs;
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
        ShardPool local = pool.share(shard).local;
        if (local != null) {
            action.accept(local);
        }
    }
}
