package pgring.conductor;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import pgring.pool.Pool;
import pgring.pool.PoolMessage;
import pgring.pool.Share;

/** Chooses whose server closes when a pool needs one and its database, user or host is at the cap. */
final class Evictions {
    /** A pool has one order under way at a time, and gives it this long. */
    private static final long ORDER_VALID_NS = 100_000_000;

    /** A pool with no server at all waits this long before it takes one that another pool is using. */
    private static final long STARVED_NS = 50_000_000;

    /** A server idle for this long is not missed. */
    private static final long DORMANT_NS = 1_000_000_000;

    /** A pool that ignored an order may be in long transactions. It goes last for this long per pool under the cap. */
    private static final long PASSED_OVER_NS = 1_000_000_000;

    /** A search settles for the best among this many pools, so that its cost does not grow with the cap. */
    private static final int SAMPLE = 64;

    /** How long the finding of a search through all the pools is trusted. Thousands may ask at the same tick. */
    private static final long FINDING_VALID_NS = 5_000_000;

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

    /** Orders a server closed for the needy pool, if one may be. Returns how many pools it looked at. */
    static int makeRoom(Ledger needy, Account full, long nowNs) {
        return nowNs < needy.evictingUntilNs ? 0 : new Evictions(needy, full, nowNs).search();
    }

    /** Each search goes on where the last one ended. It passes the sample's size only to find an idle server. */
    private int search() {
        Contention contention = full.contention();
        if (nowNs < contention.fruitlessUntilNs && sinceNs >= contention.fruitlessSinceNs) {
            return 0;
        }
        Ledger victim = null;
        PoolMessage.Evict order = null;
        boolean sampleSuffices = nowNs < contention.noneIdleUntilNs;
        int seen = 0;
        for (; seen < full.holders.size() && (seen < SAMPLE || !sampleSuffices); seen++) {
            Ledger other = requireNonNull(full.holders.first());
            full.holders.add(other.holderNodeIn(full));
            PoolMessage.Evict possible = orderFor(other);
            if (possible != null && (victim == null || isBetterVictim(other, victim))) {
                victim = other;
                order = possible;
                sampleSuffices |= hasUnclaimedIdle(other);
            }
        }
        if (!sampleSuffices) {
            contention.noneIdleUntilNs = nowNs + FINDING_VALID_NS;
        }
        if (victim != null && order != null) {
            send(order, victim);
        } else if (needy.permits == 0 && seen == full.holders.size()) {
            contention.fruitlessUntilNs = nowNs + FINDING_VALID_NS;
            contention.fruitlessSinceNs = sinceNs;
        }
        return seen;
    }

    private void send(PoolMessage.Evict order, Ledger victim) {
        needy.evictingUntilNs = nowNs + ORDER_VALID_NS;
        needy.evictingIn = full;
        if (order.minIdleNs() != DORMANT_NS) {
            victim.orders = ordersUnderWay(victim) + 1;
            victim.askedNs = nowNs;
        }
        victim.askedShard = shardToAsk(victim);
        victim.pool.post().shard(victim.askedShard).post(order);
    }

    /** What may be asked of that pool now, if anything. */
    private PoolMessage.@Nullable Evict orderFor(Ledger other) {
        if (other.pool.liveServers() == 0 || (other == needy && needy.applications.isEmpty())) {
            return null;
        }
        boolean richer = other.permits > needy.permits + 1;
        boolean held = !richer && needy.applications.isEmpty() && nowNs < other.hold.endsNs();
        boolean older = sinceNs < other.oldestWaitSinceNs();
        boolean due = richer ? overdue || older : needy.isStarved() && overdue && older;
        // A shard holds only one order for a busy server.
        boolean evenIfBusy = due && !held && ordersUnderWay(other) == 0;
        if (!evenIfBusy && !hasUnclaimedIdle(other)) {
            return null;
        }
        long idleNs = held ? other.hold.idleAllowedNs() : 0;
        return new PoolMessage.Evict(
                other.pool, needy.isStarved() || richer || overdue ? idleNs : DORMANT_NS, evenIfBusy);
    }

    private boolean isBetterVictim(Ledger one, Ledger other) {
        boolean oneIdle = hasUnclaimedIdle(one);
        if (oneIdle != hasUnclaimedIdle(other)) {
            return oneIdle;
        }
        long forgottenNs = nowNs - PASSED_OVER_NS * full.pools;
        long oneAskedNs = Math.max(one.askedNs, forgottenNs);
        long otherAskedNs = Math.max(other.askedNs, forgottenNs);
        if (!oneIdle && oneAskedNs != otherAskedNs) {
            return oneAskedNs < otherAskedNs;
        }
        return one.permits != other.permits ? one.permits > other.permits : one.hold.endsNs() < other.hold.endsNs();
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
            Share share = pool.peekShare(shard);
            int score = share.servers() > 0 ? 1 + share.idle() : 0;
            if (score > bestScore) {
                best = shard;
                bestScore = score;
            }
        }
        return best;
    }
}
