package pgring.conductor;

import java.util.ArrayDeque;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;
import pgring.config.PoolSettings;
import pgring.pool.ConductorMessage;
import pgring.pool.Permit;
import pgring.pool.Pool;
import pgring.pool.Share;
import pgring.wire.PgError;

/** The conductor's record of one pool. */
final class Ledger {
    private static final long MIN_BACKOFF_NS = 100_000_000;

    final Pool pool;
    final Account database;
    final Account user;
    final Reservation reservation = new Reservation(this);

    /** Requests for a dedicated connection that wait for room. */
    final ArrayDeque<ConductorMessage.WantDedicated> applications = new ArrayDeque<>(0);

    final Chain.Node<Ledger> unusedNode = new Chain.Node<>(this);
    final MinimumHold hold = new MinimumHold();
    private final Chain.Node<Ledger> databaseHolderNode = new Chain.Node<>(this);
    private final Chain.Node<Ledger> userHolderNode = new Chain.Node<>(this);

    /** Pooled permits in use. */
    int permits;

    /** How many of them are for a login that has not ended. */
    int loggingIn;

    int dedicatedPermits;

    @Nullable
    PgError failure;

    long failingSinceNs;
    long retryAtNs;
    long unusedSinceNs;

    /** Until then, a server of another pool is being closed for this one. */
    long evictingUntilNs;

    @Nullable
    Account evictingIn;

    /** How many orders to close a server this pool has not answered, and when and to which shard the last one went. */
    int orders;

    long askedNs;
    int askedShard;

    Ledger(Pool pool, Account database, Account user) {
        this.pool = pool;
        this.database = database;
        this.user = user;
    }

    /** The pause grows with the outage, so that a short one ends quickly and a long one is probed rarely. */
    void onFailure(PgError error, long nowNs, long longestPauseNs, RandomGenerator random) {
        if (failure == null) {
            failingSinceNs = nowNs;
        }
        failure = error;
        long pauseNs = Math.min(longestPauseNs, Math.max(MIN_BACKOFF_NS, (nowNs - failingSinceNs) / 8));
        retryAtNs = nowNs + pauseNs - random.nextLong(pauseNs / 4 + 1);
    }

    void hasten(long nowNs) {
        retryAtNs = Math.min(retryAtNs, nowNs + MIN_BACKOFF_NS);
    }

    /** The shard whose waiter has waited longest with no server on its way, or -1. */
    int neediestShard() {
        int neediest = -1;
        for (int shard = 0; shard < pool.post().shardCount(); shard++) {
            Share share = pool.peekShare(shard);
            if (share.uncovered() > 0
                    && (neediest < 0
                            || share.oldestWaitSinceNs()
                                    < pool.peekShare(neediest).oldestWaitSinceNs())) {
                neediest = shard;
            }
        }
        return neediest;
    }

    /** When the oldest waiter with no server on its way began to wait, or {@link Long#MAX_VALUE}. */
    long oldestWaitSinceNs() {
        int shard = neediestShard();
        return shard < 0 ? Long.MAX_VALUE : pool.peekShare(shard).oldestWaitSinceNs();
    }

    /** Like {@link #oldestWaitSinceNs}, but a request for a dedicated connection counts as older than any waiter. */
    long needsSinceNs() {
        return applications.isEmpty() ? oldestWaitSinceNs() : 0;
    }

    /** Whether it cannot be served by a server of its own coming free: it has none, or wants a dedicated one. */
    boolean isStarved() {
        return permits == 0 || !applications.isEmpty();
    }

    /** The waiters that neither a server on its way nor an idle one on another shard will serve. */
    int shortfall() {
        int uncovered = 0;
        for (int shard = 0; shard < pool.post().shardCount(); shard++) {
            uncovered += pool.peekShare(shard).uncovered();
        }
        return uncovered - pool.idleServers();
    }

    /** The account whose cap is reached, if any. */
    @Nullable
    Account fullAccount() {
        return database.isFullFor(this) ? database : user.isFullFor(this) ? user : null;
    }

    /** Its place in {@link Account#holders}. */
    Chain.Node<Ledger> holderNodeIn(Account account) {
        return account == database ? databaseHolderNode : userHolderNode;
    }

    /** The account's cap, or 0 if it has none. */
    int capOf(Account account) {
        PoolSettings settings = pool.spec().settings();
        return account == database ? settings.maxDbConnections() : settings.maxUserConnections();
    }

    /** Whether pooled servers would still have room under both caps after one more dedicated connection. */
    boolean canSpareDedicated() {
        return database.canSpareDedicated(capOf(database)) && user.canSpareDedicated(capOf(user));
    }

    Permit issuePooled(long nowNs) {
        Permit permit = issue(false);
        permit.onLoginBegun(nowNs);
        loggingIn++;
        hold.onGranted(oldestWaitSinceNs());
        return permit;
    }

    Permit issueDedicated(boolean revocable) {
        Permit permit = issue(true);
        if (revocable) {
            database.addRevocable(permit);
            user.addRevocable(permit);
        }
        return permit;
    }

    /** Returns whether the permit's login was still under way. */
    boolean endLogin(Permit permit) {
        boolean ended = permit.tryEndLogin();
        loggingIn -= ended ? 1 : 0;
        return ended;
    }

    void onReturned(Permit permit, long nowNs) {
        count(permit, -1);
        endLogin(permit);
        if (permit.isDedicated()) {
            database.removeRevocable(permit);
            user.removeRevocable(permit);
        } else {
            hold.onServerLost(nowNs);
            orders = Math.max(0, orders - 1);
            askedNs = orders == 0 ? 0 : askedNs;
        }
    }

    private Permit issue(boolean dedicated) {
        Permit permit = new Permit(pool, dedicated);
        reservation.redeem();
        count(permit, 1);
        return permit;
    }

    private void count(Permit permit, int change) {
        if (permit.isDedicated()) {
            dedicatedPermits += change;
            database.dedicatedPermits += change;
            user.dedicatedPermits += change;
        } else {
            permits += change;
            if (permits == 0) {
                databaseHolderNode.unlink();
                userHolderNode.unlink();
            } else if (!databaseHolderNode.isLinked()) {
                database.holders.add(databaseHolderNode);
                user.holders.add(userHolderNode);
            }
        }
        database.permits += change;
        user.permits += change;
    }
}
