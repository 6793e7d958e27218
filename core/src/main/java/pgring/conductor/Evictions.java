package pgring.conductor;

import org.jspecify.annotations.Nullable;
import pgring.pool.Pool;
import pgring.pool.PoolMessage;
import pgring.pool.Share;

/** Chooses whose server closes when a pool needs one and its database or user is at the cap. */
final class Evictions {
    /** A pool has one order under way at a time, and gives it this long. */
    private static final long ORDER_VALID_NS = 100_000_000;

    /** A pool with no server at all waits this long before it takes one that another pool is using. */
    private static final long STARVED_NS = 50_000_000;

    /** A server idle for this long is not missed. */
    private static final long DORMANT_NS = 1_000_000_000;

    /** A pool that gave up no server may be in long transactions. The others are asked first, for this long each. */
    private static final long PASSED_OVER_NS = 1_000_000_000;

    private final Ledger needy;
    private final Account full;
    private final long nowNs;
    private final long sinceNs;
    private final boolean overdue;

    private Evictions(Ledger needy, Account full, long nowNs) {
        this.needy = needy;
        this.full = full;
        this.nowNs = nowNs;
        sinceNs = needy.needsSinceNs();
        overdue = nowNs - sinceNs > STARVED_NS;
    }

    static void makeRoom(Ledger needy, Account full, long nowNs) {
        if (nowNs >= needy.evictingUntilNs && nowNs >= needy.nextSearchNs) {
            new Evictions(needy, full, nowNs).search();
        }
    }

    private void search() {
        Ledger victim = null;
        PoolMessage.Evict order = null;
        for (Ledger other : full.ledgers) {
            PoolMessage.Evict possible = orderFor(other);
            if (possible != null && (victim == null || isBetterVictim(other, victim))) {
                victim = other;
                order = possible;
            }
        }
        if (victim != null && order != null) {
            needy.evictingUntilNs = nowNs + ORDER_VALID_NS;
            needy.evictingIn = full;
            if (order.minIdleNs() != DORMANT_NS) {
                victim.orders = ordersUnderWay(victim) + 1;
                victim.askedNs = nowNs;
            }
            victim.askedShard = shardToAsk(victim);
            victim.pool.post().shard(victim.askedShard).post(order);
        } else if (overdue) {
            // Every returned permit has all blocked pools reviewed, and there may be thousands.
            needy.nextSearchNs = nowNs + STARVED_NS;
        }
    }

    /** What may be asked of that pool now, if anything. */
    private PoolMessage.@Nullable Evict orderFor(Ledger other) {
        if (other.pool.liveServers() == 0 || (other == needy && needy.applications.isEmpty())) {
            return null;
        }
        boolean richer = other.permits > needy.permits + 1;
        boolean inTurn = !richer && needy.applications.isEmpty() && nowNs < other.turn.endsNs();
        boolean older = sinceNs < other.oldestWaitSinceNs();
        boolean due = richer ? overdue || older : needy.isStarved() && overdue && older;
        // A shard holds only one order for a busy server.
        boolean evenIfBusy = due && !inTurn && ordersUnderWay(other) == 0;
        if (!evenIfBusy && !hasUnclaimedIdle(other)) {
            return null;
        }
        long pauseNs = inTurn ? other.turn.pauseAllowedNs() : 0;
        return new PoolMessage.Evict(
                other.pool, needy.isStarved() || richer || overdue ? pauseNs : DORMANT_NS, evenIfBusy);
    }

    private boolean isBetterVictim(Ledger one, Ledger other) {
        boolean oneIdle = hasUnclaimedIdle(one);
        if (oneIdle != hasUnclaimedIdle(other)) {
            return oneIdle;
        }
        long forgottenNs = nowNs - PASSED_OVER_NS * full.ledgers.size();
        long oneAskedNs = Math.max(one.askedNs, forgottenNs);
        long otherAskedNs = Math.max(other.askedNs, forgottenNs);
        if (!oneIdle && oneAskedNs != otherAskedNs) {
            return oneAskedNs < otherAskedNs;
        }
        return one.permits != other.permits ? one.permits > other.permits : one.turn.endsNs() < other.turn.endsNs();
    }

    private boolean hasUnclaimedIdle(Ledger ledger) {
        return ledger.pool.idleServers() > ordersUnderWay(ledger);
    }

    private int ordersUnderWay(Ledger ledger) {
        return nowNs < ledger.askedNs + ORDER_VALID_NS ? ledger.orders : 0;
    }

    /** The shard with most idle servers. Busy ones are asked in rotation, as those of one shard may never come free. */
    private static int shardToAsk(Ledger victim) {
        Pool pool = victim.pool;
        int shards = pool.post().shardCount();
        int best = victim.askedShard;
        int bestScore = 0;
        for (int step = 1; step <= shards; step++) {
            int shard = (victim.askedShard + step) % shards;
            Share share = pool.share(shard);
            int score = share.servers() > 0 ? 1 + share.idle() : 0;
            if (score > bestScore) {
                best = shard;
                bestScore = score;
            }
        }
        return best;
    }
}
