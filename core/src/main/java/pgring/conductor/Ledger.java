package pgring.conductor;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;
import pgring.config.Config;
import pgring.config.Endpoint;
import pgring.config.Keys;
import pgring.config.PoolSettings;
import pgring.pool.ConductorMessage;
import pgring.pool.Permit;
import pgring.pool.Pool;
import pgring.pool.Share;
import pgring.wire.PgError;

/** The conductor's record of one pool. */
final class Ledger {
    private static final long MIN_BACKOFF_NS = 100_000_000;

    /** The longest pause while clients wait through an outage. */
    private static final long WAITING_BACKOFF_NS = 1_000_000_000;

    final Pool pool;
    final Account database;
    final Account user;
    final Reservation reservation = new Reservation(this);

    /** Requests for a dedicated connection that wait for room. */
    final ArrayDeque<ConductorMessage.WantDedicated> applications = new ArrayDeque<>(0);

    final Chain.Node<Ledger> blankNode = new Chain.Node<>(this);
    final MinimumHold hold = new MinimumHold();
    final Replacements replacements = new Replacements();
    private final Accounts<Endpoint> hostAccounts;
    private final List<Stake> stakes = new ArrayList<>(1);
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
    long blankSinceNs;
    private long attemptedNs;

    /** Until then, a server of another pool is being closed for this one. */
    long evictingUntilNs;

    @Nullable
    Account evictingIn;

    /** How many orders to close a server this pool has not answered, and when and to which shard the last one went. */
    int orders;

    long askedNs;
    int askedShard;

    Ledger(Pool pool, Account database, Account user, Accounts<Endpoint> hostAccounts) {
        this.hostAccounts = hostAccounts;
        this.pool = pool;
        this.database = database;
        this.user = user;
    }

    /** The pause grows with the outage, so that a short one ends quickly and a long one is probed rarely. */
    void onFailure(PgError error, long nowNs, Config config, RandomGenerator random) {
        long patienceNs = config.get(Keys.SERVER_DOWN_TIMEOUT);
        long longestPauseNs = config.get(Keys.SERVER_LOGIN_RETRY);
        // If nobody has tried for long, the server may have been up meanwhile, and this outage is a new one.
        if (failure == null || attemptedNs - retryAtNs > Math.max(patienceNs, WAITING_BACKOFF_NS)) {
            failingSinceNs = nowNs;
        }
        failure = error;
        if (!error.isFatal() && (patienceNs == 0 || nowNs - failingSinceNs < patienceNs)) {
            longestPauseNs = Math.min(longestPauseNs, WAITING_BACKOFF_NS);
        }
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

    /** The accounts that a connection to one of these hosts needs room in. */
    List<Account> accountsFor(List<Endpoint> hosts) {
        List<Account> accounts = new ArrayList<>(List.of(database, user));
        if (hostCap() > 0) {
            hosts.stream().distinct().forEach(host -> accounts.add(stakeAt(host).account));
        }
        return accounts;
    }

    /** All that it has a part in. */
    List<Account> accounts() {
        List<Account> accounts = new ArrayList<>(List.of(database, user));
        stakes.forEach(stake -> accounts.add(stake.account));
        return accounts;
    }

    /** The account whose cap is reached, if any. */
    @Nullable
    Account fullAccount(List<Endpoint> hosts) {
        for (Account account : accountsFor(hosts)) {
            if (account.isFullFor(this)) {
                return account;
            }
        }
        return null;
    }

    /** Gives up its places in the caps' lines, and its part in the hosts where it has nothing. */
    void leaveLines() {
        database.unblock(this);
        user.unblock(this);
        for (Iterator<Stake> each = stakes.iterator(); each.hasNext(); ) {
            Stake stake = each.next();
            stake.account.unblock(this);
            boolean awaitsRoom = pool.isInUse() && pool.hosts().contains(stake.host);
            if (stake.isEmpty() && !awaitsRoom && !reservation.isHeld()) {
                each.remove();
                hostAccounts.leave(stake.host);
            }
        }
    }

    /** For one that is dropped, and so has no permit anywhere. */
    void leaveLinesAndHosts() {
        leaveLines();
        stakes.forEach(stake -> hostAccounts.leave(stake.host));
        stakes.clear();
    }

    /** Its place in {@link Account#holders}. */
    Chain.Node<Ledger> holderNodeIn(Account account) {
        for (Stake stake : stakes) {
            if (stake.account == account) {
                return stake.holderNode;
            }
        }
        return account == database ? databaseHolderNode : userHolderNode;
    }

    /** The account's cap, or 0 if it has none. */
    int capOf(Account account) {
        PoolSettings settings = pool.spec().settings();
        return account == database
                ? settings.maxDbConnections()
                : account == user ? settings.maxUserConnections() : hostCap();
    }

    /** Whether pooled servers would still have room under every cap after one more dedicated connection. */
    boolean canSpareDedicated(List<Endpoint> hosts) {
        return accountsFor(hosts).stream().allMatch(account -> account.canSpareDedicated(capOf(account)));
    }

    Permit issuePooled(List<Endpoint> hosts, long nowNs) {
        Permit permit = issue(false, hosts);
        attemptedNs = nowNs;
        replacements.onServerOpening();
        permit.onLoginBegun(nowNs);
        loggingIn++;
        hold.onGranted(oldestWaitSinceNs());
        return permit;
    }

    Permit issueDedicated(List<Endpoint> hosts, boolean revocable) {
        Permit permit = issue(true, hosts);
        if (revocable) {
            addRevocable(permit);
        }
        return permit;
    }

    void assume(Permit permit, boolean revocable) {
        permit.countedAt().forEach(host -> stakeAt(host).count(permit.isDedicated(), 1));
        count(permit, 1);
        if (revocable) {
            addRevocable(permit);
        }
    }

    /** Returns whether the permit's login was still under way. */
    boolean endLogin(Permit permit) {
        boolean ended = permit.tryEndLogin();
        loggingIn -= ended ? 1 : 0;
        return ended;
    }

    /** The permit no longer counts at the other hosts that it might have reached. */
    void onReached(Permit permit, Endpoint reached) {
        for (Endpoint host : permit.countedAt()) {
            if (!host.equals(reached)) {
                leaveHost(permit, host);
            }
        }
        permit.countAt(reached);
    }

    void onReturned(Permit permit, long nowNs) {
        permit.countedAt().forEach(host -> leaveHost(permit, host));
        if (permit.isAgeing()) {
            replacements.onAgedServerGone(nowNs);
        }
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

    private void addRevocable(Permit permit) {
        database.addRevocable(permit);
        user.addRevocable(permit);
        permit.countedAt().forEach(host -> stakeAt(host).account.addRevocable(permit));
    }

    private int hostCap() {
        return pool.spec().config().get(Keys.MAX_HOST_CONNECTIONS);
    }

    private Stake stakeAt(Endpoint host) {
        for (Stake stake : stakes) {
            if (stake.host.equals(host)) {
                return stake;
            }
        }
        stakes.add(new Stake(this, host, hostAccounts.join(host)));
        return stakes.getLast();
    }

    private void leaveHost(Permit permit, Endpoint host) {
        Stake stake = stakeAt(host);
        stake.count(permit.isDedicated(), -1);
        stake.account.removeRevocable(permit);
    }

    /** Hosts are counted with or without a cap, so that one that a reload sets is exact at once. */
    private Permit issue(boolean dedicated, List<Endpoint> hosts) {
        Permit permit = new Permit(
                pool,
                dedicated,
                hosts.size() == 1 ? hosts : hosts.stream().distinct().toList());
        permit.countedAt().forEach(host -> stakeAt(host).count(dedicated, 1));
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
