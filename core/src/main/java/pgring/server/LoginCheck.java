package pgring.server;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import pgring.collect.Chain;
import pgring.context.ShardContext;
import pgring.context.Watched;
import pgring.pool.LoginProfile;
import pgring.pool.LoginState;
import pgring.pool.Pool;
import pgring.pool.PooledServer;
import pgring.pool.StandIn;
import pgring.pool.Ticket;
import pgring.pool.Waiter;
import pgring.wire.PgError;

/**
 * Brings a pool's {@link LoginState} up to date for all the logins that overlap it, so that a storm borrows one server. It
 * may give up: {@link ClientIdentity} then checks before the client's first request. The shard that starts it owns it.
 */
final class LoginCheck implements Waiter, Watched {
    /** How long it waits for somebody else's transaction to end. */
    private static final long BUSY_NS = 100_000_000;

    private static final long LONGEST_NS = 5_000_000_000L;

    private final Chain.Node<Watched> watchNode = new Chain.Node<>(this);
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private final Ticket ticket = new Ticket(this);
    private final Servers servers;
    private final ShardContext context;
    private final Pool pool;
    private final LoginState state;
    private final long beganNs;

    private LoginCheck(Servers servers, Pool pool) {
        this.servers = servers;
        this.pool = pool;
        context = servers.context;
        state = pool.logins();
        beganNs = context.commons.clock.nowNs();
    }

    /** Runs {@code then} on the caller's shard, at once as a rule. The caller must be keeping the pool alive. */
    static void await(Servers servers, Pool pool, long notBeforeNs, Runnable then) {
        await(servers, pool, notBeforeNs, true, then);
    }

    private static void await(Servers servers, Pool pool, long notBeforeNs, boolean mayRepeat, Runnable then) {
        LoginState state = pool.logins();
        ShardContext context = servers.context;
        // A pool without servers opens one for the login, which is the best check of all.
        if (state.known().isCheckedSince(notBeforeNs)
                || pool.liveServers() == 0
                || pool.isPaused()
                || StandIn.orPrimary(pool) != pool
                || (state.foundBusyNs > context.nowNs() - ClientIdentity.MAX_AGE_NS && isStuck(pool))) {
            then.run();
            return;
        }
        LoginCheck own = new LoginCheck(servers, pool);
        CompletableFuture<Void> running = state.runningCheck.compareAndExchange(null, own.ended);
        // Another's check may have begun before the change that this login must see. The one after it has not.
        Runnable next = running != null && mayRepeat ? () -> await(servers, pool, notBeforeNs, false, then) : then;
        pool.retainAgain();
        var _ = (running == null ? own.ended : running)
                .thenRun(() -> context.complete(() -> {
                    next.run();
                    pool.release();
                }));
        if (running == null) {
            own.start();
        }
    }

    private void start() {
        context.watch(this);
        LoginProfile latest = state.known().latest();
        if (latest == null || latest.isFromCatalog()) {
            advance();
        } else {
            new Dedicated(servers, pool, null, Map.of(), new OwnBackend()).tryLeavingRoom();
        }
    }

    /** Asks for servers until one has answered, or a new one has logged in. */
    private void advance() {
        if (!watchNode.isLinked()) {
            return;
        }
        ticket.finish();
        if (state.known().isCheckedSince(beganNs)) {
            end();
        } else {
            context.pools.of(pool).request(ticket);
        }
    }

    @Override
    public boolean prefers(PooledServer server) {
        return true;
    }

    @Override
    public void onAssigned(PooledServer assigned) {
        ServerConnection server = (ServerConnection) assigned;
        LoginState.Known known = state.known();
        if (server.profile().isSupersededIn(known) || known.isCheckedSince(beganNs)) {
            server.giveBackUnused();
            advance();
        } else {
            server.profile().check(server, this::advance);
        }
    }

    @Override
    public void onExhausted() {
        throw new IllegalStateException("it waits even in an exhausted pool");
    }

    @Override
    public void onStillWaiting(long waitedNs) {
        if (pool.isPaused() || (waitedNs >= BUSY_NS && isStuck(pool))) {
            state.foundBusyNs = context.nowNs();
            end();
        }
    }

    @Override
    public void onNoServer(PgError error) {
        end();
    }

    @Override
    public Chain.Node<Watched> watchNode() {
        return watchNode;
    }

    @Override
    public void onTick() {
        if (context.hasPassed(beganNs, LONGEST_NS)) {
            end();
        }
    }

    private void end() {
        if (watchNode.isLinked()) {
            watchNode.unlink();
            ticket.finish();
            state.runningCheck.set(null);
            ended.complete(null);
        }
    }

    /** Whether only the end of a client's transaction can yield a server: none is opening or closing, and none may open. */
    private static boolean isStuck(Pool pool) {
        Pool.Standing standing = pool.standing();
        return pool.idleServers() == 0
                && (standing.failure() != null || (standing.atLimit() && standing.permits() <= pool.liveServers()));
    }

    /** For a role that may not read the catalog, a real login is the check. */
    private final class OwnBackend implements Dedicated.Outcome {
        private final int generation = state.known().generation();

        @Override
        public void onServer(ServerConnection server) {
            server.profile().read(server, _ -> {
                server.retire("login checked");
                advance();
            });
        }

        @Override
        public void onNoServer(PgError error) {
            if (error.isFatal()) {
                state.onRefused(generation, error, beganNs);
            }
            advance();
        }
    }
}
