package pgring.pool;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;
import pgring.config.Keys;
import pgring.config.PoolSettings;
import pgring.memory.Charge;
import pgring.memory.MemoryKind;
import pgring.metrics.PoolCounters;
import pgring.metrics.PoolStats;
import pgring.metrics.ShedLimit;
import pgring.wire.PgError;

/** One shard's part of a pool: its idle servers and its waiters. Borrowing and releasing here involve nobody else. */
public final class ShardPool {
    /** How many idle servers are tried for one that suits the waiter as it is. */
    private static final int SERVERS_TRIED = 32;

    private static final long EVICTION_VALID_NS = 100_000_000;

    /** What it costs while dormant, without its counters and the pool's welcomes. */
    private static final int BYTES = 220;

    /** Without servers and waiters, it goes dormant once nothing has been counted for this long. */
    private static final long QUIET_NS = 1_000_000_000;

    private final Charge charge = new Charge(MemoryKind.POOLS);
    final Chain.Node<ShardPool> allNode = new Chain.Node<>(this);

    private final Pool pool;
    private final int hash;
    private final ShardPools owner;
    private final Share share;
    private final PoolCounters counters = new PoolCounters();

    /** Null while it is dormant. */
    private @Nullable WorkingSet working;

    /** Servers that still run the query of a client that has left, each with what frees that client's route slot. */
    private @Nullable Map<PooledServer, Runnable> deserted;

    /** Null unless servers are being set aside while others wait. */
    private @Nullable Streaks streaks;

    /** Null until a server has been reopened for one waiter. */
    private @Nullable Heirs heirs;

    private int servers;
    private int impatientWaiters;
    private long evictUntilNs;

    ShardPool(Pool pool, ShardPools owner) {
        this.pool = pool;
        hash = pool.key().hashCode();
        this.owner = owner;
        share = pool.share(owner.shard());
    }

    public Pool pool() {
        return pool;
    }

    /** For counting. */
    public PoolCounters counters() {
        working().counted = true;
        return counters;
    }

    /** For reading, which leaves a dormant pool as it is. */
    public PoolStats stats() {
        return counters.snapshot();
    }

    /** Whether its pool has been put to rest, and its statistics have passed to {@link ShardPools#statsBeforeRest}. */
    public boolean isGone() {
        return !allNode.isLinked();
    }

    /** Brings its charge up to date. */
    public void recount() {
        int ownBytes = BYTES + (working == null ? 0 : WorkingSet.BYTES) + counters.footprint();
        charge.update(owner.meter, isGone() ? 0 : ownBytes + pool.welcomes().footprint());
    }

    /** Asks for a login or a query of pgring's, which no limit holds back. The waiter hears of its server in any case. */
    public void request(Ticket ticket) {
        if (grantOrQueue(ticket, null) == Admission.GRANTED) {
            owner.runList.add(ticket.runNode);
        }
    }

    /** Asks for a client's query. */
    public Admission request(Ticket ticket, ShardRoute route) {
        return grantOrQueue(ticket, route);
    }

    /** Counts a client's query that will share another's server. Returns false if it must queue like any other. */
    public boolean admitToBatch(Ticket ticket, ShardRoute route) {
        assert !ticket.isWaiting() && !ticket.inFlight : "a ticket is used twice at once";
        boolean limited = pool.spec().settings().maxRouteInFlight() > 0;
        if (pool.isPaused() || queue().readyCount() > 0 || (limited && !route.tryTakeSlot())) {
            return false;
        }
        ticket.route = route;
        ticket.holdsSlot = limited;
        countInFlight(ticket);
        return true;
    }

    /** Whoever would get the next free server. */
    public @Nullable Waiter nextWaiter() {
        Ticket next = pool.isPaused() ? null : queue().peek();
        return next == null ? null : next.waiter;
    }

    /** That waiter will share another's server instead. */
    public void admitNextToBatch() {
        Ticket ticket = requireNonNull(queue().next(owner.nowNs()));
        leaveQueue(ticket);
        countInFlight(ticket);
        publish();
    }

    /** The same for this pool on every shard and in every run. */
    public int hash() {
        return hash;
    }

    private void countInFlight(Ticket ticket) {
        if (streaks != null) {
            streaks.onServed(owner.nowNs());
        }
        if (ticket.route != null) {
            ticket.inFlight = true;
            ticket.route.inFlight++;
            working().lending.onServed(ticket.route.route, owner.nowNs());
        }
    }

    private Admission grantOrQueue(Ticket ticket, @Nullable ShardRoute route) {
        assert !ticket.isWaiting() && !ticket.inFlight : "a ticket is used twice at once";
        PoolSettings settings = pool.spec().settings();
        ticket.route = route;
        ticket.sinceNs = owner.nowNs();
        boolean limited = route != null && settings.maxRouteInFlight() > 0;
        ticket.holdsSlot =
                route != null && limited && ((heirs != null && heirs.returnSlot(ticket, route)) || route.tryTakeSlot());
        boolean admitted = !limited || ticket.holdsSlot;
        ticket.keepsTurn |= isHeir(ticket);
        boolean mayRun = admitted && !pool.isPaused() && !isHeir(ticket);
        PooledServer own = mayRun && streaks != null ? streaks.ownOf(ticket.waiter) : null;
        ticket.streak = own == null ? 0 : ticket.streak + 1;
        PooledServer free = own == null && mayRun && !idle().isEmpty() && queue().readyCount() == 0
                ? chooseIdle(ticket.waiter)
                : own;
        if (free != null) {
            grant(ticket, free);
            publish();
            return Admission.GRANTED;
        }
        ShedLimit shed =
                route == null || ticket.keepsTurn ? null : WaiterLimits.count(pool, ticket, route, settings, admitted);
        if (shed != null) {
            WaiterLimits.uncount(pool, ticket);
            ticket.finish();
            return shed == ShedLimit.MAX_POOL_WAITERS ? Admission.POOL_FULL : Admission.ROUTE_FULL;
        }
        ticket.pool = this;
        if (!working().waitingNode.isLinked()) {
            owner.waiting.add(working().waitingNode);
        }
        if (route != null) {
            route.waiting++;
        }
        if (route == null || admitted) {
            admit(ticket);
        } else {
            queue().addGated(ticket);
            route.gate(ticket);
        }
        return Admission.QUEUED;
    }

    /** Whether a waiter now could only be served by somebody else's transaction ending. */
    public boolean isExhausted() {
        return pool.isPaused() || (pool.standing().atLimit() && share.inbound() == 0 && pool.idleServers() == 0);
    }

    /** A server that was expected, newly opened or lent, has arrived. It serves a waiter here before it may move again. */
    public void add(PooledServer server) {
        servers++;
        idle().add(server.idleNode());
        Ticket heir = heirs == null ? null : heirs.takeServed();
        if (heir != null) {
            leaveQueue(heir);
            grant(heir, server);
            owner.runList.add(heir.runNode);
        }
        serve();
        share.onDeliveryEnded();
        review();
    }

    /** A server is being opened for this ticket, whose next request here waits for just that one. */
    public void expectFor(Ticket heir) {
        if (heirs == null) {
            heirs = new Heirs();
        }
        heirs.expect(heir);
        share.expectServer();
    }

    /** That server is ready. The step {@link #add}s it, or closes it. */
    public void deliverTo(Ticket heir, Runnable arrival) {
        Heirs all = requireNonNull(heirs);
        all.serveNext(all.end(heir) ? heir : null);
        arrival.run();
        if (all.takeServed() != null) {
            admit(heir);
        }
    }

    /** That server will not come. Without an error, the ticket waits for any other. */
    public void stopExpectingFor(Ticket heir, @Nullable PgError error) {
        if (requireNonNull(heirs).end(heir)) {
            if (error == null) {
                admit(heir);
            } else {
                fail(heir, error);
            }
        }
        stopExpecting();
    }

    /** A server has come from the previous process, together with its borrower. */
    public void addBorrowed() {
        servers++;
        publish();
    }

    /** One of this shard's servers will be free once it is reset, so no other need be opened in its place. */
    public void expectBack() {
        share.expectServer();
    }

    /** What {@link #expectBack} announced, or a server that was being opened, has come or will not. */
    public void stopExpecting() {
        share.stopExpectingServer();
        review();
    }

    /** A client that has written is about to release this server. It had asked for it so long after its last answer. */
    public void onWritten(Ticket ticket, PooledServer server, long pauseNs, long loanNs) {
        // Another shard's waiters could not have streaks of the same length.
        if (pauseNs < Streaks.MAX_PAUSE_NS
                && queue().readyCount() > 0
                && !working().lending.areOthersHungry()) {
            streaks().offer(server, pauseNs, loanNs, ticket.streak + 1, queue().readyCount());
        }
    }

    /** A server is clean and free. */
    public void release(PooledServer server) {
        if (takeEviction()) {
            server.retire("evicted");
            return;
        }
        Runnable freeSlot = takeDeserted(server);
        if (!lend(server, queue().readyCount() == 0) && !setsAside(server)) {
            idle().add(server.idleNode());
        }
        serve();
        if (freeSlot != null) {
            freeSlot.run();
        }
    }

    /** Whether a server must close for another pool. If so, the caller sees to it. */
    public boolean takeEviction() {
        if (evictUntilNs == 0) {
            return false;
        }
        boolean due = owner.nowNs() < evictUntilNs;
        evictUntilNs = 0;
        return due;
    }

    /** An idle server is busy with a health check until it is released. */
    public void withhold(PooledServer server) {
        server.idleNode().unlink();
        publish();
    }

    /** One of this shard's servers is closing. */
    public void remove(PooledServer server) {
        server.idleNode().unlink();
        servers--;
        publish();
        Runnable freeSlot = takeDeserted(server);
        if (freeSlot != null) {
            freeSlot.run();
        }
    }

    /** Looks at everything again, after something changed elsewhere. */
    public void review() {
        if (working == null) {
            return;
        }
        serve();
        boolean exhausted = impatientWaiters > 0 && isExhausted();
        if (exhausted || (impatientWaiters > 0 && queue().hasGated())) {
            for (Ticket ticket : queue().toList()) {
                // A ticket without a lane is held back by its route's limit, so it too waits for another's transaction.
                if (ticket.pool == this && ticket.impatient && !isHeir(ticket) && (exhausted || ticket.lane == null)) {
                    ticket.finish();
                    owner.runList.add(ticket.runNode);
                }
            }
        }
        if (share.uncovered() > 0 && pool.standing().mayGrow()) {
            pool.askConductor();
        }
    }

    /** The configuration or the pauses have changed, so routes may have more slots too. */
    public void onReconfigured() {
        if (working == null) {
            return;
        }
        for (Ticket ticket : queue().toList()) {
            if (ticket.pool == this && ticket.route != null && ticket.lane == null) {
                ticket.route.retry();
            }
        }
        review();
    }

    void admit(Ticket ticket) {
        if (isHeir(ticket)) {
            queue().addGated(ticket);
            requireNonNull(heirs).park(ticket);
            return;
        }
        queue().addReady(ticket, this, owner.nowNs());
        serve();
        if (pool.standing().mayGrow() && share.uncovered() > 0) {
            pool.askConductor();
        }
    }

    /** The ticket's server has closed before its waiter could take it. */
    void queueAgain(Ticket ticket) {
        ticket.server = null;
        ticket.pool = this;
        owner.waiting.add(working().waitingNode);
        if (ticket.route != null) {
            ticket.inFlight = false;
            ticket.route.inFlight--;
            ticket.route.waiting++;
        }
        admit(ticket);
    }

    void makeImpatient(Ticket ticket) {
        ticket.impatient = true;
        impatientWaiters++;
        owner.urgent.add(working().urgentNode);
    }

    void awaitReturn(PooledServer server, Runnable freeSlot) {
        if (deserted == null) {
            deserted = new HashMap<>();
        }
        deserted.put(server, freeSlot);
    }

    void withdraw(Ticket ticket) {
        leaveQueue(ticket);
        publish();
    }

    int waiters() {
        return queue().size();
    }

    void leaveUrgent() {
        working().urgentNode.unlink();
    }

    /** Goes dormant if it has been quiet, and else to the back of the awake pools. Returns false if it is too soon to tell. */
    boolean reviewUse() {
        WorkingSet set = working();
        if (owner.nowNs() - set.lookedNs < QUIET_NS) {
            return false;
        }
        if (set.counted || servers > 0 || !set.isEmpty()) {
            set.counted = false;
            set.lookedNs = owner.nowNs();
            owner.awake.add(allNode);
        } else {
            working = null;
            counters.fold();
            owner.dormant.add(allNode);
            recount();
        }
        return true;
    }

    void onTick() {
        PoolSpec spec = pool.spec();
        PgError failure = pool.standing().failure();
        long downTimeoutNs = spec.config().get(Keys.SERVER_DOWN_TIMEOUT);
        for (Ticket ticket : queue().toList()) {
            long waitedNs = owner.nowNs() - ticket.sinceNs;
            if (ticket.pool == this
                    && failure != null
                    && downTimeoutNs > 0
                    && waitedNs >= downTimeoutNs
                    && pool.liveServers() == 0
                    && !pool.isPaused()) {
                fail(ticket, failure);
            } else if (ticket.pool == this) {
                ticket.waiter.onStillWaiting(waitedNs);
            }
        }
        review();
        // No event says that the reserve is due, a backoff has passed or another pool's server may be taken, so ask.
        if (share.uncovered() > 0
                && pool.standing().permits()
                        < spec.settings().poolSize() + spec.settings().reservePoolSize()) {
            pool.askConductor();
        }
        if (streaks != null && !streaks.takeUse()) {
            streaks = null;
        }
        if (queue().isEmpty() && streaks == null) {
            working().waitingNode.unlink();
        }
    }

    void failWaiters(PgError error) {
        for (Ticket ticket : queue().toList()) {
            if (ticket.pool == this) {
                fail(ticket, error);
            }
        }
    }

    void evict(PoolMessage.Evict order) {
        PooledServer coldest = idle().first();
        if (coldest != null && owner.nowNs() - coldest.idleSinceNs() >= order.minIdleNs()) {
            coldest.retire("evicted");
        } else if (order.evenIfBusy()) {
            evictUntilNs = owner.nowNs() + EVICTION_VALID_NS;
        }
    }

    private WorkingSet working() {
        return working != null ? working : wake();
    }

    private WorkingSet wake() {
        WorkingSet set = new WorkingSet(this, owner.shard(), owner.nowNs());
        working = set;
        if (!isGone()) {
            owner.awake.add(allNode);
            recount();
        }
        return set;
    }

    private WaitQueue queue() {
        return working().queue;
    }

    private Chain<PooledServer> idle() {
        return working().idle;
    }

    private @Nullable Runnable takeDeserted(PooledServer server) {
        return deserted == null || deserted.isEmpty() ? null : deserted.remove(server);
    }

    private boolean isHeir(Ticket ticket) {
        return heirs != null && heirs.isExpected(ticket);
    }

    private static void fail(Ticket ticket, PgError error) {
        ticket.finish();
        ticket.waiter.onNoServer(error);
    }

    private void leaveQueue(Ticket ticket) {
        queue().remove(ticket);
        WaiterLimits.uncount(pool, ticket);
        ticket.pool = null;
        if (ticket.route != null) {
            ticket.route.waiting--;
        }
        if (ticket.impatient) {
            ticket.impatient = false;
            impatientWaiters--;
        }
    }

    /** No waiter's code runs here, beneath whoever released a server. It runs from the shard's run list. */
    private void serve() {
        if (streaks != null) {
            streaks.expireInto(idle(), owner.nowNs());
        }
        while (!idle().isEmpty() && queue().readyCount() > 0 && !pool.isPaused()) {
            Ticket ticket = idle().size() == 1
                    ? queue().nextFor(requireNonNull(idle().first()), owner.nowNs())
                    : requireNonNull(queue().next(owner.nowNs()));
            leaveQueue(ticket);
            grant(ticket, chooseIdle(ticket.waiter));
            owner.runList.add(ticket.runNode);
        }
        publish();
        PooledServer spare = idle().first();
        while (spare != null && lend(spare, true)) {
            spare = idle().first();
        }
    }

    private Streaks streaks() {
        if (streaks == null) {
            streaks = new Streaks(owner.nowNs());
        }
        return streaks;
    }

    private boolean setsAside(PooledServer server) {
        if (queue().wouldReopenEarly(server, owner.nowNs())) {
            streaks().keepForItsKind(server);
            return true;
        }
        return streaks != null
                && queue().readyCount() > 0
                && streaks.keeps(server, owner.nowNs() - queue().oldestSinceNs());
    }

    /** The last one used that needs nothing first, or else the last that needs only a scrub, or only other settings. */
    private PooledServer chooseIdle(Waiter waiter) {
        if (idle().size() == 1 || pool.spec().config().get(Keys.SERVER_ROUND_ROBIN)) {
            return requireNonNull(idle().first());
        }
        PooledServer suitable = null;
        PooledServer usable = null;
        PooledServer candidate = idle().last();
        for (int tried = 0; candidate != null && tried < SERVERS_TRIED; tried++) {
            boolean canUse = waiter.canUse(candidate);
            usable = usable == null && canUse ? candidate : usable;
            if (canUse && waiter.prefers(candidate)) {
                if (!waiter.needsScrubOf(candidate)) {
                    return candidate;
                }
                suitable = suitable == null ? candidate : suitable;
            }
            candidate = candidate.idleNode().previous();
        }
        return suitable != null ? suitable : usable != null ? usable : requireNonNull(idle().first());
    }

    private void grant(Ticket ticket, PooledServer chosen) {
        chosen.idleNode().unlink();
        countInFlight(ticket);
        if (ticket.holdsSlot) {
            ticket.server = chosen;
        }
        ticket.serverPool = this;
        ticket.granted = chosen;
        chosen.reserve();
    }

    private boolean lend(PooledServer server, boolean spare) {
        int borrower = working().lending.chooseBorrower(spare, owner.nowNs());
        if (borrower < 0) {
            return false;
        }
        server.idleNode().unlink();
        servers--;
        // The borrower may get the server at once, and nobody must then still count it as idle here.
        publish();
        server.lendTo(borrower);
        return true;
    }

    private void publish() {
        if (share.oldestWaitSinceNs != queue().oldestSinceNs()) {
            share.oldestWaitSinceNs = queue().oldestSinceNs();
        }
        if (share.waiters != queue().readyCount()) {
            share.waiters = queue().readyCount();
        }
        if (share.servers != servers) {
            share.servers = servers;
        }
        int idleBefore = share.idle;
        if (idleBefore != idle().size()) {
            share.idle = idle().size();
        }
        if (idleBefore > idle().size()) {
            working().lending.onIdleGone();
        }
        if (working().lending.review(owner.nowNs())
                || impatientWaiters > 0
                || (streaks != null && streaks.hasServers())) {
            if (!working().urgentNode.isLinked()) {
                owner.urgent.add(working().urgentNode);
            }
        } else {
            working().urgentNode.unlink();
        }
    }
}
