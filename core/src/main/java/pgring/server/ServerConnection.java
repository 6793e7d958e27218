package pgring.server;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.net.SocketAddress;
import java.util.Set;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;
import pgring.config.Config;
import pgring.config.Keys;
import pgring.config.PoolSettings;
import pgring.context.ConnectionName;
import pgring.context.ShardContext;
import pgring.context.Watched;
import pgring.control.ConnectionInfo;
import pgring.control.ConnectionState;
import pgring.io.Socket;
import pgring.pool.Permit;
import pgring.pool.Pool;
import pgring.pool.PooledServer;
import pgring.pool.ShardPool;
import pgring.protocol.CancelKey;
import pgring.protocol.Exchange;
import pgring.protocol.OwnQuery;
import pgring.protocol.Parameters;
import pgring.tls.TlsContext;
import pgring.transport.Link;
import pgring.transport.LinkOwner;
import pgring.wire.ByteSink;
import pgring.wire.Frame;
import pgring.wire.FrameSplitter;
import pgring.wire.Frames;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** A server that has logged in, until its backend is gone. It belongs to one shard at a time. */
public final class ServerConnection implements PooledServer, LinkOwner, Exchange.Events, Watched, ServerState {
    /** How long a backend that was told to go may keep its permit. */
    private static final long FAREWELL_NS = 10_000_000_000L;

    private static final long MIN_CHECK_DELAY_NS = 1_000_000_000L;
    private static final int MAX_CANCELS = 4;
    private static final byte[] TERMINATE = Frames.of('X', new byte[0]);

    private enum Phase {
        /** Not yet counted by its pool. */
        NEW,
        IDLE,
        BORROWED,
        /** Free, but a cancel request may still reach it. */
        AWAITING_CANCEL,
        MOVING,
        CLOSING,
        GONE
    }

    private final Chain.Node<PooledServer> idleNode = new Chain.Node<>(this);
    private final Chain.Node<Watched> watchNode = new Chain.Node<>(this);
    private final FrameSplitter splitter = new FrameSplitter();
    private final Permit permit;
    private final Pool pool;
    private final Backend backend;
    private final Link link;
    private final Exchange exchange;
    private final Retirement retirement;
    private final SocketAddress localAddress;

    private Servers servers;
    private ShardContext context;

    /** Null unless the server counts among this shard's servers of its pool. */
    private @Nullable ShardPool local;

    private Phase phase = Phase.NEW;
    private @Nullable Borrower borrower;
    private @Nullable ByteSink relay;
    private @Nullable PgError fatal;
    private boolean live;
    private boolean expectedBack;
    private int cancels;
    private int destination;
    private long phaseSinceNs;
    private long usedNs;
    private long heardNs;

    ServerConnection(Servers servers, Permit permit, Object target, Backend backend) {
        this.servers = servers;
        this.permit = permit;
        this.backend = backend;
        context = servers.context;
        pool = permit.pool();
        link = backend.link();
        localAddress = link.socket().localAddress();
        exchange = new Exchange(backend.id(), pool.key().user(), backend.reported(), link, this, context.workspace);
        retirement = new Retirement(context, pool, target, backend.endpoint());
        usedNs = context.nowNs();
        heardNs = usedNs;
        context.watch(this);
        link.handTo(this);
    }

    public Exchange exchange() {
        return exchange;
    }

    public Link link() {
        return link;
    }

    @Override
    public Pool pool() {
        return pool;
    }

    public long id() {
        return backend.id();
    }

    @Override
    public boolean isDedicated() {
        return permit.isDedicated();
    }

    @Override
    public @Nullable String outdated() {
        return retirement.outdated();
    }

    /** Whether its host has ceased to be the primary. */
    public boolean isDeposed() {
        return retirement.isDeposed();
    }

    public void borrow(Borrower newBorrower) {
        borrower = newBorrower;
        phase = Phase.BORROWED;
        phaseSinceNs = context.nowNs();
    }

    /** From now on the server's bytes go there unread. */
    public void relayTo(ByteSink sink) {
        relay = sink;
    }

    /** A client has finished with a server that is quiet and idle. */
    public void giveBack() {
        usedNs = context.nowNs();
        if (cancels > 0) {
            borrower = null;
            phase = Phase.AWAITING_CANCEL;
        } else if (context.config().get(Keys.SERVER_CHECK_DELAY) > 0 || !check()) {
            release(true);
        }
    }

    /** Runs the SQL that clears up after a client, if there is any, and gives the server back. */
    public void resetAndGiveBack(String sql) {
        if (sql.isEmpty()) {
            giveBack();
        } else if (cancels > 0) {
            borrow(Recovery.afterCancel(this, sql));
        } else {
            runThen(OwnQuery.simple(sql), "reset query failed", this::giveBack);
        }
    }

    /** Asks PostgreSQL to cancel what this server is doing, and keeps the server from others until that is over. */
    public void cancel(Runnable then) {
        CancelKey key = backend.key();
        if (key == null || cancels >= MAX_CANCELS) {
            then.run();
            return;
        }
        cancels++;
        TlsContext tls = link.tls() == null ? null : context.commons.tls().forServers();
        new Canceller(context, key, settled -> {
                    onCancelEnded(settled);
                    then.run();
                })
                .start(backend.address(), backend.endpoint().host(), tls);
    }

    /** Closes the server. Its borrower, who is taken to be the caller, is not told. */
    @Override
    public void retire(String reason) {
        if (phase == Phase.CLOSING || phase == Phase.GONE) {
            return;
        }
        leavePool(reason);
        if (exchange.owesClient() && link.isOpen()) {
            cancel(() -> {});
        }
        if (relay == null && exchange.isBetweenRequests()) {
            link.send(TERMINATE);
        }
        context.watch(this);
        link.finish();
    }

    /** Closes the server and tells its borrower. */
    public void kill(PgError error) {
        Borrower last = borrower;
        retire(error.message());
        if (last != null) {
            last.onServerLost(error);
        }
    }

    @Override
    public int onInput(DirectBuffer buffer, int offset, int length) {
        heardNs = context.nowNs();
        if (relay != null) {
            relay.forward(buffer, offset, length);
            return length;
        }
        return splitter.split(buffer, offset, length, exchange.responses());
    }

    @Override
    public void afterInput() {
        if (fatal != null) {
            kill(fatal);
        } else if (borrower != null) {
            borrower.afterResponses();
        }
    }

    /** A server's input waits only for the rest of a message, whose size the exchange bounds. */
    @Override
    public int bytesNeeded(DirectBuffer buffer, int offset, int length) {
        return Integer.MAX_VALUE;
    }

    @Override
    public void onBadInput(PgError error) {
        name().warn("bad input from the server: " + error.message());
        kill(PgError.fatal(SqlState.CONNECTION_FAILURE, error.message()));
    }

    @Override
    public void onClosed(@Nullable String failure) {
        if (phase != Phase.CLOSING) {
            kill(PgError.fatal(
                    SqlState.CONNECTION_FAILURE, "server conn crashed?" + (failure == null ? "" : " " + failure)));
        }
        vanish();
    }

    @Override
    public void onCongestion(boolean congested) {
        if (borrower != null) {
            borrower.onServerCongestion(congested);
        }
    }

    @Override
    public void onReady(boolean transactionEnded) {
        if (borrower != null) {
            borrower.onReady(transactionEnded);
        }
    }

    @Override
    public void onError(PgError error) {
        if (error.isFatal()) {
            fatal = error;
        }
        if (borrower != null) {
            borrower.onError(error);
        }
    }

    @Override
    public void onStatementEvent(Exchange.StatementEvent event) {
        if (borrower != null) {
            borrower.onStatementEvent(event);
        }
    }

    @Override
    public void onNotification(Frame frame) {
        if (borrower != null) {
            borrower.onNotification(frame);
        }
    }

    @Override
    public Chain.Node<PooledServer> idleNode() {
        return idleNode;
    }

    @Override
    public long idleSinceNs() {
        return usedNs;
    }

    @Override
    public void lendTo(int shard) {
        local = null;
        phase = Phase.MOVING;
        destination = shard;
        watchNode.unlink();
        context.counters.onServerHandOver();
        link.detach();
    }

    @Override
    public void onDetached(Socket socket) {
        context.post(destination, new Servers.Arrival(this, socket));
    }

    @Override
    public Chain.Node<Watched> watchNode() {
        return watchNode;
    }

    @Override
    public void onTick() {
        if (phase == Phase.CLOSING) {
            if (context.hasPassed(phaseSinceNs, FAREWELL_NS)) {
                vanish();
            }
            return;
        }
        if (servers.resolver.hasDropped(context, backend.endpoint(), backend.address())) {
            retirement.onAddressDropped();
        }
        if (phase == Phase.IDLE) {
            reviewIdle();
        } else if (!exchange.isRunningOwnQuery()) {
            heardNs = context.nowNs();
        } else if (context.hasPassed(
                Math.max(heardNs, phaseSinceNs), context.config().get(Keys.SERVER_CONNECT_TIMEOUT))) {
            kill(PgError.fatal(SqlState.CONNECTION_FAILURE, "the server does not answer (server_connect_timeout)"));
        }
        if (borrower != null) {
            borrower.onTick();
        }
    }

    @Override
    public @Nullable ConnectionState state() {
        return switch (phase) {
            case NEW -> ConnectionState.SERVER_LOGIN;
            case IDLE -> ConnectionState.SERVER_IDLE;
            case BORROWED ->
                requireNonNull(borrower).clientId() == 0
                        ? ConnectionState.SERVER_TESTED
                        : ConnectionState.SERVER_ACTIVE;
            case AWAITING_CANCEL -> ConnectionState.SERVER_BEING_CANCELED;
            case MOVING, CLOSING, GONE -> null;
        };
    }

    @Override
    public ConnectionInfo describe() {
        return new ConnectionInfo(
                backend.id(),
                context.index,
                requireNonNull(state()),
                pool.key().database(),
                pool.key().user(),
                Parameters.readable(requireNonNullElse(exchange.reported().get("application_name"), "")),
                relay == null ? "none" : "physical",
                backend.address(),
                localAddress,
                context.epochMsOf(retirement.bornNs()),
                context.epochMsOf(Math.max(usedNs, phaseSinceNs)),
                0,
                phase == Phase.BORROWED ? context.nowNs() - phaseSinceNs : 0,
                outdated() != null,
                borrower == null ? 0 : borrower.clientId(),
                backend.key() == null ? 0 : backend.key().pid(),
                link.tlsDescription(),
                exchange.cachedStatements(),
                Set.of(),
                link.unsentBytes());
    }

    ShardContext context() {
        return context;
    }

    boolean isBeingCancelled() {
        return cancels > 0;
    }

    void joinPool() {
        live = true;
        pool.onServerLive();
        pool.welcomes().onServerLogin(exchange.reported(), context.nowNs());
        destination = context.index;
        phase = Phase.MOVING;
        settle();
    }

    void arrive(Servers newServers, Socket socket) {
        servers = newServers;
        context = newServers.context;
        exchange.moveTo(context.workspace);
        link.adopt(context.transport, socket);
        context.watch(this);
        link.resume();
        if (phase == Phase.MOVING) {
            settle();
        }
    }

    /** Runs SQL that is quick as a rule, so no other server is opened in this one's place meanwhile. */
    void runThen(OwnQuery query, String failure, Runnable then) {
        if (local != null && !expectedBack) {
            expectedBack = true;
            local.expectBack();
        }
        Errand.run(this, query, error -> {
            if (error == null && !exchange.isInTransaction()) {
                then.run();
            } else if (phase == Phase.BORROWED) {
                name().warn(failure + ": " + (error == null ? "it left a transaction open" : error.message()));
                retire(failure);
            }
        });
    }

    private void settle() {
        String reason = pool.isPaused() ? "pause mode" : outdated();
        if (reason != null) {
            retire(reason);
            return;
        }
        borrower = null;
        phase = Phase.IDLE;
        local = context.pools.of(pool);
        local.add(this);
    }

    private void release(boolean justUsed) {
        String reason = exchange.settings().areBeyondRepair()
                ? "a client loaded a library"
                : retirement.due(context.nowNs(), justUsed);
        if (reason != null) {
            retire(reason);
        } else if (!retireIfSurplus()) {
            ShardPool home = requireNonNull(local);
            boolean wasExpected = expectedBack;
            expectedBack = false;
            borrower = null;
            phase = Phase.IDLE;
            home.release(this);
            if (wasExpected) {
                home.stopExpecting();
            }
        }
    }

    private void reviewIdle() {
        Config config = context.config();
        String reason = retirement.due(context.nowNs(), false);
        int minimum = pool.isInUse() || pool.spec().database().forcedUser() != null
                ? pool.spec().settings().minPoolSize()
                : 0;
        if (reason != null) {
            retire(reason);
        } else if (context.hasPassed(usedNs, config.get(Keys.SERVER_IDLE_TIMEOUT)) && pool.tryShrinkTo(minimum)) {
            live = false;
            retire("server idle timeout");
        } else if (!retireIfSurplus()
                && context.hasPassed(heardNs, Math.max(MIN_CHECK_DELAY_NS, config.get(Keys.SERVER_CHECK_DELAY)))) {
            check();
        }
    }

    private boolean retireIfSurplus() {
        PoolSettings settings = pool.spec().settings();
        if (!pool.tryShrinkTo(settings.poolSize() + settings.reservePoolSize())) {
            return false;
        }
        live = false;
        retire("too many servers in the pool");
        return true;
    }

    /** Returns false if health checks are off. */
    private boolean check() {
        String sql = context.config().serverCheckQuery();
        if (sql != null) {
            boolean justUsed = phase != Phase.IDLE;
            requireNonNull(local).withhold(this);
            runThen(OwnQuery.simple(sql), "test query failed", () -> release(justUsed));
        }
        return sql != null;
    }

    private void onCancelEnded(boolean settled) {
        cancels--;
        if (!settled) {
            kill(PgError.fatal(
                    SqlState.CONNECTION_FAILURE, "a cancel request was not confirmed (cancel_wait_timeout)"));
        } else if (cancels == 0 && phase == Phase.AWAITING_CANCEL) {
            giveBack();
        } else if (cancels == 0 && borrower != null) {
            borrower.afterResponses();
        }
    }

    private void leavePool(String reason) {
        name().logClose(context, reason, retirement.bornNs());
        boolean wasMoving = phase == Phase.MOVING;
        phase = Phase.CLOSING;
        phaseSinceNs = context.nowNs();
        borrower = null;
        exchange.abandon();
        if (live) {
            live = false;
            pool.onServerClosing();
        }
        if (wasMoving) {
            pool.onDeliveryFailed(destination);
        } else if (local != null) {
            local.remove(this);
            if (expectedBack) {
                local.stopExpecting();
            }
        }
        local = null;
    }

    private void vanish() {
        if (phase != Phase.GONE) {
            phase = Phase.GONE;
            watchNode.unlink();
            link.close();
            permit.giveBack();
        }
    }

    private ConnectionName name() {
        return new ConnectionName(
                'S', backend.id(), pool.key().database(), pool.key().user(), backend.address());
    }
}
