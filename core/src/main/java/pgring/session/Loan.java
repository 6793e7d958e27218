package pgring.session;

import static java.util.Objects.requireNonNull;

import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.config.PoolMode;
import pgring.context.ShardContext;
import pgring.metrics.ReplicaDecision;
import pgring.protocol.Exchange;
import pgring.protocol.Parameters;
import pgring.protocol.ServerSettings;
import pgring.replica.ReplicaChooser;
import pgring.server.Borrower;
import pgring.server.Recovery;
import pgring.server.ServerConnection;
import pgring.wire.Frame;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/**
 * One client's use of one server: give the server the client's session, relay, learn what changed, give it back. A loan
 * that ends in good order is reused; any other may still be called back, and is dropped.
 */
final class Loan implements Borrower {
    private static final int MAX_PREPARATIONS = 3;

    private enum Phase {
        PREPARING,
        /** It has begun, but the request that it was taken for has not been passed on yet. */
        STARTING,
        SERVING,
        SETTLING,
        ENDED
    }

    private final Sessions sessions;
    private final ShardContext context;
    private final LoanMeter meter = new LoanMeter();
    private final Tenancy tenancy = new Tenancy();
    private final RoutedRequest routed = new RoutedRequest();
    private final ServerSettings.Outcome onPrepared = this::onPrepared;
    private @Nullable PooledClient client;
    private @Nullable ServerConnection server;
    private Phase phase = Phase.ENDED;
    private boolean prepared;
    private boolean cancelledEarly;
    private @Nullable PgError failure;
    private @Nullable Settlement settlement;

    Loan(Sessions sessions) {
        this.sessions = sessions;
        context = sessions.context;
    }

    void begin(PooledClient borrower, ServerConnection lent) {
        client = borrower;
        server = lent;
        phase = Phase.PREPARING;
        prepared = false;
        cancelledEarly = false;
        failure = null;
        tenancy.begin(borrower);
        meter.begin(borrower, context.nowNs());
        routed.begin(borrower.wait.router, borrower.link);

        lent.borrow(this);
        ServerSettings settings = lent.exchange().settings();
        if (settings.suit(borrower.session)) {
            prepared = true;
        } else {
            settings.applyFor(borrower.session, onPrepared);
        }
        afterResponses();
    }

    long sinceNs() {
        return meter.sinceNs();
    }

    long serverId() {
        return server().id();
    }

    /** Whether the client keeps its server although no transaction is open. */
    boolean isAtRest() {
        return phase == Phase.SERVING
                && exchange().isQuiet()
                && !exchange().isInTransaction()
                && !server().isBeingCancelled();
    }

    /** Whether answers are on their way that need nothing more from the client. */
    boolean isAnswering() {
        return phase == Phase.SETTLING
                || (phase == Phase.SERVING
                        && !exchange().isQuiet()
                        && exchange().canFinishAlone());
    }

    boolean isBetweenResponses() {
        return phase != Phase.SERVING || exchange().isBetweenResponses();
    }

    boolean offer(Frame frame) {
        if ((phase != Phase.SERVING && phase != Phase.STARTING)
                || routed.holdsBack()
                || tenancy.holdsBack(exchange())) {
            return false;
        }
        PooledClient borrower = client();
        boolean keptByPin = tenancy.isPinned() && borrower.wait.router != null && isAtRest();
        if (!exchange().requests().onFrameStart(frame)) {
            if (exchange().owesClient()) {
                meter.onRequest(context.nowNs());
            }
            return false;
        }
        if (keptByPin && !routed.isOnReplica()) {
            borrower.home.counters().onReplicaDecision(ReplicaDecision.PRIMARY_PINNED);
        }
        phase = Phase.SERVING;
        routed.onTaken(frame);
        meter.onRequest(context.nowNs());
        borrower.onRequestAnswered();
        return true;
    }

    void offerRest(DirectBuffer buffer, int offset, int length, boolean last) {
        meter.onRequest(context.nowNs());
        exchange().requests().onFrameRest(buffer, offset, length, last);
    }

    void afterRequests() {
        sessions.relayed = true;
        if (phase == Phase.SERVING) {
            review();
        }
    }

    void onClientCongestion(boolean congested) {
        // While pgring's own SQL runs, the server sends the client nothing.
        server().link().block(congested && phase != Phase.PREPARING && phase != Phase.SETTLING);
    }

    void cancel(Runnable then) {
        // A request that has not been passed on may be waiting for its statement, whose Parse can wait for a lock.
        if ((phase == Phase.SERVING || phase == Phase.STARTING) && !exchange().isQuiet()) {
            server().cancel(then);
        } else {
            cancelledEarly = phase == Phase.PREPARING;
            then.run();
        }
    }

    /** The client has gone. */
    void abandon() {
        boolean attached = phase != Phase.PREPARING;
        phase = Phase.ENDED;
        Recovery.begin(server(), attached, attached ? Tenancy.resetQuery(client()) : "");
    }

    @Override
    public void afterResponses() {
        sessions.relayed = true;
        PooledClient borrower = client();
        meter.onResponse(borrower, context.nowNs());
        if (phase == Phase.PREPARING) {
            afterPreparing(borrower);
        } else if (failure != null) {
            borrower.fail(failure);
        } else if (phase == Phase.SETTLING) {
            requireNonNull(settlement).advance();
        } else if (phase == Phase.STARTING || review()) {
            borrower.link.resume();
        }
    }

    @Override
    public void onReady(boolean transactionEnded) {
        PooledClient borrower = client();
        meter.onReady(
                borrower.home.counters(),
                context.nowNs(),
                transactionEnded,
                exchange().owesClient());
        borrower.requestNs = context.nowNs();
        if (transactionEnded && !exchange().isQuiet()) {
            tenancy.onOverlap(borrower, server(), context.nowNs() - meter.sinceNs());
        }
        ReplicaChooser router = borrower.wait.router;
        if (router != null && !routed.isOnReplica() && exchange().settings().mayHaveWritten()) {
            // The turn's time may be from before the commit.
            router.onWrite(borrower.pool(), context.commons.clock.nowNs());
        }
        if (transactionEnded && borrower.listening != null) {
            // Otherwise the transaction may have given up channels, which the settlement will tell.
            if (!exchange().settings().needReadBack()) {
                borrower.listening.deliverHeld();
            }
        } else if (!transactionEnded && borrower.pool().spec().settings().poolMode() == PoolMode.STATEMENT) {
            exchange().abandon();
            failure = PgError.fatal(
                    SqlState.PROTOCOL_VIOLATION, "transaction blocks not allowed in statement pooling mode");
        }
    }

    @Override
    public void onError(PgError error) {
        if (error.isFatal() && (phase == Phase.STARTING || routed.canBeRepeated(client().link))) {
            exchange().abandon();
        } else {
            client().home.counters().onError(error.sqlState());
            failure = error.isFatal() ? error : failure;
        }
    }

    @Override
    public void onStatementEvent(Exchange.StatementEvent event) {
        LoanMeter.count(client().home.counters(), event);
    }

    @Override
    public void onServerCongestion(boolean congested) {
        client().link.block(congested);
    }

    @Override
    public void onServerLost(PgError error) {
        PooledClient borrower = client();
        boolean untouched = phase == Phase.PREPARING
                || (phase == Phase.STARTING && !exchange().owesClient());
        boolean repeatable = phase == Phase.SERVING && routed.canBeRepeated(borrower.link);
        boolean told = error.equals(failure) || !isBetweenResponses();
        phase = Phase.ENDED;
        borrower.onLoanEnded();
        if (repeatable) {
            exchange().undoUnanswered();
            routed.putBack(borrower.link);
            requireNonNull(borrower.wait.router).retryElsewhere();
            borrower.home.counters().onReplicaDecision(ReplicaDecision.RETRY_SERVER_LOST);
        }
        if (repeatable || (untouched && ++borrower.failedPreparations < MAX_PREPARATIONS)) {
            borrower.onIdle();
        } else if (told) {
            borrower.close(error.message());
        } else {
            borrower.fail(error);
        }
    }

    @Override
    public void onTick() {
        PooledClient borrower = client();
        boolean atRest = isAtRest();
        boolean serverBusy = exchange().isRunningOwnQuery() || exchange().owesClient() || phase == Phase.SETTLING;
        PgError overdue = meter.overdue(context, borrower.settings(), serverBusy, atRest);
        if (server().isDeposed()) {
            // A commit there would be acknowledged and lost.
            server().kill(PgError.fatal(SqlState.ADMIN_SHUTDOWN, requireNonNull(server().outdated())));
        } else if (overdue != null) {
            borrower.fail(overdue);
        } else if (atRest) {
            Tenancy.reviewAtRest(borrower, server());
        }
    }

    @Override
    public long clientId() {
        return client().id();
    }

    /** What the transaction changed is known, unless there is a failure. */
    void onSettled(@Nullable PgError error) {
        PooledClient borrower = client();
        settlement = null;
        if (error != null) {
            borrower.name.warn("cannot read the session's state back: " + error.message());
            server().kill(PgError.fatal(error.sqlState(), "cannot keep the session's state: " + error.message()));
            return;
        }
        phase = Phase.SERVING;
        if (endTransaction(borrower)) {
            onClientCongestion(borrower.link.isCongested());
            borrower.link.resume();
        }
    }

    boolean isSettling() {
        return phase == Phase.SETTLING;
    }

    private void onPrepared(@Nullable PgError error) {
        prepared = true;
        failure = error;
    }

    private void afterPreparing(PooledClient borrower) {
        if (!prepared) {
            return;
        }
        ServerConnection lent = server();
        if (failure != null && borrower.isWelcomed()) {
            borrower.name.warn("cannot restore the session's settings: " + failure.message());
            lent.kill(PgError.fatal(failure.sqlState(), "cannot restore the session's settings: " + failure.message()));
        } else if (failure != null) {
            borrower.fail(failure);
        } else if (!borrower.isWelcomed()) {
            Parameters reported = lent.exchange().reported();
            borrower.pool().welcomes().learn(borrower.session.settings(), reported, context.nowNs());
            end(borrower);
            lent.giveBackUnused();
            borrower.welcome(reported);
        } else if (cancelledEarly) {
            end(borrower);
            lent.giveBack();
            borrower.wait.refuse(Wait.CANCELED);
        } else {
            lent.exchange().settings().handTo(borrower.session);
            lent.exchange().attach(borrower.session, routed.answersTo(borrower.link));
            phase = Phase.STARTING;
            onServerCongestion(lent.link().isCongested());
            onClientCongestion(borrower.link.isCongested());
            borrower.link.resume();
        }
    }

    /** Ends the transaction if it is over. Returns whether the loan goes on, ready for further requests. */
    private boolean review() {
        Exchange exchange = exchange();
        if ((!exchange.owesClient() && exchange.canFinishAlone() && exchange.fenceIfInDoubt()) || !exchange.isQuiet()) {
            return true;
        }
        routed.onServerQuiet();
        if (exchange.isInTransaction()) {
            return true;
        }
        if (!exchange.settings().needReadBack()) {
            return endTransaction(client());
        }
        if (server().isBeingCancelled()) {
            // The cancel would hit pgring's own SQL.
            return true;
        }
        phase = Phase.SETTLING;
        server().link().block(false);
        settlement = new Settlement(this, client(), server());
        settlement.begin();
        return false;
    }

    /** Returns whether the client keeps its server. */
    private boolean endTransaction(PooledClient borrower) {
        ServerConnection lent = server();
        lent.exchange().settings().endTransaction();
        if (borrower.listening != null) {
            borrower.listening.deliverHeld();
        }
        lent.exchange().releaseReady();
        borrower.failedPreparations = 0;
        borrower.wait.endRequest();
        if (tenancy.endTransaction(borrower)) {
            Tenancy.reviewAtRest(borrower, server());
            return !borrower.isClosed();
        }

        lent.exchange().detach();
        lent.link().block(false);
        end(borrower);
        lent.resetAndGiveBack(Tenancy.resetQuery(borrower));
        borrower.onIdle();
        return false;
    }

    private void end(PooledClient borrower) {
        phase = Phase.ENDED;
        client = null;
        server = null;
        sessions.recycle(this);
        borrower.onLoanEnded();
    }

    private PooledClient client() {
        return requireNonNull(client);
    }

    private ServerConnection server() {
        return requireNonNull(server);
    }

    private Exchange exchange() {
        return server().exchange();
    }
}
