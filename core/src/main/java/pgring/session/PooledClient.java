package pgring.session;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.Set;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;
import pgring.config.Keys;
import pgring.config.PoolSettings;
import pgring.context.Watched;
import pgring.control.ConnectionInfo;
import pgring.control.ConnectionState;
import pgring.io.AddressText;
import pgring.io.Socket;
import pgring.metrics.PinReason;
import pgring.pool.Pool;
import pgring.pool.PoolSpec;
import pgring.pool.Route;
import pgring.pool.ShardPool;
import pgring.pool.Welcomes;
import pgring.protocol.ClientState;
import pgring.protocol.Parameters;
import pgring.server.ServerConnection;
import pgring.wire.Frame;
import pgring.wire.FrameHandler;
import pgring.wire.FrameSplitter;
import pgring.wire.MessageWriter;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;
import pgring.wire.SqlState;

/** An application's connection. It borrows a server when it has something to ask, and owns no buffer while it is idle. */
public final class PooledClient extends Client implements FrameHandler, Watched {
    private static final PgError SHUTTING_DOWN = PgError.fatal(SqlState.ADMIN_SHUTDOWN, "server shutting down");

    final ClientState session;
    final Wait wait = new Wait(this);

    /** This shard's part of the client's pool. */
    ShardPool home;

    Route route;

    @Nullable
    Listening listening;

    /** How many servers in a row have failed to take the client's settings. */
    int failedPreparations;

    private final Pool pool;
    private final int seat;
    private final FrameSplitter splitter = new FrameSplitter();
    private Chain.@Nullable Node<Watched> watchNode;
    private @Nullable Loan loan;
    private String application;
    private boolean welcomed;

    /** Whether it has yet to move to the route of its application_name. */
    private boolean renamed;

    /** Whether {@link #requestNs} is the start of a request that has yet to reach a server. */
    private boolean requesting;

    PooledClient(Sessions sessions, AuthenticatedLogin login, Pool pool) {
        super(sessions, login);
        this.pool = pool;
        seat = sessions.registry.nextSeat();
        home = sessions.context.pools.of(pool);
        Parameters startup = login.request().settings();
        route = pool.joinRoute(Parameters.readable(applicationOf(startup)));
        if (sessions.context.config().get(Keys.APPLICATION_NAME_ADD_HOST)) {
            String given = requireNonNullElse(startup.get("application_name"), "app");
            startup = startup.with("application_name", given + " - " + AddressText.of(name.address()));
        }
        application = applicationOf(startup);
        session = new ClientState(id(), startup, pool.spec().rules());
    }

    @Override
    public Pool pool() {
        return pool;
    }

    public Set<String> statementTexts() {
        return session.statementTexts();
    }

    @Override
    public void review() {
        wait.review();
        if (pool.spec().removed()) {
            fail(PgError.fatal(SqlState.UNKNOWN_DATABASE, "database removed"));
        } else if (waitsInVain() || (sessions.registry.isLastCall() && isBetweenTransactions() && !wait.isOn())) {
            fail(SHUTTING_DOWN);
        } else if (settings().clientIdleTimeoutNs() > 0) {
            sessions.context.watch(this);
        }
    }

    @Override
    public int onInput(DirectBuffer buffer, int offset, int length) {
        int taken = welcomed ? splitter.split(buffer, offset, length, this) : 0;
        home.counters().onReceived(taken);
        return taken;
    }

    @Override
    public boolean onFrameStart(Frame frame) {
        if (!link.isOpen()) {
            return false;
        }
        if (frame.type() == 'X') {
            if (loan == null || !loan.isAnswering()) {
                onGoodbye();
            }
            return false;
        }
        if (frame.type() == 'Q' && sessions.context.config().get(Keys.DISABLE_PQEXEC)) {
            throw new ProtocolViolation("PQexec disallowed");
        }
        if (loan == null) {
            // Answers must not pile up for a client that does not read them.
            if (wait.isQueued() || link.isCongested()) {
                return false;
            }
            // It moves only once it has something to ask, so that a storm of idle clients stays off the busy shards.
            if (listening == null && pool.shardFor(seat) != sessions.context.index) {
                unwatch();
                sessions.context.counters.onClientHandOver();
                leaveShard();
                return false;
            }
            if (wait.onFrame(frame)) {
                onRequestAnswered();
                return true;
            }
            if (waitsInVain()) {
                fail(SHUTTING_DOWN);
            }
        }
        return loan != null && loan.offer(frame);
    }

    @Override
    public void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last) {
        if (loan != null) {
            loan.offerRest(buffer, offset, length, last);
        }
    }

    @Override
    public void afterInput() {
        if (loan != null) {
            loan.afterRequests();
        }
    }

    @Override
    public int bytesNeeded(DirectBuffer buffer, int offset, int length) {
        return loan == null
                ? 0
                : session.bytesNeededOf(buffer.getByte(offset), buffer.getInt(offset + 1, BIG_ENDIAN) + 1);
    }

    @Override
    public void onCongestion(boolean congested) {
        if (!congested && listening != null && isBetweenTransactions()) {
            listening.deliverHeld();
        }
        if (loan != null) {
            loan.onClientCongestion(congested);
        } else if (!congested) {
            link.resume();
        }
    }

    @Override
    public void onDetached(Socket socket) {
        sessions.context.post(pool.shardFor(seat), new SessionMessage.Arrival(this, socket));
    }

    @Override
    public Chain.Node<Watched> watchNode() {
        if (watchNode == null) {
            watchNode = new Chain.Node<>(this);
        }
        return watchNode;
    }

    @Override
    public void onTick() {
        long idleTimeoutNs = settings().clientIdleTimeoutNs();
        if (wait.isForReplica()) {
            wait.onTick();
        } else if (idleTimeoutNs == 0) {
            unwatch();
        } else if (isBetweenTransactions() && !wait.isOn() && sessions.context.hasPassed(requestNs, idleTimeoutNs)) {
            fail(PgError.fatal(SqlState.IDLE_SESSION_TIMEOUT, "client_idle_timeout"));
        }
    }

    @Override
    public ConnectionState state() {
        return loan != null
                ? ConnectionState.CLIENT_ACTIVE
                : wait.isOn() ? ConnectionState.CLIENT_WAITING : ConnectionState.CLIENT_IDLE;
    }

    @Override
    public ConnectionInfo describe() {
        long nowNs = sessions.context.nowNs();
        return describe(new Details(
                application,
                "none",
                waitNs(),
                loan == null ? 0 : nowNs - loan.sinceNs(),
                loan == null ? 0 : loan.serverId(),
                session.statementCount(),
                pins()));
    }

    /** How long it has been waiting for a server. */
    public long waitNs() {
        return wait.isOn() ? sessions.context.nowNs() - requestNs : 0;
    }

    public Set<PinReason> pins() {
        return Pins.reasons(session.rules().sharesServers() ? session.pins() : 0);
    }

    @Override
    void begin(AuthenticatedLogin login) {
        Welcomes welcomes = pool.welcomes();
        // Without a live server, what was learned may be from before an upgrade.
        Parameters known = pool.liveServers() == 0 ? null : welcomes.find(session.settings(), sessions.context.nowNs());
        if (known != null) {
            welcome(known);
        } else {
            wait.askForWelcome(welcomes.guess(session.settings()) != null);
        }
    }

    @Override
    void cancel(Runnable then) {
        if (loan != null) {
            loan.cancel(then);
            return;
        }
        if (welcomed && wait.isOn()) {
            wait.refuse(Wait.CANCELED);
        }
        then.run();
    }

    @Override
    boolean canBeTold() {
        return loan == null || loan.isBetweenResponses();
    }

    @Override
    void onEnded() {
        unwatch();
        if (listening != null) {
            listening.keepOnly(Set.of());
        }
        Loan last = loan;
        loan = null;
        wait.leave();
        if (last != null) {
            last.abandon();
        }
        route.leave();
        pool.release();
    }

    /** Timeouts are those of the user that logged in, which the pool's is not if it is forced. */
    PoolSettings settings() {
        PoolSpec spec = pool.spec();
        String user = requireNonNull(name.user());
        return user.equals(pool.key().user()) ? spec.settings() : spec.settingsOfClient(user);
    }

    boolean isWelcomed() {
        return welcomed;
    }

    boolean isBetweenTransactions() {
        return welcomed && (loan == null || loan.isAtRest());
    }

    void welcome(Parameters reported) {
        MessageWriter out = sessions.context.workspace.writer;
        session.tell(reported, out);
        sendKeyAndReady(out);
        welcomed = true;
        application = applicationOf(reported);
        onRequestAnswered();
        wait.endRequest();
        review();
        onIdle();
    }

    /** A request needs a server. Asking again for the same request does not restart its clock. */
    void onRequest() {
        if (!requesting) {
            requesting = true;
            requestNs = sessions.context.nowNs();
        }
    }

    void onRequestAnswered() {
        requesting = false;
        requestNs = sessions.context.nowNs();
    }

    void onServer(ServerConnection server) {
        loan = sessions.takeLoan(pool);
        loan.begin(this, server);
    }

    /** The server is no longer the client's. The caller goes on with {@link #onIdle} or closes the client. */
    void onLoanEnded() {
        loan = null;
        link.block(false);
        wait.finish();
        // Not before, since a route that is left may be forgotten along with the servers that it counts.
        if (renamed && !isClosed()) {
            renamed = false;
            route.leave();
            route = pool.joinRoute(Parameters.readable(application));
        }
    }

    /** The client has been told that these are its parameters now. */
    void onParametersChanged() {
        String told = applicationOf(session.told());
        if (!told.equals(application)) {
            application = told;
            renamed = true;
        }
    }

    /** The client has no server. It goes on to its next request. */
    void onIdle() {
        if (isClosed()) {
            return;
        }
        if (listening != null && listening.isEmpty()) {
            listening = null;
        }
        if (!welcomed) {
            wait.askForWelcome(false);
        } else if (sessions.registry.isLastCall() && !requesting) {
            fail(SHUTTING_DOWN);
        } else {
            link.resume();
        }
    }

    void arrive(Sessions newSessions, Socket socket) {
        joinShard(newSessions, socket);
        home = sessions.context.pools.of(pool);
        review();
        link.resume();
    }

    /** Nothing resumes a pool during a shutdown, and the client can fail over the sooner it knows. */
    private boolean waitsInVain() {
        return wait.isOn() && sessions.registry.isShuttingDown() && pool.isPaused();
    }

    private void unwatch() {
        if (watchNode != null) {
            watchNode.unlink();
        }
    }
}
