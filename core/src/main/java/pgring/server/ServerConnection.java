package pgring.server;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.net.SocketAddress;
import java.util.Set;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;
import pgring.config.Endpoint;
import pgring.config.Keys;
import pgring.config.TargetSessionAttrs;
import pgring.context.ConnectionName;
import pgring.context.ShardContext;
import pgring.context.Shipment;
import pgring.context.Watched;
import pgring.control.ConnectionInfo;
import pgring.control.ConnectionState;
import pgring.io.Socket;
import pgring.memory.Charge;
import pgring.memory.MemoryKind;
import pgring.memory.Pressure;
import pgring.pipeline.OwnQuery;
import pgring.pool.Permit;
import pgring.pool.Pool;
import pgring.pool.PooledServer;
import pgring.pool.Ticket;
import pgring.relay.Conversation;
import pgring.relay.ServerSession;
import pgring.state.ClientState;
import pgring.transport.Link;
import pgring.transport.LinkOwner;
import pgring.wire.ByteSink;
import pgring.wire.ClientMessage;
import pgring.wire.FrameSplitter;
import pgring.wire.Frames;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** A server that has logged in, until it is told to go. It belongs to one shard at a time. */
public final class ServerConnection implements PooledServer, LinkOwner, Watched, ServerState {
    private static final byte[] TERMINATE = Frames.of(ClientMessage.TERMINATE, new byte[0]);

    static final String READ_ONLY = "default_transaction_read_only";

    /** What a server is closed with after {@link #noticeDemotion}. */
    public static final PgError DEMOTED = PgError.fatal(SqlState.ADMIN_SHUTDOWN, Retirement.DEMOTED);

    /** What the objects of a server take, apart from its session. */
    private static final int BYTES = 12 * 1024;

    /** An idle server that clients have left with more than this is closed when memory is short. */
    private static final int BLOATED_BYTES = 256 * 1024;

    private enum Phase {
        /** Not yet counted by its pool. */
        NEW,
        IDLE,
        BORROWED,
        /** Free, but a cancel request may still reach it. */
        AWAITING_CANCEL,
        MOVING,
        CLOSED
    }

    private final Chain.Node<PooledServer> idleNode = new Chain.Node<>(this);
    private final Chain.Node<Watched> watchNode = new Chain.Node<>(this);
    private final FrameSplitter splitter = new FrameSplitter();
    private final Charge charge = new Charge(MemoryKind.SERVERS);
    private final Permit permit;
    private final Pool pool;
    private final Backend backend;
    private final Link link;
    private final ServerSession session;
    private final Conversation conversation;
    private final Retirement retirement;
    private final Membership membership;
    private final Cancels cancels;
    private final SocketAddress localAddress;

    private Servers servers;
    private ShardContext context;

    private Phase phase = Phase.NEW;
    private Borrower borrower = Borrower.NOBODY;
    private @Nullable ByteSink relay;
    private String replication = "none";

    private long phaseSinceNs;
    private long usedNs;
    private long heardNs;
    private boolean chosenForWrites;
    private boolean hungUp;

    ServerConnection(Servers servers, Permit permit, Object target, Backend backend) {
        this.servers = servers;
        this.permit = permit;
        this.backend = backend;
        context = servers.context;
        pool = permit.pool();
        link = backend.link();
        localAddress = link.socket().localAddress();
        session = new ServerSession(
                backend.id(), pool.key().user(), backend.reported(), link, frame -> borrower.onNotification(frame));
        conversation = new Conversation(session);
        retirement = new Retirement(context, pool, target, backend.endpoint());
        membership = new Membership(this, pool, retirement);
        cancels = new Cancels(backend);
        usedNs = context.nowNs();
        heardNs = usedNs;
        context.watch(this);
        link.markAsServer();
        link.handTo(this);
    }

    public ServerSession session() {
        return session;
    }

    /** That of the client that has borrowed it, or of the next. */
    public Conversation conversation() {
        return conversation;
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

    long openedNs() {
        return retirement.bornNs();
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

    /** Whether its pool takes only hosts that accept writes, as this one did when it was opened. */
    public boolean isChosenForWrites() {
        return chosenForWrites;
    }

    /**
     * Whether it has turned read-only without this client's doing, as when a primary is fenced. If so, it closes once it is
     * free.
     */
    public boolean noticeDemotion(ClientState client) {
        boolean demoted = chosenForWrites && isReadOnly() && client.settings().get(READ_ONLY) == null;
        if (demoted) {
            retirement.onDemoted();
        }
        return demoted;
    }

    /** If another pool has asked for one of this shard's servers, this one will close, however late it is given back. */
    public void acceptEviction() {
        membership.acceptEviction();
    }

    /** Whether it will close as soon as it is given back. */
    public boolean isDueToClose() {
        return retirement.due(context.nowNs(), true) != null;
    }

    @Override
    public void reserve() {
        borrow(Borrower.NOBODY);
    }

    @Override
    public boolean isClosed() {
        return phase == Phase.CLOSED;
    }

    public void borrow(Borrower newBorrower) {
        borrower = newBorrower;
        phase = Phase.BORROWED;
        phaseSinceNs = context.nowNs();
    }

    /** From now on the server's bytes go there unread. */
    public void relayTo(ByteSink sink, String replicationKind) {
        relay = sink;
        replication = replicationKind;
    }

    /** A client has finished with a server that is quiet and idle. */
    public void giveBack() {
        usedNs = context.nowNs();
        if (isBeingCancelled()) {
            borrower = Borrower.NOBODY;
            phase = Phase.AWAITING_CANCEL;
        } else {
            membership.afterUse();
        }
    }

    /** A client has only been greeted with this server's parameters, which is not the one use of a lifetime of 0. */
    @Override
    public void giveBackUnused() {
        usedNs = context.nowNs();
        membership.release(false);
    }

    /** Runs the SQL that clears up after a client, if there is any, and gives the server back. */
    public void resetAndGiveBack(String sql) {
        if (sql.isEmpty()) {
            giveBack();
        } else if (isBeingCancelled()) {
            borrow(Recovery.afterCancel(this, sql));
        } else {
            runThen(OwnQuery.simple(sql), "reset query failed", this::giveBack);
        }
    }

    /** Asks PostgreSQL to cancel what this server is doing, and keeps the server from others until that is over. */
    public void cancel(Runnable then) {
        boolean sent = cancels.send(context, result -> {
            onCancelEnded(result);
            then.run();
        });
        if (!sent) {
            then.run();
        }
    }

    /** Whether a cancel request may still hit whatever runs next. The borrower hears {@code afterResponses} when that ends. */
    public boolean isBeingCancelled() {
        return cancels.areUnderWay();
    }

    /** Closes the server. Its borrower, who is taken to be the caller, is not told. */
    @Override
    public void retire(String reason) {
        close(reason, permit::giveBack);
    }

    /**
     * Like {@link #retire}, and opens one with these startup parameters in its place. The ticket's next request waits for that
     * one, unless a plain replacement has been asked for already.
     */
    public void reopenWith(Parameters login, Ticket heir) {
        close(
                "a client needs other startup parameters",
                retirement.hasAskedForReplacement()
                        ? permit::giveBack
                        : new Reopening(servers, this, login, heir)::start);
    }

    private void close(String reason, Runnable onceGone) {
        if (phase == Phase.CLOSED) {
            return;
        }
        name().logClose(context, reason, retirement.bornNs());
        phase = Phase.CLOSED;
        charge.release(context.meter);
        borrower = Borrower.NOBODY;
        watchNode.unlink();
        conversation.abandon();
        membership.leave();
        if (relay == null && conversation.isBetweenRequests()) {
            link.send(TERMINATE);
        }
        boolean atWork =
                session.pipeline().fatalError() == null && !session.pipeline().isEmpty();
        new ClosingServer(context, link, permit, retirement, atWork ? cancels : null, onceGone).start();
    }

    /** Passes to the next process, with its borrower, who is taken to be the caller. */
    public void leaveWith(Shipment shipment) {
        shipment.record.put("server", ServerRecord.write(servers, backend, session.reported(), isDedicated()));
        shipment.add(link);
        shipment.afterwards(permit::giveBack);
        charge.release(context.meter);
        phase = Phase.CLOSED;
        borrower = Borrower.NOBODY;
        watchNode.unlink();
        conversation.abandon();
        membership.leave();
    }

    /** Closes the server and tells its borrower. */
    public void kill(PgError error) {
        Borrower last = borrower;
        retire(error.message());
        last.onServerLost(error);
    }

    @Override
    public int onInput(DirectBuffer buffer, int offset, int length) {
        heardNs = context.nowNs();
        if (relay != null) {
            relay.forward(buffer, offset, length);
            return length;
        }
        return splitter.split(buffer, offset, length, session.pipeline());
    }

    @Override
    public void afterInput() {
        PgError fatal = session.pipeline().fatalError();
        if (fatal != null) {
            kill(fatal);
        } else {
            borrower.afterResponses();
        }
    }

    /** A server's input waits only for the rest of a message, whose size the pipeline bounds. */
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
        hungUp = true;
        kill(PgError.fatal(
                SqlState.CONNECTION_FAILURE, "server conn crashed?" + (failure == null ? "" : " " + failure)));
    }

    @Override
    public void onCongestion(boolean congested) {
        borrower.onServerCongestion(congested);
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
        phase = Phase.MOVING;
        membership.depart(shard);
        watchNode.unlink();
        context.counters.onServerHandOver();
        link.detach();
    }

    @Override
    public void onDetached(Socket socket) {
        context.post(membership.destination(), new Servers.Arrival(this, socket));
    }

    @Override
    public Chain.Node<Watched> watchNode() {
        return watchNode;
    }

    @Override
    public void onTick() {

        if (servers.resolver.hasDropped(context, backend.endpoint(), backend.address())) {
            retirement.onAddressDropped();
        }
        session.pipeline().trim();
        reviewMemory();
        if (phase == Phase.CLOSED) {
            return;
        }
        if (phase == Phase.IDLE) {
            membership.reviewIdle(heardNs);
        } else if (!session.isRunningOwnQuery()) {
            heardNs = context.nowNs();
        } else if (context.hasPassed(
                Math.max(heardNs, phaseSinceNs), context.config().get(Keys.SERVER_CONNECT_TIMEOUT))) {
            kill(PgError.fatal(SqlState.CONNECTION_FAILURE, "the server does not answer (server_connect_timeout)"));
        }
        borrower.onTick();
    }

    /** Brings its charge and its pool's up to date. It may close, if it is idle. */
    public void reviewMemory() {
        if (phase != Phase.CLOSED) {
            charge.update(
                    context.meter,
                    BYTES
                            + session.statements().footprint()
                            + session.settings().footprint());
            context.pools.recount(pool);
        }
        if (phase == Phase.IDLE
                && charge.bytes() > BLOATED_BYTES
                && context.commons.memory.hasReached(Pressure.LIMITING_READS)) {
            retire("memory is short");
        }
    }

    @Override
    public @Nullable ConnectionState state() {
        return switch (phase) {
            case NEW -> ConnectionState.SERVER_LOGIN;
            case IDLE -> ConnectionState.SERVER_IDLE;
            case BORROWED -> borrower.clientId() == 0 ? ConnectionState.SERVER_TESTED : ConnectionState.SERVER_ACTIVE;
            case AWAITING_CANCEL -> ConnectionState.SERVER_BEING_CANCELED;
            case MOVING, CLOSED -> null;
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
                Parameters.readable(requireNonNullElse(session.reported().get("application_name"), "")),
                replication,
                backend.address(),
                localAddress,
                context.epochMsOf(retirement.bornNs()),
                context.epochMsOf(Math.max(usedNs, phaseSinceNs)),
                0,
                phase == Phase.BORROWED ? context.nowNs() - phaseSinceNs : 0,
                outdated() != null,
                borrower.clientId(),
                backend.key() == null ? 0 : backend.key().pid(),
                link.tlsDescription(),
                session.statements().count(),
                Set.of(),
                link.unsentBytes(),
                null);
    }

    ShardContext context() {
        return context;
    }

    Permit permit() {
        return permit;
    }

    Endpoint host() {
        return backend.endpoint();
    }

    long bornNs() {
        return retirement.bornNs();
    }

    boolean isReadOnly() {
        return "on".equals(session.reported().get(READ_ONLY))
                || "on".equals(session.reported().get("in_hot_standby"));
    }

    /** Whether it was lost to something that may have struck its host's other servers too. */
    boolean wasLostToItsHost() {
        PgError fatal = session.pipeline().fatalError();
        return fatal == null
                ? hungUp || Retirement.DEMOTED.equals(outdated())
                : fatal.sqlState().equals(SqlState.ADMIN_SHUTDOWN);
    }

    ServerProfile profile() {
        return backend.profile();
    }

    /** A reload of PostgreSQL shows in what a server reports that has no client's settings. */
    void reportPlainSession() {
        if (session.settings().login().size() == 0) {
            pool.welcomes().onPlainSession(session.reported());
        }
    }

    void promiseReturn() {
        membership.promiseReturn();
    }

    void joinPool() {
        chosenForWrites = pool.replica() == null
                && backend.database().targetSessionAttrs() == TargetSessionAttrs.READ_WRITE
                && !isReadOnly();
        membership.join();
    }

    void joinPoolBorrowed() {
        retirement.onInherited();
        if (!isDedicated()) {
            membership.joinBorrowed();
        }
    }

    void becomeIdle() {
        assert conversation.isOver() && conversation.isQuiet()
                : "a server is released while something is owed or unsynced";
        assert !session.pipeline().isInTransaction() : "a server is released in a transaction";
        assert !isBeingCancelled() : "a server is released while it is being cancelled";
        borrower = Borrower.NOBODY;
        phase = Phase.IDLE;
    }

    void arrive(Servers newServers, Socket socket) {
        servers = newServers;
        context = newServers.context;

        link.adopt(context.transport, socket);
        context.watch(this);
        link.resume();
        if (phase == Phase.MOVING) {
            membership.settle();
        }
    }

    /** Runs SQL of pgring's on a server that is on its way back to the pool, and retires the server if that fails. */
    void runThen(OwnQuery query, String failure, Runnable then) {
        membership.promiseReturn();
        InternalQuery.run(this, query, error -> {
            if (error == null && !session.pipeline().isInTransaction()) {
                then.run();
            } else if (phase == Phase.BORROWED) {
                name().warn(failure + ": " + (error == null ? "it left a transaction open" : error.message()));
                retire(failure);
            }
        });
    }

    private void onCancelEnded(Canceller.Result result) {
        if (result == Canceller.Result.IN_DOUBT) {
            kill(PgError.fatal(
                    SqlState.CONNECTION_FAILURE, "a cancel request was not confirmed (cancel_wait_timeout)"));
        } else if (!isBeingCancelled() && phase == Phase.AWAITING_CANCEL) {
            giveBack();
        } else if (!isBeingCancelled()) {
            borrower.afterResponses();
        }
    }

    private ConnectionName name() {
        return new ConnectionName(
                'S', backend.id(), pool.key().database(), pool.key().user(), backend.address());
    }
}
