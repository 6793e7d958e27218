package pgring.server;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import pgring.config.Config;
import pgring.config.Keys;
import pgring.config.PoolSettings;
import pgring.context.ShardContext;
import pgring.pipeline.OwnQuery;
import pgring.pool.ConductorMessage;
import pgring.pool.Pool;
import pgring.pool.ShardPool;

/** One server's place in its pool: which shard counts it, and whether it goes back, is tested or closes when it is free. */
final class Membership {
    private static final long MIN_CHECK_DELAY_NS = 1_000_000_000L;
    private static final int NOWHERE = -1;

    private final ServerConnection server;
    private final Pool pool;
    private final Retirement retirement;

    /** Null unless the server counts among this shard's servers of its pool. */
    private @Nullable ShardPool local;

    /** The shard that expects the server, while it is on its way there. */
    private int destination = NOWHERE;

    private boolean live;
    private boolean expectedBack;
    private boolean hasServed;

    Membership(ServerConnection server, Pool pool, Retirement retirement) {
        this.server = server;
        this.pool = pool;
        this.retirement = retirement;
    }

    void join() {
        ShardContext context = server.context();
        live = true;
        pool.onServerLive();
        if (!server.profile().isSuperseded()) {
            server.reportPlainSession();
        }
        destination = context.index;
        settle();
    }

    void joinBorrowed() {
        live = true;
        pool.onServerLive();
        local = server.context().pools.of(pool);
        local.addBorrowed();
    }

    void depart(int shard) {
        local = null;
        destination = shard;
    }

    int destination() {
        return destination;
    }

    /** The server is on the shard that expects it. */
    void settle() {
        String reason = pool.isPaused() ? "pause mode" : orSuperseded(retirement.outdated());
        if (reason != null) {
            server.retire(reason);
            return;
        }
        destination = NOWHERE;
        server.becomeIdle();
        local = server.context().pools.of(pool);
        local.add(server);
    }

    /** The server runs SQL that is quick as a rule, so no other is opened in its place meanwhile. */
    void promiseReturn() {
        if (local != null && !expectedBack) {
            expectedBack = true;
            local.expectBack();
        }
    }

    void acceptEviction() {
        if (local != null && local.takeEviction()) {
            retirement.onEvicted();
        }
    }

    void afterUse() {
        if (server.context().config().get(Keys.SERVER_CHECK_DELAY) > 0 || !check(true)) {
            release(true);
        }
    }

    void reviewIdle(long heardNs) {
        ShardContext context = server.context();
        Config config = context.config();
        String reason = pool.vacancy().isWanted(context.nowNs())
                ? "a client needs the database to itself"
                : orSuperseded(retirement.due(context.nowNs(), false));
        int minimum = pool.isInUse() || pool.spec().database().forcedUser() != null
                ? pool.spec().settings().minPoolSize()
                : 0;
        if (hasServed || pool.liveServers() <= minimum) {
            askForReplacement();
        }
        if (reason != null) {
            server.retire(reason);
        } else if (context.hasPassed(server.idleSinceNs(), config.get(Keys.SERVER_IDLE_TIMEOUT))
                && pool.tryShrinkTo(minimum)) {
            live = false;
            server.retire("server idle timeout");
        } else if (pool.spec().rules().sharesServers()
                && server.session().mustDiscardWhileIdle(pool.knowledge().reach())) {
            requireNonNull(local).withhold(server);
            server.runThen(OwnQuery.simple("DISCARD ALL"), "reset query failed", () -> release(false));
        } else if (!retireIfSurplus()
                && context.hasPassed(heardNs, Math.max(MIN_CHECK_DELAY_NS, config.get(Keys.SERVER_CHECK_DELAY)))) {
            check(false);
        }
    }

    void leave() {
        if (live) {
            live = false;
            pool.onServerClosing();
        }
        if (destination != NOWHERE) {
            pool.onDeliveryFailed(destination);
        } else if (local != null) {
            local.remove(server);
            if (expectedBack) {
                local.stopExpecting();
            }
        }
        local = null;
    }

    void release(boolean justUsed) {
        if (justUsed) {
            hasServed = true;
            askForReplacement();
        }
        String reason = server.session().settings().areBeyondRepair()
                ? "a client left state that no reset removes"
                : orSuperseded(retirement.due(server.context().nowNs(), justUsed));
        if (reason != null) {
            server.retire(reason);
        } else if (justUsed
                && pool.logins().isCheckWanted()
                && server.profile().profile().isFromCatalog()) {
            // Now rather than at that client's turn, which would cost it its place in the queue.
            server.profile().check(server, () -> {});
        } else if (!retireIfSurplus()) {
            ShardPool home = requireNonNull(local);
            boolean wasExpected = expectedBack;
            expectedBack = false;
            server.becomeIdle();
            home.release(server);
            if (wasExpected) {
                home.stopExpecting();
            }
        }
    }

    /** Only for a server that is needed, or a pool would keep those of its busiest moment for ever. */
    private void askForReplacement() {
        if (retirement.takeNeedForReplacement(server.context().nowNs())) {
            server.context().tellConductor(new ConductorMessage.Ageing(server.permit()));
        }
    }

    private @Nullable String orSuperseded(@Nullable String reason) {
        return reason == null && server.profile().isSuperseded() ? Retirement.SUPERSEDED : reason;
    }

    private boolean retireIfSurplus() {
        PoolSettings settings = pool.spec().settings();
        if (!pool.tryShrinkTo(settings.poolSize() + settings.reservePoolSize())) {
            return false;
        }
        live = false;
        server.retire("too many servers in the pool");
        return true;
    }

    /** Returns false if health checks are off. */
    private boolean check(boolean justUsed) {
        String sql = server.context().config().serverCheckQuery();
        if (sql != null) {
            requireNonNull(local).withhold(server);
            server.runThen(OwnQuery.simple(sql), "test query failed", () -> release(justUsed));
        }
        return sql != null;
    }
}
