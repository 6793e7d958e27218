package pgring.session;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.Set;
import java.util.stream.Collectors;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.batching.BatchedRead;
import pgring.batching.Reader;
import pgring.collect.Chain;
import pgring.config.Config;
import pgring.config.Keys;
import pgring.config.PoolMode;
import pgring.config.PoolSettings;
import pgring.context.ConnectionName;
import pgring.context.Shipment;
import pgring.context.Watched;
import pgring.control.ConnectionInfo;
import pgring.control.ConnectionState;
import pgring.handover.Fields;
import pgring.io.AddressText;
import pgring.io.Socket;
import pgring.listen.ClientChannels;
import pgring.log.Log;
import pgring.metrics.PinReason;
import pgring.pool.Pool;
import pgring.pool.PoolSpec;
import pgring.pool.PooledServer;
import pgring.pool.Route;
import pgring.pool.ShardPool;
import pgring.pool.StandIn;
import pgring.pool.Ticket;
import pgring.pool.Waiter;
import pgring.pool.Welcomes;
import pgring.relay.Conversation;
import pgring.relay.DeferredBegin;
import pgring.relay.RefusedRequest;
import pgring.relay.ServerlessAnswers;
import pgring.relay.StandbyRules;
import pgring.replica.ReplicaReads;
import pgring.server.Borrower;
import pgring.server.ClientIdentity;
import pgring.server.LostServers;
import pgring.server.Recovery;
import pgring.server.ServerConnection;
import pgring.sql.Effect;
import pgring.state.ClientState;
import pgring.state.SequenceUse;
import pgring.wire.ByteSink;
import pgring.wire.ClientMessage;
import pgring.wire.Frame;
import pgring.wire.FrameConsumer;
import pgring.wire.FrameSplitter;
import pgring.wire.Frames;
import pgring.wire.MessageWriter;
import pgring.wire.Offer;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;
import pgring.wire.SqlState;

/**
 * An application's connection. It borrows a server when it has something to ask, and owns no buffer while it is idle.
 *
 * <p>Its {@link ClientPhase} changes only in {@link #enter}. Events record a fact, and {@link #advance} acts on the facts, so
 * an event that arrives in the midst of a step waits for that step's end.
 */
public final class PooledClient extends Client
        implements FrameConsumer, Watched, Waiter, Borrower, Reader, Conversation.Observer, ClientChannels.Listener {
    private static final PgError SHUTTING_DOWN = PgError.fatal(SqlState.ADMIN_SHUTDOWN, "server shutting down");
    private static final byte[] QUEUED_NOTICE =
            Frames.notice(PgError.notice("No server connection available in postgres backend, client being queued"));

    // What PooledClientRecord carries to the next process.

    final ClientIdentity identity;
    final ClientState session;
    String application;

    @Nullable
    GivenName givenName;

    @Nullable
    ServerConnection server;

    @Nullable
    ClientChannels channels;

    /** The client has been told that this has run. It stays until its transaction has ended, for any server that is tried. */
    @Nullable
    DeferredBegin deferredBegin;

    // The state machine's own.

    private final Pool pool;
    private final int seat;
    private final ReplicaReads replicas;
    private final Ticket ticket = new Ticket(this);
    private final RequestClock clock = new RequestClock();
    private final FrameSplitter splitter = new FrameSplitter();

    private ClientPhase phase = ClientPhase.LOGIN;

    /** This shard's part of the client's pool. */
    private ShardPool home;

    private Route route;
    private @Nullable RefusedRequest refusal;

    /** The request at hand, if it is one that could share a server. */
    private @Nullable BatchedRead read;

    /** Its read has come back from a batch, and joins no other. */
    private boolean readsAlone;

    /** What is left of a request that was answered at its first frame. */
    private int answeredBytes;

    private Chain.@Nullable Node<Watched> watchNode;

    /** The parameters that {@link #application} was taken from, and the pins that have been counted. */
    private Parameters toldBefore = Parameters.NONE;

    private int countedPins;
    private long countedSentBytes;

    /** Null unless the request at hand has lost a server. */
    private @Nullable LostServers lostServers;

    /** The pool that its login waits in, which is a replica's while the primary is down. */
    private @Nullable Pool loginPool;

    private boolean replicaRefusedLogin;

    // Facts for advance().

    /** The error that the connection ends with. If it is the server's, the client has been sent it. */
    private @Nullable PgError fatalError;

    private @Nullable PgError serverLoss;

    /** A cancel request came before the query had reached its server. */
    private boolean cancelled;

    /** Input that had to wait may now be able to go on. */
    private boolean mayTakeInput;

    /** The pool is exhausted, so a Parse that comes by itself is accepted unchecked. */
    private boolean parsesUnchecked;

    /** Others want the server, so the client's next batch waits for the earlier ones, and the loan can end. */
    private boolean mustYield;

    /** The server is being closed for what earlier clients did to it. */
    private boolean serverUnfit;

    private boolean advancing;

    PooledClient(ClientShard shard, AuthenticatedLogin login, Pool pool) {
        super(shard, login);
        this.pool = pool;
        seat = shard.registry.nextSeat();
        home = context.pools.of(pool);
        Parameters startup = login.request().settings();
        route = pool.joinRoute(Parameters.readable(applicationOf(startup)));
        if (context.config().get(Keys.APPLICATION_NAME_ADD_HOST)) {
            String given = requireNonNullElse(startup.get("application_name"), "app");
            startup = startup.with("application_name", given + " - " + AddressText.of(name.address()));
        }
        application = applicationOf(startup);
        identity = new ClientIdentity(context);
        session = new ClientState(id(), startup, pool.spec().rules());
        replicas = new ReplicaReads(pool, session, link);
    }

    // Logging in

    @Override
    void begin(AuthenticatedLogin login) {
        clock.beginWait(context.nowNs());
        identity.awaitCheck(shard.servers, pool, () -> {
            if (phase == ClientPhase.LOGIN) {
                afterLoginCheck();
            }
        });
    }

    private void afterLoginCheck() {
        PgError denial = identity.refusal(pool);
        if (denial != null) {
            fail(denial);
            return;
        }
        Welcomes welcomes = pool.welcomes();
        // Without a live server, what was learned may be from before an upgrade.
        Parameters known =
                pool.liveServers() == 0 || bestPoolForLogin() != pool ? null : welcomes.find(session.settings());
        if (known != null) {
            welcome(known);
        } else {
            askForWelcome(welcomes.guess(session.settings()) != null);
        }
        advance();
    }

    /** Asks for a server to say what a client with these startup parameters should be told. */
    private void askForWelcome(boolean canDoWithout) {
        clock.beginWait(context.nowNs());
        loginPool = bestPoolForLogin();
        context.pools.of(loginPool).request(ticket);
        if (canDoWithout) {
            ticket.giveUpWhenExhausted();
        }
    }

    private void askAgainForWelcome() {
        ticket.finish();
        askForWelcome(pool.welcomes().guess(session.settings()) != null);
    }

    private Pool bestPoolForLogin() {
        return replicaRefusedLogin || !session.rules().sharesServers() ? pool : StandIn.orPrimary(pool);
    }

    private void welcome(Parameters reported) {
        MessageWriter out = context.workspace.writer;
        session.tell(reported, out);
        sendKeyAndReady(out);
        identity.onWelcomed(pool);
        toldBefore = reported;
        givenName = GivenName.of(application, applicationOf(reported));
        application = applicationOf(reported);
        endWait();
        becomeIdle("logged in");
        review();
    }

    // The client's input

    @Override
    public int onInput(DirectBuffer buffer, int offset, int length) {
        int taken = phase.isLoggingIn() ? 0 : splitter.split(buffer, offset, length, this);
        home.counters().onReceived(taken);
        return taken;
    }

    @Override
    public Offer onFrameStart(Frame frame) {
        if (phase == ClientPhase.CLOSED || phase == ClientPhase.MOVING) {
            return Offer.MUST_WAIT;
        }
        if (answeredBytes > 0) {
            answeredBytes -= frame.length();
            return Offer.DROPPED;
        }
        if (frame.type() == ClientMessage.TERMINATE) {
            if (phase != ClientPhase.BATCHED
                    && (server == null || !conversation().finishRequests())) {
                onGoodbye();
            }
            return Offer.MUST_WAIT;
        }
        if (leavesSoon()) {
            return Offer.MUST_WAIT;
        }
        if (frame.type() == ClientMessage.QUERY && context.config().get(Keys.DISABLE_PQEXEC)) {
            throw new ProtocolViolation("PQexec disallowed");
        }
        // Answers must not pile up for a client that does not read them.
        if (server == null && phase != ClientPhase.BATCHED && link.isCongested()) {
            return Offer.MUST_WAIT;
        }
        if (phase == ClientPhase.IDLE || phase == ClientPhase.AWAITING_REPLICA) {
            Offer offer = offerWithoutServer(frame);
            if (offer != Offer.MUST_WAIT) {
                return offer;
            }
        }
        return switch (phase) {
            case SERVING, HOLDING -> offerToServer(frame);
            case BATCHED -> read().offer(frame);
            case REFUSED -> offerToRefusal(frame);
            default -> Offer.MUST_WAIT;
        };
    }

    @Override
    public void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last) {
        if (server != null) {
            clock.onRequest(context.nowNs());
            conversation().offerRest(buffer, offset, length, last);
        } else if (refusal != null) {
            refusal.onFrameRest(buffer, offset, length, last);
            endRefusalIfOver();
        }
    }

    @Override
    public void afterInput() {
        shard.relayed |= server != null || read != null;
        advance();
    }

    @Override
    public int bytesNeeded(DirectBuffer buffer, int offset, int length) {
        return server == null
                ? 0
                : session.bytesNeededOf(buffer.getByte(offset), buffer.getInt(offset + 1, BIG_ENDIAN) + 1);
    }

    @Override
    public boolean isQueued() {
        return phase == ClientPhase.QUEUED;
    }

    /** Requests in front of a Terminate run to their end, even if nobody is left to read their answers. */
    @Override
    public boolean finishesInput(DirectBuffer buffer, int offset, int length) {
        boolean saidGoodbye = splitter.leadsTo(ClientMessage.TERMINATE, buffer, offset, length);
        if (saidGoodbye && phase == ClientPhase.MOVING) {
            joinShard(shard);
            enter(ClientPhase.IDLE, "its socket has closed");
        }
        return saidGoodbye;
    }

    @Override
    public void onCongestion(boolean congested) {
        if (!congested && channels != null) {
            channels.onDrained();
        }
        if (server != null) {
            throttleServer();
        } else if (phase == ClientPhase.BATCHED) {
            read().onCongestion(congested);
        } else if (!congested) {
            link.resume();
        }
    }

    /** Answers the frame if that needs no server. Otherwise it asks for one, and the frame must wait for the next phase. */
    private Offer offerWithoutServer(Frame frame) {
        // It moves only once it has something to ask, so that a storm of idle clients stays off the busy shards.
        if (phase == ClientPhase.IDLE && channels == null && link.isOpen() && pool.shardFor(seat) != context.index) {
            enter(ClientPhase.MOVING, "its pool is on another shard");
            unwatch();
            context.counters.onClientHandOver();
            leaveShard();
            return Offer.MUST_WAIT;
        }
        parsesUnchecked &= ServerlessAnswers.isParseOrClose(frame.type());
        if (phase == ClientPhase.IDLE && defersBegin(frame)) {
            return Offer.DROPPED;
        }
        return switch (answerWithoutServer(frame)) {
            case ANSWERED -> {
                countSession(session.footprint());
                endWait();
                yield Offer.DROPPED;
            }
            case FAILED -> {
                endWait();
                refusal = RefusedRequest.afterError(session, link, context.workspace);
                failDeferredTransaction();
                enter(ClientPhase.REFUSED, "its Parse has failed");
                yield Offer.DROPPED;
            }
            case NEEDS_BYTES -> Offer.NEEDS_BYTES;
            case NEEDS_SERVER -> {
                ask(frame);
                advance();
                yield parsesUnchecked && phase == ClientPhase.IDLE ? offerWithoutServer(frame) : Offer.MUST_WAIT;
            }
        };
    }

    /** When memory is short, a client queues with the start of a message, so that the rest stays in the kernel. */
    private ServerlessAnswers.Outcome answerWithoutServer(Frame frame) {
        if (deferredBegin != null && frame.type() == ClientMessage.SYNC && frame.length() == Frames.HEADER_BYTES) {
            context.workspace.writer.readyForQuery('T').sendTo(link);
            return ServerlessAnswers.Outcome.ANSWERED;
        }
        if (deferredBegin != null && ServerlessAnswers.closesAPortal(frame)) {
            // It may be the BEGIN's own.
            return ServerlessAnswers.Outcome.NEEDS_SERVER;
        }
        ServerlessAnswers.Outcome outcome = shard.answers.answer(session, frame, parsesUnchecked, link);
        return outcome == ServerlessAnswers.Outcome.NEEDS_BYTES
                        && !parsesUnchecked
                        && link.shouldStopAt(frame.available())
                ? ServerlessAnswers.Outcome.NEEDS_SERVER
                : outcome;
    }

    private boolean defersBegin(Frame frame) {
        PoolSpec spec = pool.spec();
        if (deferredBegin != null
                || !spec.settings().deferBegin()
                || spec.settings().poolMode() != PoolMode.TRANSACTION
                || !session.rules().renamesStatements()
                || clock.isWaiting()) {
            return false;
        }
        deferredBegin =
                shard.answers.answerBegin(session, frame, pool.knowledge().reach(), spec.hasReplicas(), link);
        if (deferredBegin == null) {
            return false;
        }
        answeredBytes = frame.inputEnd() - frame.end();
        requestNs = context.nowNs();
        home.counters().onQuery(0);
        shard.call.begin(deferredBegin.label());
        shard.call.onRanWithoutServer();
        context.queries.record(this, shard.call);
        watchDeferredBegin();
        return true;
    }

    void watchDeferredBegin() {
        if (settings().idleTransactionTimeoutNs() > 0 || settings().transactionTimeoutNs() > 0) {
            context.watch(this);
        }
    }

    /** A client that keeps writing would renew its hold for ever, so it gives way before a write that does not ask. */
    private boolean yieldsSequenceHold(Frame frame) {
        if (phase != ClientPhase.HOLDING || !session.rules().sharesServers() || session.pins() != 0 || !isAtRest()) {
            return false;
        }
        boolean wanted = clock.hasUsedTimeSlice(context.nowNs()) && (isServerWanted() || pool.isPaused());
        // A hold that is only there to find out must not keep a read from its replica.
        boolean routes =
                pool.spec().hasReplicas() && !conversation().sequenceUse().pins(context.nowNs());
        long effects = wanted || routes ? replicas.effectsOfNext(shard.replicas, frame) : Effect.SEQUENCE_STATE;
        return (wanted && SequenceUse.mayYieldBefore(effects, clock.heldNs(context.nowNs())))
                || (routes && SequenceUse.mayGoToAReplica(effects));
    }

    private boolean isServerWanted() {
        Pool lender = server().pool();
        return lender.load() > lender.liveServers() || server().isDueToClose();
    }

    private Offer offerToServer(Frame frame) {
        if (yieldsSequenceHold(frame)) {
            giveBack("its next request does not ask for its last id");
            return Offer.MUST_WAIT;
        }
        Conversation conversation = conversation();
        if (replicas.holdsBack(shard.replicas, frame, conversation.standby())
                || (mustYield && conversation.owesClient() && conversation.canFinishAlone())) {
            return Offer.MUST_WAIT;
        }
        boolean keptByPin = countedPins != 0 && isAtRest();
        Offer offer = conversation.offer(frame);
        if (offer.isConsumed()) {
            replicas.onTaken(frame, keptByPin, home.counters());
            endWait();
        }
        if (offer.isConsumed() || conversation.owesClient()) {
            clock.onRequest(context.nowNs());
            if (phase == ClientPhase.HOLDING) {
                enter(ClientPhase.SERVING, "a request has come");
            }
        }
        return offer;
    }

    private Offer offerToRefusal(Frame frame) {
        Offer offer = requireNonNull(refusal).onFrameStart(frame);
        requestNs = context.nowNs();
        endRefusalIfOver();
        return offer;
    }

    private void endRefusalIfOver() {
        if (requireNonNull(refusal).isOver()) {
            refusal = null;
            enter(ClientPhase.IDLE, "the refused request is over");
        }
    }

    // Getting a server

    private void ask(Frame frame) {
        session.follow(pool.spec().rules());
        if (!clock.isWaiting()) {
            clock.onPause(context.nowNs() - requestNs);
            requestNs = context.nowNs();
            clock.beginWait(requestNs);
        }
        if (deferredBegin != null) {
            replicas.onBegunAlready(shard.replicas);
        }
        switch (replicas.choose(shard.replicas, home, frame, phase == ClientPhase.AWAITING_REPLICA)) {
            case PRIMARY -> ask(home, frame);
            case REPLICA -> ask(context.pools.of(requireNonNull(replicas.replica())), frame);
            case REJECT -> refuse(RefusalCause.NO_REPLICA);
            case END -> failAsItsServerDid(requireNonNull(replicas.withheldError()));

            case WAIT -> {
                context.watch(this);
                if (phase == ClientPhase.IDLE) {
                    enter(ClientPhase.AWAITING_REPLICA, "it needs news from the probes");
                }
            }
        }
        if (waitsInVain()) {
            fail(SHUTTING_DOWN);
        }
    }

    private void ask(ShardPool asked, Frame frame) {
        boolean bareParse = ServerlessAnswers.isBareParse(session, frame);
        if (bareParse && asked.isExhausted()) {
            parsesUnchecked = true;
            if (phase != ClientPhase.IDLE) {
                enter(ClientPhase.IDLE, "the pool is exhausted");
            }
            return;
        }
        if (deferredBegin == null && channels == null && !readsAlone) {
            read = shard.batches.consider(this, session, link, asked, home.counters(), frame);
        }
        if (read != null && shard.batches.join(read, ticket, route.on(context.index))) {
            countAssignment();
            enterBatch();
            return;
        }
        switch (asked.request(ticket, route.on(context.index))) {
            case GRANTED -> take((ServerConnection) ticket.takeServer());
            case POOL_FULL -> refuse(RefusalCause.POOL_FULL);
            case ROUTE_FULL -> refuse(RefusalCause.ROUTE_FULL);
            case QUEUED -> {
                enter(ClientPhase.QUEUED, pool.isPaused() ? "the pool is paused" : "no server is free for it");
                if (bareParse) {
                    ticket.giveUpWhenExhausted();
                }
            }
        }
    }

    @Override
    public boolean prefers(PooledServer candidate) {
        return ((ServerConnection) candidate).session().settings().suit(session);
    }

    @Override
    public boolean canUse(PooledServer candidate) {
        return ((ServerConnection) candidate).session().settings().canBeGivenTo(session);
    }

    @Override
    public boolean needsScrubOf(PooledServer candidate) {
        return ((ServerConnection) candidate).session().settings().mustScrubFor(session);
    }

    @Override
    public boolean wroteLastOn(PooledServer candidate) {
        return ((ServerConnection) candidate).session().settings().awaitScrubAfter(session);
    }

    @Override
    public void onAssigned(PooledServer assigned) {
        take((ServerConnection) assigned);
        advance();
    }

    @Override
    public void onExhausted() {
        if (phase == ClientPhase.LOGIN) {
            welcome(requireNonNull(pool.welcomes().guess(session.settings())));
        } else {
            parsesUnchecked = true;
            askAgain("the pool is exhausted");
        }
        advance();
    }

    @Override
    public void onNoServer(PgError error) {
        if (phase == ClientPhase.LOGIN && loginPool != pool) {
            replicaRefusedLogin = true;
            askAgainForWelcome();
        } else if (replicas.onNoServer()) {
            askAgain("its replica has no server");
        } else if (error.isFatal() || phase == ClientPhase.LOGIN) {
            fail(error);
        } else {
            name.logError(context, error);
            refuse(error);
        }
        advance();
    }

    @Override
    public void onStillWaiting(long waitedNs) {
        reviewWait();
        if (phase == ClientPhase.LOGIN && loginPool != bestPoolForLogin()) {
            askAgainForWelcome();
        } else if (phase == ClientPhase.QUEUED && replicas.regretsChoice()) {
            askAgain("its replica no longer qualifies");
            advance();
        }
    }

    private void take(ServerConnection lent) {
        if (phase != ClientPhase.LOGIN && lent.isDeposed()) {
            // Its own tick may be 100 ms away, and the new primary has taken writes meanwhile.
            lent.retire(requireNonNull(lent.outdated()));
            askAgain("its server is no longer the primary");
            return;
        }
        if (phase != ClientPhase.LOGIN && replicas.doubtsPrimary(lent.pool())) {
            lent.giveBackUnused();
            askAgain("probes have yet to find the primary");
            return;
        }
        if (!mayUse(lent)) {
            return;
        }
        server = lent;
        shard.lastBorrowedFrom = pool;
        cancelled = false;
        mustYield = false;
        parsesUnchecked = false;
        countedPins = 0;
        countedSentBytes = link.sentBytes();
        if (phase == ClientPhase.LOGIN) {
            clock.beginLoan(context.nowNs());
            enter(ClientPhase.LOGIN_PREPARING, "it has a server");
        } else {
            countAssignment();
            enter(ClientPhase.PREPARING, "it has a server");
        }
        lent.borrow(this);
        if (phase == ClientPhase.LOGIN_PREPARING) {
            lent.conversation().beginLogin(session);
        } else {
            lent.conversation().begin(session, lent.pool().knowledge(), context.nowNs());
        }
    }

    private void countAssignment() {
        clock.beginLoan(context.nowNs());
        home.counters().onAssignment();
        home.counters().onWait(clock.waitedNs(context.nowNs()));
    }

    /** Whether the server is what the client logged in as. If not, the client has asked for another, or has ended. */
    private boolean mayUse(ServerConnection lent) {
        switch (identity.judge(lent, session)) {
            case ClientIdentity.Use _ -> {
                return true;
            }
            case ClientIdentity.Refuse(PgError error) -> fail(error);
            case ClientIdentity.AskAgain _ when phase == ClientPhase.LOGIN -> askAgainForWelcome();
            case ClientIdentity.AskAgain(boolean ofPrimary) -> {
                if (ofPrimary) {
                    var _ = replicas.onNoServer();
                }
                askAgain("its server has another role or other defaults, or is being checked");
            }
        }
        return false;
    }

    /** The request is still at the head of the input, and is offered once more. */
    private void askAgain(String reason) {
        ticket.finish();
        mayTakeInput = true;
        if (phase != ClientPhase.IDLE) {
            enter(ClientPhase.IDLE, reason);
        }
    }

    /** Fails the request at the head of the input, which then never runs. */
    private void refuse(PgError error) {
        ticket.finish();
        RefusalCause.count(error, home.counters(), route);
        replicas.onRequestEnded();
        endWait();
        refusal = RefusedRequest.of(error, session, link, context.workspace);
        failDeferredTransaction();
        readsAlone = false;
        mayTakeInput = true;
        enter(ClientPhase.REFUSED, error.message());
    }

    private void failDeferredTransaction() {
        if (deferredBegin != null) {
            deferredBegin = null;
            requireNonNull(refusal).failTransaction();
        }
    }

    private void endWait() {
        clock.endWait();
        requestNs = context.nowNs();
    }

    // Sharing a server

    @Override
    public @Nullable BatchedRead queuedRead() {
        return phase == ClientPhase.QUEUED ? read : null;
    }

    @Override
    public boolean mayShare(ServerConnection shared) {
        return identity.mayShare(shared);
    }

    @Override
    public void onJoined() {
        countAssignment();
        enterBatch();
        link.resume();
    }

    private void enterBatch() {
        shard.lastBorrowedFrom = pool;
        endWait();
        clock.onRequest(requestNs);
        enter(ClientPhase.BATCHED, "it shares a server");
    }

    @Override
    public void onReadAnswered() {
        requestNs = context.nowNs();
        clock.onReady(home.counters(), requestNs, true, false);
        lostServers = null;
        replicas.onRequestEnded();
        readsAlone = false;
        ticket.finish();
        becomeIdle("its read has been answered");
        advance();
    }

    @Override
    public void onReadPutBack() {
        readsAlone = true;
        // Its request has yet to be served, also in a shutdown.
        clock.beginWait(context.nowNs());
        ticket.finish();
        ticket.keepTurn();
        becomeIdle("its read goes to another server");
        advance();
    }

    @Override
    public void onReadLost(PgError error) {
        fail(error);
    }

    // The server's events

    @Override
    public void afterResponses() {
        shard.relayed = true;
        home.counters().onSent(link.sentBytes() - countedSentBytes);
        countedSentBytes = link.sentBytes();
        clock.onResponse(context.nowNs());
        mayTakeInput |= phase.isRelaying();
        if (channels != null && server != null && conversation().isPausedAfterCommit()) {
            channels.deliver();
        }
        advance();
    }

    @Override
    public void onReady(boolean transactionEnded) {
        Conversation conversation = conversation();
        requestNs = context.nowNs();
        clock.onReady(home.counters(), requestNs, transactionEnded, conversation.owesClient());
        replicas.onReady(server());
        if (conversation.mayHaveChangedLogins()) {
            context.commons.catalog.onLoginChange(pool, context.commons.clock.nowNs());
        }
        if (conversation.mayHaveWritten()) {
            replicas.onMayHaveWritten(shard.replicas);
        }
        if (transactionEnded && !conversation.isQuiet() && !mustYield && mayLoseServer()) {
            server().acceptEviction();
            Pool lender = server().pool();
            mustYield = lender.load() > lender.liveServers() || server().isDueToClose() || shard.registry.isLastCall();
        }
        // A transaction that is yet to be settled may have given up channels.
        if (transactionEnded && channels != null && !conversation.willSettle()) {
            channels.deliver();
        } else if (!transactionEnded && pool.spec().settings().poolMode() == PoolMode.STATEMENT) {
            conversation.abandon();
            fatalError = PgError.fatal(
                    SqlState.PROTOCOL_VIOLATION, "transaction blocks not allowed in statement pooling mode");
        }
    }

    @Override
    public void onExclusiveDatabase(String rawName) {
        context.commons.catalog.vacate(rawName, pool, context.nowNs());
    }

    private boolean mayLoseServer() {
        return pool.isHandingOver()
                || (clock.hasUsedTimeSlice(context.nowNs())
                        && countedPins == 0
                        && session.rules().sharesServers());
    }

    @Override
    public void onError(PgError error) {
        if (replicas.onError(shard.replicas, error)
                || (error.isFatal() && (conversation().isStarting() || replicas.canRepeat() || isDoneWithServer()))) {
            // The client goes on with another server.
            conversation().abandon();
        } else {
            home.counters().onError(error.sqlState());
            fatalError = error.isFatal() ? error : fatalError;
        }
    }

    @Override
    public void onServerCongestion(boolean congested) {
        link.block(congested);
    }

    @Override
    public void onServerLost(PgError error) {
        serverLoss = error;
        advance();
    }

    @Override
    public long clientId() {
        return id();
    }

    // The state machine

    private void advance() {
        if (advancing) {
            return;
        }
        advancing = true;
        try {
            boolean more = true;
            while (more && phase.hasServer()) {
                more = step() || serverLoss != null;
            }
        } finally {
            advancing = false;
        }
        if (!leavesSoon() && mayTakeInput) {
            mayTakeInput = false;
            link.resume();
        }
    }

    /** Takes one step with the server, and returns whether another may follow at once. */
    private boolean step() {
        if (serverLoss != null) {
            loseServer(serverLoss);
            return false;
        }
        if (fatalError != null) {
            fail(fatalError);
            return false;
        }
        if (conversation().standby().hasWithheldRow()) {
            replicas.insistOnPrimary();
            server().kill(StandbyRules.READS_SEQUENCE);
            return false;
        }
        if (replicas.isRefused()) {
            server().kill(ServerConnection.DEMOTED);
            return false;
        }
        Conversation.Step step = conversation().advance(server().isBeingCancelled(), context.nowNs());
        if (phase.isRelaying() && step != Conversation.Step.RELAYING) {
            replicas.onServerQuiet();
        }
        switch (step) {
            case RELAYING, QUIET -> {}
            case PREPARED -> onPrepared();
            case WAITING -> noteSettling();
            case CHANNELS_CHANGED -> changeChannels();
            case TRANSACTION_ENDED -> endTransaction();
            case FAILED -> onOwnQueryFailed(conversation().failure());
        }
        return step == Conversation.Step.CHANNELS_CHANGED;
    }

    private void enter(ClientPhase next, String reason) {
        assert phase.mayBecome(next) : phase + " cannot become " + next + ": " + reason;
        assert next.hasServer() == (server != null) : next + (server == null ? " without" : " with") + " a server";
        if (Log.enabled(Log.Level.DEBUG)) {
            String pinned = next == ClientPhase.HOLDING && pinBits() != 0
                    ? pins().stream().map(PinReason::label).collect(Collectors.joining(", ", " by ", ""))
                    : "";
            Log.debug(
                    name + " " + phase.label() + " -> " + next.label() + ": " + ConnectionName.shown(reason) + pinned);
        }
        if (next != ClientPhase.AWAITING_REPLICA) {
            replicas.stopWaiting();
        }
        if (read != null && !next.keepsRead()) {
            read.release();
            read = null;
        }
        if (next == ClientPhase.IDLE || next == ClientPhase.HOLDING) {
            countSession(session.footprint());
        }
        phase = next;
    }

    private void onPrepared() {
        ServerConnection lent = server();
        if (phase == ClientPhase.LOGIN_PREPARING) {
            Parameters reported = lent.session().reported();
            lent.pool().welcomes().learn(session.settings(), reported);
            lent.conversation().end();
            endLoan();
            enter(ClientPhase.LOGIN, "its parameters are known");
            lent.giveBackUnused();
            welcome(reported);
        } else if (replicas.mustChooseAgain(lent.conversation().reach())) {
            lent.conversation().end();
            endLoan();
            enter(ClientPhase.IDLE, "the catalog has changed since its replica was chosen");
            lent.giveBackUnused();
            mayTakeInput = true;
        } else if (cancelled) {
            lent.conversation().end();
            endLoan();
            enter(ClientPhase.IDLE, "its request was cancelled");
            lent.giveBack();
            refuse(RefusalCause.CANCELED);
        } else if (read != null && shard.batches.lead(read, lent)) {
            server = null;
            enterBatch();
            mayTakeInput = true;
        } else {
            if (read != null) {
                read.onSentAlone(lent, context.nowNs());
            }
            ByteSink answers = replicas.onLoanBegun(shard.replicas, lent);
            lent.conversation().serve(answers, this, context.workspace, home.counters());
            lent.conversation().tracker().begin(context.queries, this, clock.waitedNs(context.nowNs()));
            if (deferredBegin != null) {
                lent.conversation().beginTransactionFirst(deferredBegin);
            }
            enter(ClientPhase.SERVING, "the server has its session");
            link.block(lent.link().isCongested());
            throttleServer();
            mayTakeInput = true;
        }
    }

    private void noteSettling() {
        if (phase.isRelaying()) {
            enter(ClientPhase.SETTLING, "its session may have changed");
            throttleServer();
        }
    }

    private void changeChannels() {
        noteSettling();
        if (channels == null) {
            channels = new ClientChannels(context, shard.channels, pool, session, link, this);
        }
        channels.change(conversation().takeChannels(), heard -> {
            if (phase == ClientPhase.SETTLING) {
                conversation().onChannelsAnswered(heard);
                advance();
            }
        });
    }

    private void onOwnQueryFailed(PgError error) {
        if (conversation().needsNewServer()) {
            // That is no failure of the client's, however many such servers the pool has.
            serverUnfit = true;
            if (canUse(server())) {
                server().kill(error);
            } else {
                server().reopenWith(session.login(), ticket);
                onServerLost(error);
            }
            return;
        }
        if (phase == ClientPhase.LOGIN_PREPARING) {
            fail(error);
            return;
        }
        String what = phase == ClientPhase.PREPARING
                ? ConnectionName.CANNOT_RESTORE + ": "
                : "cannot keep the session's state: ";
        name.warn(ConnectionName.shown(what + error.message()) + " (" + error.sqlState() + ")");
        server().kill(PgError.fatal(error.sqlState(), what + error.message()));
    }

    private void endTransaction() {
        ServerConnection lent = server();
        if (channels != null) {
            channels.deliver();
        }
        lent.conversation().endTransaction(context.nowNs());
        if (read != null) {
            read.onAnsweredAlone(lent, context.nowNs());
        }
        deferredBegin = null;
        readsAlone = false;
        lostServers = null;
        mustYield = false;
        replicas.onRequestEnded();
        countPins();
        if (!mustKeepServer()) {
            if (wroteLastOn(lent) && lent.pool().equals(pool)) {
                home.onWritten(ticket, lent, clock.pauseNs(), clock.heldNs(context.nowNs()));
            }
            giveBack("its transaction has ended");
            return;
        }
        if (session.pins() == 0) {
            replicas.onServerKept(lent);
        }
        if (phase != ClientPhase.HOLDING) {
            mayTakeInput |= phase == ClientPhase.SETTLING;
            enter(ClientPhase.HOLDING, session.rules().sharesServers() ? "pinned" : "session pooling");
            throttleServer();
        }
        reviewAtRest();
    }

    private boolean mustKeepServer() {
        return !session.rules().sharesServers()
                || session.pins() != 0
                || conversation().sequenceUse().holds(context.nowNs());
    }

    private void giveBack(String reason) {
        ServerConnection lent = server();
        lent.conversation().end();
        lent.link().block(false);
        endLoan();
        lent.resetAndGiveBack(lent.session().settings().holdLostState() ? "DISCARD ALL" : resetQuery());
        becomeIdle(reason);
    }

    private int pinBits() {
        boolean sequence = server != null && conversation().sequenceUse().pins(context.nowNs());
        return session.pins() | (sequence ? PinReason.SEQUENCE.bit() : 0);
    }

    private void countPins() {
        int added = pinBits() & ~countedPins;
        countedPins = pinBits();
        if (added == 0) {
            return;
        }
        for (PinReason reason : PinReason.of(added)) {
            home.counters().onPin(reason);
            if (pool.firstPinOfKind(reason)) {
                name.info("pinned to its server because of: " + reason.label() + " (logged once for each pool)");
            }
        }
    }

    /** Sends the request elsewhere if the client cannot tell, and else closes. */
    private void loseServer(PgError error) {
        Conversation conversation = conversation();
        boolean untouched = !conversation.hasServed() || (conversation.isStarting() && !conversation.owesClient());
        if (fatalError == null && error.equals(server().session().pipeline().fatalError())) {
            // It may have come as the answer to pgring's own SQL, in front of the request.
            var _ = replicas.onError(shard.replicas, error);
        }
        boolean refused = !untouched && replicas.isRefused();
        if ((!refused || replicas.hasSentNothing()) && isDoneWithServer()) {
            serverLoss = null;
            leaveLostServer(error);
            return;
        }
        boolean repeatable = phase.isRelaying() && !conversation.isStarting() && replicas.canRepeat();
        boolean told = error.equals(fatalError) || !conversation.isBetweenResponses();
        serverLoss = null;
        fatalError = null;
        boolean skipped = phase.isRelaying()
                && server().session().hasSkippedRequest()
                && mayTryAnotherServer()
                && replicas.putBackSkipped();
        boolean goesOn = skipped || repeatable || ((untouched || refused) && mayTryAnotherServer());
        if (skipped) {
            server().session().pipeline().undoUnanswered();
        } else if (repeatable) {
            server().session().pipeline().undoUnanswered();
            replicas.repeat(home.counters());
        } else if (goesOn && refused) {
            server().session().pipeline().undoUnanswered();
            replicas.sendAgain(shard.replicas, server(), error, home.counters());
        }
        endLoan();
        if (!goesOn) {
            if (told) {
                close(error.message());
            } else {
                fail(error);
            }
        } else if (phase == ClientPhase.LOGIN_PREPARING) {
            enter(ClientPhase.LOGIN, error.message());
            askForWelcome(false);
        } else {
            becomeIdle(error.message());
        }
    }

    private boolean mayTryAnotherServer() {
        if (serverUnfit) {
            serverUnfit = false;
            return true;
        }
        if (lostServers == null) {
            lostServers = new LostServers();
        }
        return lostServers.mayTryAnother(server());
    }

    /** Whether it has had all its answers and has no state on the server, whose last words may come right behind. */
    private boolean isDoneWithServer() {
        return phase.isRelaying()
                && fatalError == null
                && conversation().isAtRest()
                && !conversation().willSettle()
                && session.rules().sharesServers()
                && session.pins() == 0;
    }

    private void leaveLostServer(PgError error) {
        deferredBegin = null;
        if (channels != null) {
            channels.deliver();
        }
        conversation().endTransaction(context.nowNs());
        lostServers = null;
        replicas.onRequestEnded();
        endLoan();
        if (session.pins() == 0) {
            becomeIdle(error.message());
        } else {
            fail(error);
        }
    }

    private void failAsItsServerDid(PgError error) {
        home.counters().onError(error.sqlState());
        fail(error);
    }

    /** The server is no longer the client's. */
    private void endLoan() {
        server = null;
        link.block(false);
        ticket.finish();
        replicas.onLoanEnded(shard.replicas);
        // Not before, since a route that is left may be forgotten along with the servers that it counts.
        if (!toldBefore.equals(session.told())) {
            toldBefore = session.told();
            if (!applicationOf(toldBefore).equals(application)) {
                joinRouteOf(applicationOf(toldBefore));
            }
        }
    }

    void joinRouteOf(String rawApplication) {
        application = rawApplication;
        route.leave();
        route = pool.joinRoute(Parameters.readable(application));
    }

    private void becomeIdle(String reason) {
        enter(ClientPhase.IDLE, reason);
        if (channels != null && channels.isEmpty()) {
            channels = null;
        }
        if (shard.registry.isLastCall() && !clock.isWaiting() && deferredBegin == null) {
            fail(SHUTTING_DOWN);
        } else {
            mayTakeInput = true;
        }
    }

    /** A client that reads slowly holds its server's answers back, but never those to pgring's own SQL. */
    private void throttleServer() {
        server().link().block(link.isCongested() && phase.isRelaying());
    }

    /** The SQL that clears up after this client, or none. */
    private String resetQuery() {
        Config config = context.config();
        boolean resets = !session.rules().sharesServers() || config.get(Keys.SERVER_RESET_QUERY_ALWAYS);
        return resets ? config.get(Keys.SERVER_RESET_QUERY) : "";
    }

    // Cancels, deadlines and the end

    @Override
    void cancel(Runnable then) {
        if (phase == ClientPhase.BATCHED) {
            cancelRead(then);
            return;
        }
        // A request that has not been passed on may be waiting for its statement, whose Parse can wait for a lock.
        if (phase.isRelaying() && !conversation().isQuiet()) {
            replicas.onCancel();
            server().cancel(then);
            return;
        }
        PgError withheld = replicas.withheldError();
        if (withheld != null) {
            // It is not yet known to have had no effect.
            failAsItsServerDid(withheld);
        } else if (phase == ClientPhase.PREPARING) {
            cancelled = true;
        } else if (phase == ClientPhase.QUEUED || phase == ClientPhase.AWAITING_REPLICA) {
            refuse(RefusalCause.CANCELED);
            advance();
        } else {
            replicas.cancelCatchUp(RefusalCause.CANCELED);
        }
        then.run();
    }

    private void cancelRead(Runnable then) {
        if (read().isStreaming()) {
            read().server().cancel(then);
            return;
        }
        read().withdraw();
        refuse(RefusalCause.CANCELED);
        advance();
        then.run();
    }

    @Override
    public void review() {
        replicas.onReconfigured(shard.replicas);
        if (phase.isWaiting()) {
            var _ = leavesSoon();
        }
        if (pool.spec().removed()) {
            fail(PgError.fatal(SqlState.UNKNOWN_DATABASE, "database removed"));
        } else if (waitsInVain() || (shard.registry.isLastCall() && isBetweenTransactions() && !phase.isWaiting())) {
            fail(SHUTTING_DOWN);
        } else if (phase != ClientPhase.CLOSED && settings().clientIdleTimeoutNs() > 0) {
            context.watch(this);
        }
    }

    @Override
    public Chain.Node<Watched> watchNode() {
        if (watchNode == null) {
            watchNode = new Chain.Node<>(this);
        }
        return watchNode;
    }

    /** Called by the shard while the client is watched, and by its server while it has one. */
    @Override
    public void onTick() {
        if (phase == ClientPhase.BATCHED || (phase == ClientPhase.IDLE && deferredBegin != null)) {
            PgError overdue = phase == ClientPhase.BATCHED
                    ? clock.loanOverdue(context, settings(), true)
                    : RequestClock.deferralOverdue(context, settings(), requestNs);
            if (overdue != null) {
                fail(overdue);
            }
            return;
        }
        if (server != null) {
            reviewLoan();
            if (phase.isRelaying()) {
                replicas.onLoanTick(shard.replicas);
            }
        } else if (phase == ClientPhase.AWAITING_REPLICA) {
            reviewWait();
            link.resume();
            return;
        }
        long idleTimeoutNs = settings().clientIdleTimeoutNs();
        if (idleTimeoutNs == 0 && phase != ClientPhase.AWAITING_REPLICA) {
            unwatch();
        } else if (isIdleForTimeout() && context.hasPassed(requestNs, idleTimeoutNs)) {
            fail(PgError.fatal(SqlState.IDLE_SESSION_TIMEOUT, "client_idle_timeout"));
        }
    }

    /** As in PgBouncer, a client that has a server by session pooling does not time out. */
    private boolean isIdleForTimeout() {
        return isBetweenTransactions()
                && !phase.isWaiting()
                && (server == null || session.rules().sharesServers());
    }

    /** Closes the client if it has waited too long, and tells it once that it is waiting. */
    private void reviewWait() {
        PgError overdue = phase == ClientPhase.LOGIN
                        && context.hasPassed(bornNs, context.config().get(Keys.CLIENT_LOGIN_TIMEOUT))
                ? PgError.fatal(SqlState.QUERY_CANCELED, "client_login_timeout (server down)")
                : clock.waitOverdue(context, settings());
        if (overdue != null) {
            fail(overdue);
        } else if (clock.takeWaitNotice(context)) {
            link.send(QUEUED_NOTICE);
        }
    }

    private void reviewLoan() {
        if (server().isDeposed()) {
            // A commit there would be acknowledged and lost.
            server().kill(PgError.fatal(SqlState.ADMIN_SHUTDOWN, requireNonNull(server().outdated())));
        } else if (isAtRest()) {
            reviewAtRest();
        } else {
            boolean serverBusy = !server().session().pipeline().isEmpty() || phase == ClientPhase.SETTLING;
            PgError overdue = clock.loanOverdue(context, settings(), serverBusy);
            if (overdue != null) {
                fail(overdue);
            }
        }
    }

    /** Ends a loan that goes on between transactions, if its server or the process must go. */
    private void reviewAtRest() {
        String outdated = context.config().get(Keys.SERVER_FAST_CLOSE) ? server().outdated() : null;
        if (outdated != null) {
            server().kill(PgError.fatal(SqlState.ADMIN_SHUTDOWN, outdated));
        } else if (!mustKeepServer() && phase == ClientPhase.HOLDING) {
            giveBack("it has not asked for its last id");
            advance();
        } else if (shard.registry.isLastCall()) {
            review();
        }
    }

    /** Nothing resumes a pool during a shutdown, and the client can fail over the sooner it knows. */
    private boolean waitsInVain() {
        return phase.isWaiting() && shard.registry.isShuttingDown() && pool.isPaused();
    }

    @Override
    boolean canBeTold() {
        return phase == ClientPhase.BATCHED
                ? !read().isStreaming()
                : server == null || conversation().isBetweenResponses();
    }

    @Override
    void onEnded(String reason) {
        ServerConnection last = server;
        server = null;
        enter(ClientPhase.CLOSED, reason);
        unwatch();
        if (channels != null) {
            channels.leaveAll();
        }
        if (last == null || last.isClosed()) {
            ticket.finish();
        } else {
            ticket.finishOnceServerIsBack();
            Recovery.begin(last, last.conversation().hasServed() ? resetQuery() : "");
        }
        session.statements().releaseAll();
        route.leave();
        pool.release();
    }

    @Override
    public void onDetached(Socket socket) {
        context.post(pool.shardFor(seat), new SessionMessage.Arrival(this, socket));
    }

    void arrive(ClientShard newShard, Socket socket) {
        link.adopt(newShard.context.transport, socket);
        joinShard(newShard);
        home = context.pools.of(pool);
        enter(ClientPhase.IDLE, "it has arrived");
        review();
        link.resume();
    }

    private void unwatch() {
        if (watchNode != null) {
            watchNode.unlink();
        }
    }

    // Upgrades

    /** Only in phases that are known to be quiet. A request that waits is still at the head of its input. */
    @Override
    boolean canLeave() {
        return splitter.isBetweenFrames()
                && answeredBytes == 0

                // A request that may have had an effect must stay until that is known, or the next process would send
                // it again.
                && replicas.withheldError() == null
                && (channels == null || channels.canLeave())
                && switch (phase) {
                    case LOGIN, IDLE, QUEUED, AWAITING_REPLICA -> true;
                    case HOLDING -> isAtRest() && server().pool().equals(pool) && !session.holdsLargeStatement();
                    default -> false;
                };
    }

    @Override
    void pack(Shipment shipment) {
        PooledClientRecord.pack(this, shipment);
        onEnded("handed over");
    }

    @Override
    void unpack(Fields record, @Nullable ServerConnection held) {
        PooledClientRecord.unpack(this, record, held);
    }

    void resumeIdle() {
        replicas.onResumed();
        enter(ClientPhase.IDLE, "it was handed over");
    }

    void resumeLoan(ServerConnection held, Fields record) {
        server = held;
        clock.beginLoan(context.nowNs());
        enter(ClientPhase.PREPARING, "its server came with it");
        held.borrow(this);
        conversation().resume(session, record, pool.knowledge(), context.nowNs());
        conversation().serve(replicas.onLoanBegun(shard.replicas, held), this, context.workspace, home.counters());
        conversation().tracker().begin(context.queries, this, 0);
        conversation().onResumed();
        enter(ClientPhase.SERVING, "the server has its session");
        advance();
    }

    // What others may know

    @Override
    public Pool pool() {
        return pool;
    }

    private boolean isBetweenTransactions() {
        return !phase.isLoggingIn()
                && phase != ClientPhase.BATCHED
                && deferredBegin == null
                && (server == null || isAtRest());
    }

    @Override
    public boolean mayBeNotified() {
        return isBetweenTransactions() || (server != null && conversation().isPausedAfterCommit());
    }

    @Override
    public void onNotified() {
        replicas.onNotification(shard.replicas);
    }

    @Override
    public ConnectionState state() {
        return server != null || phase == ClientPhase.BATCHED
                ? ConnectionState.CLIENT_ACTIVE
                : phase.isWaiting() ? ConnectionState.CLIENT_WAITING : ConnectionState.CLIENT_IDLE;
    }

    @Override
    public ConnectionInfo describe() {
        ServerConnection used = phase == ClientPhase.BATCHED ? read().server() : server;
        return new PooledClientReport(
                        phase,
                        clock,
                        used,
                        rawApplication(),
                        session.statements().count(),
                        pins())
                .describe(this);
    }

    @Override
    @Nullable
    String currentSql() {
        return phase == ClientPhase.BATCHED
                ? read().currentSql()
                : server == null ? null : conversation().tracker().currentSql();
    }

    @Override
    public String poolDatabase() {
        return pool.key().database();
    }

    @Override
    public String poolUser() {
        return pool.key().user();
    }

    @Override
    public String logName() {
        return name.toString();
    }

    @Override
    public String application() {
        return Parameters.readable(rawApplication());
    }

    private String rawApplication() {
        String current = server == null || phase.isLoggingIn() ? application : applicationOf(session.told());
        return givenName == null ? current : givenName.shownFor(current);
    }

    /** How long it has been waiting for a server. */
    public long waitNs() {
        return phase.isWaiting() ? clock.waitedNs(context.nowNs()) : 0;
    }

    @Override
    public long heldBytes() {
        return super.heldBytes()
                + session.statements().storedBytes()
                + (server == null ? 0 : server.link().heldBytes())
                + (channels == null ? 0 : channels.heldBytes());
    }

    public Set<PinReason> pins() {
        return PinReason.of(pinBits());
    }

    public Set<String> statementTexts() {
        return session.statements().texts();
    }

    /** Whether it keeps its server although no transaction is open. */
    private boolean isAtRest() {
        return conversation().isAtRest() && !server().isBeingCancelled();
    }

    /** Timeouts are those of the user that logged in, which the pool's is not if it is forced. */
    private PoolSettings settings() {
        PoolSpec spec = pool.spec();
        String user = requireNonNull(name.user());
        return user.equals(pool.key().user()) ? spec.settings() : spec.settingsOfClient(user);
    }

    private BatchedRead read() {
        return requireNonNull(read);
    }

    private ServerConnection server() {
        return requireNonNull(server);
    }

    private Conversation conversation() {
        return server().conversation();
    }
}
