package pgring.relay;

import static java.util.Objects.requireNonNull;

import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.handover.Fields;
import pgring.metrics.PinReason;
import pgring.metrics.PoolCounters;
import pgring.pipeline.OwnQuery;
import pgring.pipeline.Pipeline;
import pgring.pipeline.Reply;
import pgring.pipeline.ReplyOwner;
import pgring.pipeline.Requests;
import pgring.routines.Knowledge;
import pgring.sql.Effect;
import pgring.sql.Reach;
import pgring.state.ClientState;
import pgring.state.SequenceUse;
import pgring.state.SessionRules;
import pgring.state.TransactionEffects;
import pgring.state.Unlistens;
import pgring.statements.NamedStatements;
import pgring.statements.RequestLayout;
import pgring.statements.SqlStatementNames;
import pgring.statements.StatementErrors;
import pgring.statements.UnnamedStatement;
import pgring.statements.Workspace;
import pgring.wire.ByteSink;
import pgring.wire.Frame;
import pgring.wire.Frames;
import pgring.wire.MessageReader;
import pgring.wire.MessageWriter;
import pgring.wire.Offer;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;
import pgring.wire.SqlState;

/**
 * One client on one server: give the server the client's session, relay, learn what changed. It does no I/O, and takes no
 * step by itself: after any input its driver calls {@link #advance} and acts on the result. A server reuses one for all its
 * loans.
 */
public final class Conversation implements ReplyOwner {
    /** What {@link #advance} found. */
    public enum Step {
        /** pgring's own SQL runs, or the shared connection for LISTEN has yet to answer. */
        WAITING,

        /** The server has the client's session. Call {@link #serve} or {@link #end}. */
        PREPARED,

        /** The session could not be given to the server, or read back. See {@link #failure}. */
        FAILED,

        /** Requests or answers are under way. */
        RELAYING,

        /** Nothing is under way, but the transaction is open, or a cancel request could hit the read-back. */
        QUIET,

        /** Call {@link #takeChannels}, and {@link #onChannelsAnswered} once the shared connection has them. */
        CHANNELS_CHANGED,

        /** What it changed is known. Call {@link #endTransaction}. */
        TRANSACTION_ENDED
    }

    /** Hears of the client's answers just before they are sent. It only takes note, and acts after {@link #advance}. */
    public interface Observer {
        Observer NOBODY = new Observer() {};

        default void onReady(boolean transactionEnded) {}

        default void onError(PgError error) {}

        /** A request is being passed on that fails while others are connected to this database. */
        default void onExclusiveDatabase(String rawName) {}
    }

    private enum Phase {
        DONE,
        RESTORING,
        PREPARED,

        /** The request that the server was taken for has not been passed on yet. */
        STARTING,

        SERVING,
        SETTLING;

        boolean mayBecome(Phase next) {
            return switch (this) {
                case DONE -> next == RESTORING;
                case RESTORING -> next == PREPARED;
                case PREPARED -> next == STARTING || next == DONE;
                case STARTING -> next == SERVING || next == DONE;
                case SERVING -> next == SETTLING || next == DONE;
                case SETTLING -> next == SERVING || next == DONE;
            };
        }
    }

    private static final PgError NEEDS_NEW_SERVER = PgError.fatal(
            SqlState.ADMIN_SHUTDOWN,
            "a client needs a server with its own startup parameters, and without another's library, variables, types or temporary buffers");

    private final ServerSession server;
    private final Pipeline pipeline;
    private final TransactionEffects effects;
    private final Unlistens unlistens = new Unlistens();
    private final NamedStatements named;
    private final UnnamedStatement unnamed;
    private final SqlStatementNames sqlNames;
    private final Settlement settlement;
    private final CommandTags tags;
    private final ResetName resetName;
    private final RequestRelay relay;
    private final QueryTracker tracker;
    private final RequestLabels labels;
    private final StandbyRules standby = new StandbyRules();
    private final SequenceUse sequenceUse = new SequenceUse();
    private final MessageWriter writer = new MessageWriter();
    private final MessageReader reader = new MessageReader();
    private final ServerSession.Outcome onRestored = this::onRestored;
    private final BooleanSupplier mayOwnSqlStatements = this::mayOwnSqlStatements;

    private final Consumer<Parameters> onLateReset = this::onLateReset;

    private Phase phase = Phase.DONE;
    private @Nullable ClientState client;
    private @Nullable Knowledge knowledge;

    /** Whether the client's SQL is judged by that knowledge. A server that it keeps, or a console, needs none. */
    private boolean judges;

    /** Whether the knowledge is followed at all. A client that keeps its server needs it for routines that reset a setting, or keep a type. */
    private boolean follows;

    private @Nullable Reach lastLentUnder;
    private long typeChangesWhenLent;
    private ByteSink toClient = ByteSink.DISCARD;
    private Observer observer = Observer.NOBODY;
    private @Nullable PgError failure;

    /** The client is owed a ReadyForQuery, which waits until its session's changes are known. */
    private boolean readyWithheld;

    /** That of the request behind a listener's last COMMIT or ROLLBACK. */
    private long serialAfterCommit = -1;

    public Conversation(ServerSession server) {
        this.server = server;
        pipeline = server.pipeline;
        Requests requests = new Requests(pipeline, this);
        effects = new TransactionEffects();
        named = new NamedStatements(pipeline, requests, server.cache);
        unnamed = new UnnamedStatement(pipeline, requests);
        sqlNames = new SqlStatementNames(pipeline, requests, server.cache, named, effects::noteExecuted);
        settlement = new Settlement(server, effects, unlistens, sqlNames);
        tags = new CommandTags(server.settings(), effects, unlistens, sqlNames);
        resetName = new ResetName(server, requests, effects);
        tracker = new QueryTracker(pipeline);
        labels = new RequestLabels(tracker, server);
        relay = new RequestRelay(
                server,
                requests,
                named,
                unnamed,
                sqlNames,
                effects,
                unlistens,
                settlement,
                standby,
                labels,
                sequenceUse,
                name -> observer.onExclusiveDatabase(name));
    }

    /** Begins to give the server this client's session. Without knowledge, only a text's own words count. */
    public void begin(ClientState borrower, @Nullable Knowledge poolKnowledge, long nowNs) {
        assert isQuiet() && !pipeline.isInTransaction() : "a server is lent that is not quiet and idle";
        lendTo(borrower, poolKnowledge);
        if (follows && requireNonNull(poolKnowledge).claimReading(nowNs)) {
            server.learn(poolKnowledge, nowNs, this::restore);
        } else {
            restore();
        }
    }

    /** The same for a login, which is told the server's parameters. An idle server reports a reload only once it is asked. */
    public void beginLogin(ClientState borrower) {
        if (server.isPoolersConsole()) {
            begin(borrower, null, 0);
            return;
        }
        client = borrower;
        failure = null;
        enter(Phase.RESTORING);
        if (server.settings().canBeGivenTo(borrower)) {
            server.run(new OwnQuery(), _ -> server.restore(borrower, mayDiscardSequences(), onRestored));
        } else {
            onRestored(NEEDS_NEW_SERVER);
        }
    }

    /** What the next process needs to go on with a conversation that {@link #isAtRest}. */
    public Fields toFields(long nowNs) {
        return new Fields()
                .put("settings", server.settings().toFields(client()))
                .put("statements", server.cache.toFields())
                .put("sequence_use", sequenceUse.toFields(nowNs));
    }

    /** In place of {@link #begin}, since the server has the session already. Call {@link #serve} and {@link #onResumed}. */
    public void resume(ClientState borrower, Fields record, Knowledge poolKnowledge, long nowNs) {
        lendTo(borrower, poolKnowledge);
        followKnowledge();
        server.settings().resume(record.nested("settings"), borrower);
        server.cache.resume(record.nested("statements"));
        sequenceUse.resume(record.nested("sequence_use"), nowNs);
        enter(Phase.PREPARED);
    }

    /** No request is waiting for this server, so it is at rest at once. */
    public void onResumed() {
        relay.onResumed();
        enter(Phase.SERVING);
    }

    /** From now on the client's frames may be offered, and its answers go to the sink. */
    public void serve(ByteSink sink, Observer listener, Workspace workspace, PoolCounters counters) {
        ClientState borrower = client();
        SessionRules rules = borrower.rules();
        enter(Phase.STARTING);
        toClient = sink;
        observer = listener;
        server.settings().handTo(borrower);
        named.attach(
                borrower.statements(), rules.renamesStatements() ? rules.cachedStatements() : 0, counters, workspace);
        unnamed.attach(borrower.statements(), workspace, server.loan());
        sqlNames.attach(borrower.statements(), rules.maxStatements(), mayOwnSqlStatements);
        relay.serve(borrower, workspace, judgedBy());
        settlement.markKnown(borrower);
        server.beginLoan(this);
    }

    /** It records nothing until it is told to begin, after {@link #serve}. */
    public QueryTracker tracker() {
        return tracker;
    }

    /** After {@link #serve}: the client has been told that its transaction has begun. */
    public void beginTransactionFirst(DeferredBegin begin) {
        pipeline.addPrelude(server.begin.of(begin));
        effects.note(begin.verdict());
        effects.listenBlock.onBegun();
    }

    /** In place of {@link #serve}: ends it, and leaves the server ready for the reads of several such clients, if it can. */
    public boolean endForBatch() {
        if (!judges || !server.beginBatch(client(), mayDiscardSequences())) {
            return false;
        }
        enter(Phase.DONE);
        client = null;
        return true;
    }

    /** Takes any frame of the client's but Terminate. */
    public Offer offer(Frame frame) {
        RequestLayout.check(frame, client().rules().maxFrameBytes());
        if ((phase != Phase.STARTING && phase != Phase.SERVING) || readyWithheld) {
            return Offer.MUST_WAIT;
        }
        followKnowledge();
        Offer offer = relay.onFrameStart(frame);
        if (phase == Phase.STARTING && offer.isConsumed()) {
            enter(Phase.SERVING);
        }
        return offer;
    }

    public void offerRest(DirectBuffer buffer, int offset, int length, boolean last) {
        relay.onFrameRest(buffer, offset, length, last);
    }

    /** Takes the next step of its own, if there is one, and says where things stand. */
    public Step advance(boolean cancelUnderWay, long nowNs) {
        tracker.review();
        return switch (phase) {
            case RESTORING -> Step.WAITING;
            case PREPARED -> failure == null ? Step.PREPARED : Step.FAILED;
            case STARTING -> relay.needsNewServer() ? Step.FAILED : Step.RELAYING;
            case SERVING -> review(cancelUnderWay, nowNs);
            case SETTLING ->
                switch (settlement.stage()) {
                    case QUERYING, AWAITING_SHARED_CONNECTION -> Step.WAITING;
                    case CHANGING_CHANNELS -> Step.CHANNELS_CHANGED;
                    case FAILED -> Step.FAILED;
                    case DONE -> Step.TRANSACTION_ENDED;
                };
            case DONE -> throw new IllegalStateException("the conversation is over");
        };
    }

    public PgError failure() {
        return relay.needsNewServer() ? NEEDS_NEW_SERVER : failure != null ? failure : settlement.failure();
    }

    /** Whether the failure lies only in what earlier clients did to this server. */
    public boolean needsNewServer() {
        return NEEDS_NEW_SERVER.equals(failure());
    }

    /** The channels that the client now wants from its pool's shared connection. */
    public Set<String> takeChannels() {
        return settlement.takeChannels();
    }

    public void onChannelsAnswered(boolean heard) {
        settlement.onChannelsAnswered(client(), heard);
    }

    /** Updates the client's pins, and sends it the ReadyForQuery that was held back. */
    public void endTransaction(long nowNs) {
        if (judges) {
            sequenceUse.onTransactionEnded(client(), requireNonNull(knowledge), nowNs);
        }
        if (phase == Phase.SETTLING) {
            enter(Phase.SERVING);
        }
        forgetTransaction(true);
        warnOfLostState();
        if (readyWithheld) {
            readyWithheld = false;
            client().tell(server.reported(), writer);
            writer.readyForQuery(pipeline.status()).sendTo(toClient);
        }
    }

    /** Says how long a client between transactions keeps the server, since it may ask for currval or lastval. */
    public SequenceUse sequenceUse() {
        return sequenceUse;
    }

    /** What the server's last look at the catalog found. */
    public Reach reach() {
        return server.dialect().reach();
    }

    /** The client has finished with the server. */
    public void end() {
        assert isQuiet() && !pipeline.hasDoubtfulSyncs() : "a loan ends while something is owed, unsynced or half sent";
        if (phase != Phase.PREPARED) {
            named.detach();
            unnamed.detach(server.loan());
            sqlNames.detach();
            relay.serve(null, null, null);
            sequenceUse.onLoanEnded(knowledge);
            settlement.markKnown(null);
            server.endLoan();
        }
        pipeline.setPrelude(null);
        enter(Phase.DONE);
        client = null;
        readyWithheld = false;
        abandon();
    }

    /** The client has gone, or must see no more. The rest of its answers are read and dropped. */
    public void abandon() {
        toClient = ByteSink.DISCARD;
        tracker.end();
        labels.onLoanEnded();
        observer = Observer.NOBODY;
        standby.begin(false);
    }

    /** Waits for what a client that has gone left running. Returns whether the server is quiet. */
    public boolean drain() {
        return !(pipeline.isEmpty() && canFinishAlone() && pipeline.fenceIfInDoubt()) && isQuiet();
    }

    /** Ends an abandoned conversation that has drained. Returns whether only DISCARD ALL removes what its client left. */
    public boolean endAbandoned() {
        boolean leftState = false;
        if (hasServed()) {
            leftState = client().dropPins() != 0 || settlement.needsServerState() || effects.has(Effect.SETTINGS);
            server.settings().onAbandoned(effects, leftState);
            sqlNames.clear();
            forgetTransaction(false);
        }
        boolean mustDiscard = leftState && client().rules().sharesServers();
        end();
        return mustDiscard;
    }

    /** Whether no client has the server. */
    public boolean isOver() {
        return phase == Phase.DONE;
    }

    /** Whether it has got as far as {@link #serve}. */
    public boolean hasServed() {
        return phase == Phase.STARTING || phase == Phase.SERVING || phase == Phase.SETTLING;
    }

    /** Whether the request that the server was taken for has yet to be passed on. */
    public boolean isStarting() {
        return phase == Phase.STARTING;
    }

    /** Whether nothing is owed, unsynced, half sent or copying. */
    public boolean isQuiet() {
        return pipeline.isQuiet() && relay.isBetweenFrames();
    }

    /** Whether the client has the server although no transaction is open or about to be. */
    public boolean isAtRest() {
        return phase == Phase.SERVING && isQuiet() && !pipeline.isInTransaction();
    }

    /** Whether a listener's Execute has ended its transaction, and nothing has followed. PostgreSQL notifies then too. */
    public boolean isPausedAfterCommit() {
        return pipeline.nextSerial() == serialAfterCommit
                && pipeline.isEmpty()
                && pipeline.isUnsynced()
                && pipeline.isBetweenResponses()
                && !unlistens.mayHaveTouchedAny();
    }

    /** Whether the server will answer all it was sent without hearing more from the client. */
    public boolean canFinishAlone() {
        return pipeline.canFinishAlone() && relay.isBetweenFrames();
    }

    /** Whether the server is working on a request of the client's. */
    public boolean owesClient() {
        return !pipeline.isEmpty() && !server.isRunningOwnQuery();
    }

    public boolean isBetweenRequests() {
        return relay.isBetweenFrames();
    }

    /** Whether a frame can be sent to the client now without landing inside another. */
    public boolean isBetweenResponses() {
        return phase != Phase.SERVING || pipeline.isBetweenResponses();
    }

    /** The client will send nothing more. Returns whether requests of its are still running, and asks for their answers. */
    public boolean finishRequests() {
        if (owesClient() && !pipeline.isCopying()) {
            pipeline.awaitReplies();
            return true;
        }
        return phase == Phase.SETTLING || (!isQuiet() && canFinishAlone());
    }

    /** Whether the transaction may have written, or done anything else but read. */
    public boolean mayHaveWritten() {
        return effects.has(Effect.NOT_PLAIN_READ | Effect.HINT_PRIMARY);
    }

    /** Whether the transaction may have changed a role, a database, a privilege or a default. */
    public boolean mayHaveChangedLogins() {
        return effects.has(Effect.LOGINS);
    }

    /** Whether the transaction that is ending may have changed the session, its channels included. */
    public boolean willSettle() {
        return settlement.isNeeded();
    }

    @Override
    public ByteSink sink() {
        return toClient;
    }

    @Override
    public void checkSize(Frame frame) {
        if (frame.length() > client().rules().maxFrameBytes()) {
            throw new ProtocolViolation(
                    SqlState.LIMIT_EXCEEDED,
                    "the server sent a message of " + frame.length() + " bytes (max_packet_size)");
        }
    }

    @Override
    public void onTag(Reply reply, Frame frame) {
        tags.onTag(reply, frame, client());
        if (reply.verdict().has(Effect.ONLY_ENDS_TRANSACTION)) {
            serialAfterCommit = reply.serial() + 1;
        }
        standby.onTag(frame);
        tracker.onTag(frame);
    }

    @Override
    public void onColumns(Frame frame) {
        standby.onColumns(frame);
    }

    @Override
    public Offer onData(Frame frame) {
        if (standby.withholdsRow()) {
            return Offer.MUST_WAIT;
        }
        tracker.onData();
        return Offer.TAKEN;
    }

    public StandbyRules standby() {
        return standby;
    }

    @Override
    public boolean onError(Reply reply, PgError error, Frame frame) {
        unlistens.onError();
        tags.onError(reply, error);
        sqlNames.onError(error, frame);
        settlement.onError(error);
        effects.onError(error);
        effects.listenBlock.ruleOut();
        if (reply.isSilent()) {
            return false;
        }
        byte[] beforeError = reply.beforeError();
        if (beforeError != null && !error.sqlState().equals(SqlState.IN_FAILED_TRANSACTION)) {
            writer.bytes(beforeError).sendTo(toClient);
        }
        byte[] substitute = reply.substitute();
        if (substitute != null && error.sqlState().equals(SqlState.INVALID_STATEMENT_NAME)) {
            writer.bytes(substitute).sendTo(toClient);
            MessageReader fields = new MessageReader(substitute);
            fields.skip(Frames.HEADER_BYTES);
            onClientError(PgError.read(fields));
            return false;
        }
        onClientError(error);
        byte[] nameOnServer = reply.nameOnServer();
        if (nameOnServer == null || !frame.isWhole()) {
            return true;
        }
        StatementErrors.writeRenamed(frame.body(reader), nameOnServer, requireNonNull(reply.nameForOwner()), writer);
        writer.sendTo(toClient);
        return false;
    }

    @Override
    public void onFatalError(PgError error) {
        onClientError(error);
    }

    @Override
    public boolean onReady() {
        if (pipeline.isEmpty()
                && !pipeline.hasDoubtfulSyncs()
                && relay.isBetweenFrames()
                && resetName.replacesReady(client())) {
            return false;
        }
        boolean idle = !pipeline.isInTransaction();
        if (idle) {
            unlistens.commit();
        } else {
            effects.listenBlock.onPause();
        }
        if (idle && knowledge != null && effects.has(Effect.DEFINES)) {
            knowledge.onDefinition();
        }
        named.onReady();
        standby.onReady();
        observer.onReady(idle);
        if (idle && settlement.isNeeded() && pipeline.isEmpty() && !pipeline.hasDoubtfulSyncs() && canFinishAlone()) {
            readyWithheld = true;
            return false;
        }
        client().tell(server.reported(), writer);
        writer.sendTo(toClient);
        return true;
    }

    @Override
    public boolean onNotification(Frame frame) {
        MessageReader body = frame.body(reader);
        body.int32();
        return effects.hearsOnThisServer(body.rawString());
    }

    private void onClientError(PgError error) {
        tracker.onError(error.sqlState());
        observer.onError(error);
    }

    private void lendTo(ClientState borrower, @Nullable Knowledge poolKnowledge) {
        client = borrower;
        failure = null;
        knowledge = poolKnowledge;
        boolean shares = borrower.rules().sharesServers();
        follows = poolKnowledge != null && !server.isPoolersConsole();
        judges = follows && shares;
        settlement.follow(follows ? poolKnowledge : null);
        enter(Phase.RESTORING);
    }

    private void followKnowledge() {
        if (follows) {
            server.follow(requireNonNull(knowledge).reach());
        } else if (!client().rules().sharesServers()) {
            server.follow(Reach.NONE);
        }
    }

    private void onLateReset(Parameters values) {
        client().needAtLoginIfGiven(values);
    }

    private void restore() {
        followKnowledge();
        if (follows) {
            // A session outlasts what is known of the routines.
            client().followResetsOf(judges ? reach() : Reach.UNKNOWN);
            requireNonNull(knowledge).forEachLateReset(onLateReset);
        }
        if (mayHoldUnseenState()
                || server.settings().haveOtherLibrariesThan(client())
                || !server.settings().canBeGivenTo(client())) {
            onRestored(NEEDS_NEW_SERVER);
        } else if (server.mustReadLoginState()) {
            server.readLoginState(error -> {
                if (error == null) {
                    restore();
                } else {
                    onRestored(error);
                }
            });
        } else if (server.prepareWithoutQuery(client(), mayDiscardSequences())) {
            onRestored(null);
        } else {
            server.restore(client(), mayDiscardSequences(), onRestored);
        }
    }

    /** Whether a routine is now known to leave what no reset removes, and may have run here before that was known, or before a type of its changed. */
    private boolean mayHoldUnseenState() {
        Reach before = lastLentUnder;
        long typeChanges = typeChangesWhenLent;
        boolean gained = server.takeGainedBackendState();
        lastLentUnder = reach();
        typeChangesWhenLent = follows ? requireNonNull(knowledge).typeChanges() : typeChanges;
        return before != null && (typeChanges < typeChangesWhenLent || gained || reach().revisesTypes(before));
    }

    private boolean mayDiscardSequences() {
        return knowledge == null || knowledge.sequences() != Knowledge.SequenceKinds.CACHED;
    }

    private @Nullable Knowledge judgedBy() {
        return judges ? knowledge : null;
    }

    private boolean mayOwnSqlStatements() {
        return !judges || effects.mayHoldSqlStatements();
    }

    private void warnOfLostState() {
        ClientState borrower = client();
        int lost = borrower.rules().sharesServers() && borrower.pins() == 0 ? borrower.dropPins() : 0;
        if (lost != 0) {
            server.settings().requireDiscard();
            String kinds = PinReason.of(lost).stream().map(PinReason::label).collect(Collectors.joining(", "));
            writer.notice(new PgError("WARNING", "01000", "session state was discarded (never_pin): " + kinds))
                    .sendTo(toClient);
        }
    }

    private void onRestored(@Nullable PgError error) {
        boolean usedUp = error != null
                && error.sqlState().equals(SqlState.INVALID_PARAMETER_VALUE)
                && server.settings().mayHaveUsedTempBuffers()
                && client().settings().get("temp_buffers") != null;
        failure = usedUp ? NEEDS_NEW_SERVER : error;
        enter(Phase.PREPARED);
    }

    private Step review(boolean cancelUnderWay, long nowNs) {
        if (!drain()) {
            if (follows && !judges) {
                settlement.noteAgeOfKnowledge(nowNs);
            }
            return Step.RELAYING;
        }
        if (pipeline.isInTransaction()) {
            return Step.QUIET;
        }
        if (!settlement.isNeeded()) {
            return Step.TRANSACTION_ENDED;
        }
        if (cancelUnderWay) {
            return Step.QUIET;
        }
        enter(Phase.SETTLING);
        settlement.begin(client(), nowNs);
        return advance(false, nowNs);
    }

    private void forgetTransaction(boolean wasSettled) {
        ClientState borrower = client();
        borrower.setPinned(PinReason.LARGE_STATEMENT, unnamed.holdsLargeStatement());
        server.settings().onTransactionEnded(borrower, effects, server.loan());
        if (server.isSuperuser() ? !(judges && wasSettled) : server.mayHaveBeenSuperuser(effects)) {
            server.settings().onUncheckedSuperuser(effects);
        }
        if (knowledge != null) {
            server.settings().routineTypes.onTransactionEnded(borrower, effects, knowledge.pathsVary());
        }
        if (effects.mayHaveDroppedCopies()) {
            server.cache.evictAll();
            server.forgetPreludes();
        }
        relay.onTransactionEnded(knowledge);
        settlement.markKnown(borrower);
    }

    private void enter(Phase next) {
        assert phase.mayBecome(next) : phase + " cannot become " + next;
        phase = next;
    }

    private ClientState client() {
        return requireNonNull(client);
    }
}
