package pgring.pool;

/**
 * How one shard's part of a pool borrows servers from other shards and lends them its own.
 *
 * <p>A hungry shard sets its bit and then looks for idle servers; a shard with a free server publishes that and then looks
 * at the bits. Both use volatile accesses, so one of the two always sees the other.
 */
final class Lending {
    /** A shard with servers of its own waits this long for one before it asks others, as moving one costs more. */
    static final long GRACE_NS = 250_000;

    /** How much longer another shard's waiter must have waited to be served before this shard's own. */
    private static final long UNFAIRNESS_NS = 2_000_000;

    private final Pool pool;
    private final int shard;
    private final Share share;
    private boolean hungry;

    Lending(Pool pool, int shard) {
        this.pool = pool;
        this.shard = shard;
        share = pool.share(shard);
    }

    /** Acts on the published share. Returns true if it must be called again once the grace has passed. */
    boolean review(long nowNs) {
        int servers = share.servers;
        boolean wants = share.waiters > 0 && (servers == 0 || pool.standing().permits() > servers + share.inbound());
        if (wants && !hungry && servers > 0 && nowNs - share.oldestWaitSinceNs < GRACE_NS) {
            return true;
        }
        if (wants != hungry) {
            hungry = wants;
            pool.hungryShards.addAndGet(wants ? 1L << shard : -(1L << shard));
        }
        for (int other = 0, wanted = hungry ? share.uncovered() : 0;
                wanted > 0 && other < pool.post().shardCount();
                other++) {
            if (other != shard && pool.share(other).idle > 0) {
                wanted -= pool.share(other).idle;
                pool.askShard(other);
            }
        }
        return false;
    }

    /**
     * Picks the shard that should get a free server rather than this one, and promises it the server.
     *
     * @param oldestOwnNs when this shard's oldest waiter began to wait, or {@link Long#MAX_VALUE}
     * @return the shard, or -1 to keep the server
     */
    int chooseBorrower(long oldestOwnNs, long nowNs) {
        long others = pool.hungryShards.get() & ~(1L << shard);
        boolean spare = oldestOwnNs == Long.MAX_VALUE;
        while (others != 0) {
            long threshold = spare ? Long.MAX_VALUE : oldestOwnNs - Math.max(UNFAIRNESS_NS, (nowNs - oldestOwnNs) / 4);
            int oldest = -1;
            for (long left = others; left != 0; left &= left - 1) {
                int candidate = Long.numberOfTrailingZeros(left);
                long sinceNs = pool.share(candidate).oldestWaitSinceNs;
                if (sinceNs < threshold) {
                    threshold = sinceNs;
                    oldest = candidate;
                }
            }
            if (oldest < 0) {
                return -1;
            }
            Share borrower = pool.share(oldest);
            if (borrower.tryExpectServer(spare ? borrower.waiters : Math.min(1, borrower.waiters))) {
                return oldest;
            }
            others &= ~(1L << oldest);
        }
        return -1;
    }
}
