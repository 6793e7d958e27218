package pgring.pool;

import static java.util.Objects.requireNonNull;

/**
 * How one shard's part of a pool borrows servers from other shards and lends them its own.
 *
 * <p>A shard is hungry when it has waiters that a server on another shard could serve. It sets its bit in
 * {@link Pool#hungryShards} and then looks for idle servers; a shard with a free server publishes that and then looks at the
 * bits. Both use volatile accesses, so at least one of the two sees the other, and no waiter is left beside an idle server.
 */
final class Lending {
    /** A shard with servers of its own waits this long for one before it asks others, as moving one costs more. */
    static final long GRACE_NS = 250_000;

    /** How much longer another shard's waiter must have waited to be served before this shard's own. */
    private static final long UNFAIRNESS_NS = 2_000_000;

    private final Pool pool;
    private final int shard;
    private final Share share;
    private final WaitQueue queue;
    private boolean hungry;

    Lending(Pool pool, int shard, WaitQueue queue) {
        this.queue = queue;
        this.pool = pool;
        this.shard = shard;
        share = pool.share(shard);
    }

    boolean isHungry() {
        return hungry;
    }

    /** Marks the shard hungry or not, by its share. Returns true if it must be called again after {@link #GRACE_NS}. */
    boolean review(long nowNs) {
        int servers = share.servers;
        boolean wants = share.waiters > 0 && (servers == 0 || pool.liveServers() > servers);
        if (wants && !hungry && servers > 0 && nowNs - share.oldestWaitSinceNs < GRACE_NS) {
            return true;
        }
        if (wants) {
            publishNeglected();
        }
        if (wants != hungry) {
            hungry = wants;
            pool.hungryShards.addAndGet(wants ? 1L << shard : -(1L << shard));
            if (wants) {
                askForGrowth(share);
            } else {
                // Or an idle pool would keep a route whose clients have all gone.
                share.neglectedRoute = null;
            }
        }
        askIdleShards(shard, hungry ? share.unpromised() : 0);
        return false;
    }

    /** Hungry shards, and the conductor on their behalf, may have counted on an idle server that this shard has lost. */
    void onIdleGone() {
        for (long left = hungryOthers(); left != 0; left &= left - 1) {
            int other = Long.numberOfTrailingZeros(left);
            askIdleShards(other, pool.share(other).unpromised());
            askForGrowth(pool.share(other));
        }
    }

    /** Notes when a route was served, but only while a shard is hungry: a write that all shards share is costly. */
    void onServed(Route route, long nowNs) {
        if (pool.hungryShards.get() != 0 && nowNs - route.servedNs > GRACE_NS) {
            route.servedNs = nowNs;
        }
    }

    /**
     * Picks the shard that should get a free server rather than this one, and promises it the server. A route that has long gone
     * without one goes first; otherwise the oldest waiter does.
     *
     * @param spare whether this shard's own waiters, if it has any, cannot use the server
     * @return the shard, or -1 to keep the server
     */
    int chooseBorrower(boolean spare, long nowNs) {
        long others = hungryOthers();
        if (others == 0) {
            return -1;
        }
        long ownUnservedNs =
                spare ? nowNs : requireNonNull(queue.mostNeglected(null)).unservedSinceNs();
        refreshOutdated(others, ownUnservedNs, nowNs);
        while (others != 0) {
            int best = neediest(others, nowNs);
            Share borrower = pool.share(best);
            if (!spare && !isAheadOfOwn(borrower, ownUnservedNs, nowNs)) {
                return -1;
            }
            if (borrower.tryPromise(spare ? borrower.waiters : Math.min(1, borrower.waiters))) {
                return best;
            }
            others &= ~(1L << best);
        }
        return -1;
    }

    /**
     * A shard publishes its most neglected route and then sleeps. If that route has since been served elsewhere, the shard
     * looks satisfied although its second route may be overdue. That one may have been served too, so the shard is asked to
     * publish again rather than given a server.
     */
    private void refreshOutdated(long shards, long ownUnservedNs, long nowNs) {
        for (long left = shards; left != 0; left &= left - 1) {
            int other = Long.numberOfTrailingZeros(left);
            Share theirs = pool.share(other);
            if (isWellBefore(theirs.runnerUpSinceNs, Math.min(theirs.unservedSinceNs(), ownUnservedNs), nowNs)) {
                pool.askShard(other);
            }
        }
    }

    private int neediest(long shards, long nowNs) {
        int best = -1;
        long bestUnservedNs = 0;
        long bestOldestNs = 0;
        for (long left = shards; left != 0; left &= left - 1) {
            int candidate = Long.numberOfTrailingZeros(left);
            long unservedNs = pool.share(candidate).unservedSinceNs();
            long oldestNs = pool.share(candidate).oldestWaitSinceNs;
            if (best < 0
                    || isWellBefore(unservedNs, bestUnservedNs, nowNs)
                    || (!isWellBefore(bestUnservedNs, unservedNs, nowNs) && oldestNs < bestOldestNs)) {
                best = candidate;
                bestUnservedNs = unservedNs;
                bestOldestNs = oldestNs;
            }
        }
        return best;
    }

    private boolean isAheadOfOwn(Share other, long ownUnservedNs, long nowNs) {
        long unservedNs = other.unservedSinceNs();
        return isWellBefore(unservedNs, ownUnservedNs, nowNs)
                || (!isWellBefore(ownUnservedNs, unservedNs, nowNs)
                        && isWellBefore(other.oldestWaitSinceNs, queue.oldestSinceNs(), nowNs));
    }

    /** Earlier by 2 ms and by a quarter of the wait. The margin lets a server do many transactions between two moves. */
    private static boolean isWellBefore(long oneNs, long otherNs, long nowNs) {
        return oneNs < otherNs - Math.max(UNFAIRNESS_NS, (nowNs - otherNs) / 4);
    }

    private void publishNeglected() {
        Lane most = requireNonNull(queue.mostNeglected(null));
        if (share.neglectedQueuedNs != most.queuedNs || share.neglectedRoute != most.route) {
            share.neglectedRoute = most.route;
            share.neglectedQueuedNs = most.queuedNs;
        }
        Lane runnerUp = queue.mostNeglected(most);
        long runnerUpSinceNs = runnerUp == null ? Long.MAX_VALUE : runnerUp.unservedSinceNs();
        if (share.runnerUpSinceNs != runnerUpSinceNs) {
            share.runnerUpSinceNs = runnerUpSinceNs;
        }
    }

    private void askIdleShards(int borrower, int servers) {
        for (int other = 0, wanted = servers; wanted > 0 && other < pool.post().shardCount(); other++) {
            int idle = other == borrower ? 0 : pool.peekShare(other).idle;
            if (idle > 0) {
                wanted -= idle;
                pool.askShard(other);
            }
        }
    }

    private void askForGrowth(Share needy) {
        if (pool.standing().mayGrow() && needy.uncovered() > 0) {
            pool.askConductor();
        }
    }

    boolean areOthersHungry() {
        return hungryOthers() != 0;
    }

    private long hungryOthers() {
        return pool.hungryShards.get() & ~(1L << shard);
    }
}
