package pgring.conductor;

import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.Endpoint;
import pgring.config.Keys;
import pgring.config.PoolSettings;
import pgring.io.Clock;
import pgring.log.Log;
import pgring.mail.Mailbox;
import pgring.pool.Catalog;
import pgring.pool.ConductorMessage;
import pgring.pool.Permit;
import pgring.pool.Pool;
import pgring.pool.PoolMessage;
import pgring.pool.PoolSpec;
import pgring.wire.PgError;

/**
 * Grants a permit for each server connection, so that pool, database, user and host caps are exact whatever the number of
 * shards. One thread owns it. A message only says which pool to look at; the conductor then reads that pool's current state
 * from its shares, so messages can be merged or late without harm.
 */
public final class Conductor {
    /** When a permit is freed, this many of the pools next in line have their claims read afresh and look for more room. */
    private static final int FRONT_OF_LINE = 8;

    private final Catalog catalog;
    private final Clock clock;
    private final RandomGenerator random;
    private final Placement placement;
    private final Freeze freeze = new Freeze();
    private final Ledgers ledgers;
    private final UnusedPools unused;

    /** Pools that lack their minimum size, a replacement or a dedicated connection. No shard asks again for those, so each round retries. */
    private final Set<Ledger> unsatisfied = new LinkedHashSet<>();

    private long nowNs;
    private long nextRoundNs;
    private long poolsVisited;

    public Conductor(Catalog catalog, Clock clock, RandomGenerator random, ShardLoads loads) {
        this.catalog = catalog;
        this.clock = clock;
        this.random = random;
        ledgers = new Ledgers(catalog.memory());
        unused = new UnusedPools(catalog, ledgers::drop, this::tellShards);
        placement = new Placement(loads, catalog.post().shardCount());
    }

    /** Handles what is waiting, and returns how long it may sleep if no message comes. */
    public long doWork() {
        Mailbox<ConductorMessage> mailbox = catalog.post().conductor();
        for (ConductorMessage message = mailbox.poll(); message != null; message = mailbox.poll()) {
            nowNs = clock.nowNs();
            handle(message);
        }
        nowNs = clock.nowNs();
        if (nowNs >= nextRoundNs) {
            nextRoundNs = nowNs + Placement.PERIOD_NS;
            placement.review(nowNs);
            List.copyOf(unsatisfied).forEach(this::review);
            ledgers.dropBlank(nowNs);
            unused.review(nowNs);
        }
        return nextRoundNs - nowNs;
    }

    /** All permits in use. For the owning thread only. */
    public int permitsInUse() {
        return ledgers.permits();
    }

    /** How often it has looked at a pool: a measure of its work that does not depend on the machine. */
    long poolsVisited() {
        return poolsVisited;
    }

    private void handle(ConductorMessage message) {
        switch (message) {
            case ConductorMessage.Review(Pool pool) -> {
                pool.onReviewBegun();
                reviewUnlessGone(pool);
            }
            case ConductorMessage.LoginEnded(Permit permit, PgError failure) -> onLoginEnded(permit, failure);
            case ConductorMessage.Retry(Pool pool) -> {
                Ledger ledger = ledgers.find(pool);
                if (ledger != null) {
                    ledger.hasten(nowNs);
                    review(ledger);
                }
            }
            case ConductorMessage.Reached(Permit permit, Endpoint host) -> {
                Ledger ledger = ledgers.of(permit.pool());
                ledger.onReached(permit, host);
                offerRoomOf(ledger);
            }
            case ConductorMessage.Ageing(Permit permit) -> {
                Ledger ledger = ledgers.of(permit.pool());
                permit.onAgeing();
                ledger.replacements.onAgeing();
                review(ledger);
            }
            case ConductorMessage.Displaced(Pool pool) -> {
                Ledger ledger = ledgers.of(pool);
                ledger.replacements.onDisplaced(nowNs);
                review(ledger);
            }
            case ConductorMessage.PermitReturned(Permit permit) -> onReturned(permit);
            case ConductorMessage.WantDedicated application
            when !catalog.contains(application.pool()) -> answer(application, null);
            case ConductorMessage.WantDedicated application -> {
                Ledger ledger = ledgers.of(application.pool());
                ledger.applications.add(application);
                review(ledger);
            }
            case ConductorMessage.ReviewAll() -> reviewAll();
            case ConductorMessage.Freeze order -> freeze.begin(order.watcher(), ledgers.all());
            case ConductorMessage.Thaw() -> {
                freeze.end();
                reviewAll();
            }
            case ConductorMessage.Credit(Pool pool) -> freeze.withCredit(pool, () -> reviewUnlessGone(pool));
            case ConductorMessage.Assume(Permit permit, boolean revocable) -> {
                Ledger ledger = ledgers.of(permit.pool());
                ledger.assume(permit, revocable);
                freeze.onAssumed(permit);
                review(ledger);
            }
        }
    }

    private void onLoginEnded(Permit permit, @Nullable PgError failure) {
        Ledger ledger = ledgers.of(permit.pool());
        boolean wasLoggingIn = ledger.endLogin(permit);
        if (failure == null) {
            ledger.failure = null;
            if (wasLoggingIn) {
                ledger.hold.onLoggedIn(permit.grantedNs(), nowNs);
            }
        } else {
            Config config = catalog.config();
            ledger.onFailure(failure, nowNs, config, random);
            long downTimeoutNs = config.get(Keys.SERVER_DOWN_TIMEOUT);
            boolean unreachable =
                    failure.isFatal() || (downTimeoutNs > 0 && nowNs - ledger.failingSinceNs >= downTimeoutNs);
            if (unreachable && ledger.pool.liveServers() == 0 && ledger.loggingIn == 0 && !ledger.pool.isPaused()) {
                tellShards(new PoolMessage.FailWaiters(ledger.pool, failure));
            }
        }
        review(ledger);
    }

    private void onReturned(Permit permit) {
        Ledger ledger = ledgers.of(permit.pool());
        ledger.onReturned(permit, nowNs);
        freeze.onReturned(permit);
        offerRoomOf(ledger);
    }

    /** The pool has freed a place under its caps. It goes to the strongest claim, which may be the pool's own. */
    private void offerRoomOf(Ledger ledger) {
        List<Account> accounts = ledger.accounts();
        for (Account account : accounts) {
            account.mostDeserving(FRONT_OF_LINE)
                    .forEach(next -> account.contention().put(next, nowNs));
            // A cap that is full for all the others may have room for the pool that reserved it.
            if (account.reservedFor != null) {
                review(account.reservedFor);
            }
        }
        Claim own = Claim.of(ledger, nowNs);
        admitBlocked(accounts, own);
        review(ledger);
        admitBlocked(accounts, null);
        for (Account account : accounts) {
            account.mostDeserving(FRONT_OF_LINE).forEach(this::review);
        }
    }

    /**
     * Reviews the pools that wait under these caps, strongest first, for as long as there is room. Each review takes
     * its pool out of the line or fills the cap, so this ends.
     *
     * @param rival if not null, only stronger claims than this are admitted
     */
    private void admitBlocked(List<Account> accounts, @Nullable Claim rival) {
        while (true) {
            Claim next = null;
            for (Account account : accounts) {
                Claim claim = account.nextToAdmit();
                next = claim != null && (next == null || claim.compareTo(next) < 0) ? claim : next;
            }
            if (next == null || (rival != null && next.compareTo(rival) >= 0)) {
                return;
            }
            review(next.ledger());
        }
    }

    private void reviewAll() {
        Config config = catalog.config();
        for (DatabaseConfig database : config.databases()) {
            String user = database.forcedUser();
            if (user != null && config.poolSettings(database, user).minPoolSize() > 0) {
                catalog.retain(database, user).release();
            }
        }
        // A pool without a ledger may have been given a minimum size, or been resumed.
        catalog.pools().forEach(ledgers::of);
        for (Ledger ledger : ledgers.all()) {
            // Whatever made logins fail may just have been put right.
            ledger.failure = null;
            review(ledger);
        }
    }

    private void reviewUnlessGone(Pool pool) {
        if (ledgers.find(pool) != null || catalog.contains(pool)) {
            review(ledgers.of(pool));
        }
    }

    private void review(Ledger ledger) {
        Pool pool = ledger.pool;
        poolsVisited++;
        ledger.leaveLines();
        unsatisfied.remove(ledger);
        grantDedicated(ledger);
        // Publish first, read the shares after: a new waiter is then either seen here, or sees that it should ask
        // again.
        publish(ledger);
        while (grantPooled(ledger)) {
            publish(ledger);
        }
        if (ledger.reservation.isHeld()) {
            if (ledger.reservation.hasLapsed(nowNs) || ledger.needsSinceNs() == Long.MAX_VALUE) {
                ledger.reservation.giveUp(nowNs);
                offerRoomOf(ledger);
                return;
            }
            unsatisfied.add(ledger);
        }
        boolean holdsOrWants = ledger.permits > 0
                || ledger.reservation.isHeld()
                || ledger.dedicatedPermits > 0
                || !ledger.applications.isEmpty()
                || wantsSpare(ledger);
        if (holdsOrWants || pool.isInUse()) {
            unused.remove(pool);
        } else {
            unused.add(pool, nowNs);
        }
        boolean blank =
                !holdsOrWants && ledger.failure == null && ledger.neediestShard() < 0 && !unsatisfied.contains(ledger);
        ledgers.onReviewed(ledger, blank, nowNs);
    }

    private void grantDedicated(Ledger ledger) {
        for (Iterator<ConductorMessage.WantDedicated> waiting = ledger.applications.iterator(); waiting.hasNext(); ) {
            ConductorMessage.WantDedicated application = waiting.next();
            Endpoint only = application.host();
            List<Endpoint> hosts = only == null ? ledger.pool.hosts() : List.of(only);
            Account full = ledger.fullAccount(hosts);
            Permit.Applicant applicant = application.applicant();
            boolean wanted = !applicant.hasGivenUp() && (!applicant.leavesRoom() || ledger.canSpareDedicated(hosts));
            boolean possible = full == null && !ledger.pool.isPaused();
            if (possible && wanted && !freeze.allows(ledger, !applicant.leavesRoom())) {
                unsatisfied.add(ledger);
            } else if (possible || !wanted || !application.waits()) {
                waiting.remove();
                answer(application, possible && wanted ? ledger.issueDedicated(hosts, applicant.leavesRoom()) : null);
            } else {
                unsatisfied.add(ledger);
                if (full != null) {
                    block(ledger, full, hosts);
                }
            }
        }
    }

    private void answer(ConductorMessage.WantDedicated application, @Nullable Permit permit) {
        catalog.post().shard(application.shard()).post(new PoolMessage.Dedicated(application.applicant(), permit));
    }

    private boolean grantPooled(Ledger ledger) {
        Pool pool = ledger.pool;
        int neediest = ledger.shortfall() > 0 ? ledger.neediestShard() : -1;
        boolean wanted = neediest >= 0 ? ledger.permits < limitOf(ledger) : wantsSpare(ledger);
        if (!wanted || pool.isPaused() || pool.spec().removed()) {
            return false;
        }
        List<Endpoint> hosts = pool.hosts();
        Account full = ledger.fullAccount(hosts);
        if (full != null || !mayLogIn(ledger) || (neediest < 0 && pool.vacancy().isWanted(nowNs))) {
            if (neediest < 0) {
                unsatisfied.add(ledger);
            } else if (full != null) {
                block(ledger, full, hosts);
            }
            return false;
        }
        if (!freeze.allows(ledger, neediest >= 0)) {
            return false;
        }
        int shard = neediest >= 0 ? neediest : pool.shardFor(ledger.permits);
        ledger.evictingUntilNs = 0;
        if (ledger.permits >= pool.spec().settings().poolSize()) {
            Log.warn(pool.key() + ": taking connection from reserve_pool");
        }
        Permit permit = ledger.issuePooled(hosts, nowNs);
        pool.share(shard).expectServer();
        catalog.post().shard(shard).post(new PoolMessage.Open(permit));
        return true;
    }

    private void block(Ledger ledger, Account full, List<Endpoint> hosts) {
        full.revokeToLeaveRoom(ledger.capOf(full));
        boolean madeRoomUnderOtherCap = nowNs < ledger.evictingUntilNs && ledger.evictingIn != full;
        if (madeRoomUnderOtherCap
                && ledger.isStarved()
                && ledger.reservation.tryHold(ledger.accountsFor(hosts), nowNs)) {
            ledger.evictingUntilNs = 0;
        }
        poolsVisited += Evictions.makeRoom(ledger, full, nowNs);
        full.contention().put(ledger, nowNs);
    }

    private boolean mayLogIn(Ledger ledger) {
        if (ledger.failure != null) {
            return ledger.loggingIn == 0 && nowNs >= ledger.retryAtNs;
        }
        // The first login shows whether the others could work.
        int parallel = ledger.pool.liveServers() == 0 ? 1 : catalog.config().get(Keys.MAX_PARALLEL_SERVER_LOGINS);
        return ledger.loggingIn < parallel;
    }

    private int limitOf(Ledger ledger) {
        PoolSettings settings = ledger.pool.spec().settings();
        long timeoutNs = settings.reservePoolTimeoutNs();
        boolean reserve = timeoutNs > 0 && nowNs - ledger.oldestWaitSinceNs() >= timeoutNs;
        return settings.poolSize() + (reserve ? settings.reservePoolSize() : 0);
    }

    /** Whether it wants a server that nobody is waiting for. */
    private boolean wantsSpare(Ledger ledger) {
        PoolSpec spec = ledger.pool.spec();
        return wantsMinimum(ledger)
                || (ledger.replacements.areWanted(nowNs)
                        && !spec.removed()
                        && !ledger.pool.isPaused()
                        && ledger.permits < spec.settings().poolSize());
    }

    private boolean wantsMinimum(Ledger ledger) {
        PoolSpec spec = ledger.pool.spec();
        boolean kept = ledger.pool.isInUse()
                || (spec.database().forcedUser() != null && !spec.database().auto());
        return kept
                && !catalog.isProvisional(ledger.pool)
                && !spec.removed()
                && ledger.permits < spec.settings().minPoolSize();
    }

    private void publish(Ledger ledger) {
        boolean full = ledger.permits >= ledger.pool.spec().settings().poolSize();
        Account fullAccount = ledger.fullAccount(ledger.pool.hosts());
        boolean capped = fullAccount != null;
        if (fullAccount != null && ledger.permits > 0) {
            // Its shards stop asking, so it must be looked at again when the cap has room.
            fullAccount.contention().put(ledger, nowNs);
        }
        boolean mayGrow = !full && (!capped || ledger.permits == 0) && !ledger.pool.isPaused();
        boolean atLimit = full || (capped && nowNs >= ledger.evictingUntilNs && ledger.permits > 0);
        ledger.pool.publish(new Pool.Standing(ledger.permits, mayGrow, atLimit, ledger.failure));
    }

    private void tellShards(PoolMessage message) {
        for (int shard = 0; shard < catalog.post().shardCount(); shard++) {
            catalog.post().shard(shard).post(message);
        }
    }
}
