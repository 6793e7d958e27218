package pgring.pool;

import static java.util.Objects.requireNonNull;

/**
 * How one shard's part of a pool borrows servers from other shards and lends them its own.
 *
 * <p>A hungry shard sets its bit and then looks for idle servers; a shard with a free server publishes that and then looks
 * at the bits. Both use volatile accesses, so one of the two always sees the other. A shard whose idle server goes
 * elsewhere looks at the bits too, and passes their demand on.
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

    /** Acts on the published share. Returns true if it must be called again once the grace has passed. */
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

    /** Only contention needs to know when a route was last served, so otherwise shards share no write for it. */
    void onServed(Route route, long nowNs) {
        if (pool.hungryShards.get() != 0 && nowNs - route.servedNs > GRACE_NS) {
            route.servedNs = nowNs;
        }
    }

    /**
     * Picks the shard that should get a free server rather than this one, and promises it the server. Routes take turns, so
     * one that has long had none goes first; otherwise the oldest waiter does.
     *
     * @param spare whether this shard's own waiters, if it has any, cannot use the server
     * @return the shard, or -1 to keep the server
     */
    int chooseBorrower(boolean spare, long nowNs) {
        long others = hungryOthers();
        if (others == 0) {
            return -1;
        }
        long ownTurnNs =
                spare ? nowNs : requireNonNull(queue.mostNeglected(null)).awaitsTurnSinceNs();
        refreshOutdated(others, ownTurnNs, nowNs);
        while (others != 0) {
            int best = neediest(others, nowNs);
            Share borrower = pool.share(best);
            if (!spare && !isAheadOfOwn(borrower, ownTurnNs, nowNs)) {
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
     * A sleeping shard's most neglected route may have been served elsewhere since, and then hides those behind it. They may
     * have been served too, so that shard is asked to look again rather than given a server.
     */
    private void refreshOutdated(long shards, long ownTurnNs, long nowNs) {
        for (long left = shards; left != 0; left &= left - 1) {
            int other = Long.numberOfTrailingZeros(left);
            Share theirs = pool.share(other);
            if (isWellBefore(theirs.runnerUpSinceNs, Math.min(theirs.awaitsTurnSinceNs(), ownTurnNs), nowNs)) {
                pool.askShard(other);
            }
        }
    }

    private int neediest(long shards, long nowNs) {
        int best = -1;
        long bestTurnNs = 0;
        long bestOldestNs = 0;
        for (long left = shards; left != 0; left &= left - 1) {
            int candidate = Long.numberOfTrailingZeros(left);
            long turnNs = pool.share(candidate).awaitsTurnSinceNs();
            long oldestNs = pool.share(candidate).oldestWaitSinceNs;
            if (best < 0
                    || isWellBefore(turnNs, bestTurnNs, nowNs)
                    || (!isWellBefore(bestTurnNs, turnNs, nowNs) && oldestNs < bestOldestNs)) {
                best = candidate;
                bestTurnNs = turnNs;
                bestOldestNs = oldestNs;
            }
        }
        return best;
    }

    private boolean isAheadOfOwn(Share other, long ownTurnNs, long nowNs) {
        long turnNs = other.awaitsTurnSinceNs();
        return isWellBefore(turnNs, ownTurnNs, nowNs)
                || (!isWellBefore(ownTurnNs, turnNs, nowNs)
                        && isWellBefore(other.oldestWaitSinceNs, queue.oldestSinceNs(), nowNs));
    }

    /** The margin grows with the wait, so that in a long queue a server does many transactions for each move. */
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
        long runnerUpSinceNs = runnerUp == null ? Long.MAX_VALUE : runnerUp.awaitsTurnSinceNs();
        if (share.runnerUpSinceNs != runnerUpSinceNs) {
            share.runnerUpSinceNs = runnerUpSinceNs;
        }
    }

    private void askIdleShards(int borrower, int servers) {
        for (int other = 0, wanted = servers; wanted > 0 && other < pool.post().shardCount(); other++) {
            int idle = other == borrower ? 0 : pool.share(other).idle;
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

    private long hungryOthers() {
        return pool.hungryShards.get() & ~(1L << shard);
    }
}
