package pgring.relay;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.metrics.PinReason;
import pgring.pipeline.Pipeline;
import pgring.pipeline.Reply;
import pgring.pipeline.Requests;
import pgring.routines.CatalogReader;
import pgring.routines.Knowledge;
import pgring.sql.Command;
import pgring.sql.Effect;
import pgring.sql.Reach;
import pgring.sql.Verdict;
import pgring.state.BuiltIns;
import pgring.state.ClientState;
import pgring.state.RoutineTypes;
import pgring.state.SequenceUse;
import pgring.state.SplicedBinds;
import pgring.state.TransactionEffects;
import pgring.state.Unlistens;
import pgring.statements.NamedStatements;
import pgring.statements.Portals;
import pgring.statements.Prepared;
import pgring.statements.RequestLayout;
import pgring.statements.Scanned;
import pgring.statements.Shape;
import pgring.statements.SqlStatementNames;
import pgring.statements.StatementErrors;
import pgring.statements.Unnamed;
import pgring.statements.UnnamedStatement;
import pgring.statements.Workspace;
import pgring.wire.ClientMessage;
import pgring.wire.Frame;
import pgring.wire.FrameConsumer;
import pgring.wire.Frames;
import pgring.wire.MessageReader;
import pgring.wire.Offer;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;
import pgring.wire.SqlState;

/** Reads each of a client's requests, notes what it may do, and passes it on in the form that this server needs. */
final class RequestRelay implements FrameConsumer {
    /** What becomes of the rest of the frame that is arriving. */
    private enum Rest {
        NONE,
        FORWARD,
        DROP,
        SCAN_QUERY,
        SCAN_PARSE
    }

    private static final Verdict UNSEEN = Verdict.of(Effect.OPAQUE, List.of());

    private final ServerSession server;
    private final Pipeline pipeline;
    private final Requests requests;
    private final NamedStatements named;
    private final UnnamedStatement unnamed;
    private final SqlStatementNames sqlNames;
    private final TransactionEffects effects;
    private final Unlistens unlistens;
    private final Settlement settlement;
    private final Consumer<String> onExclusiveDatabase;
    private final Sequences sequences;
    private final ForeignPlans plans;
    private final RoutineTypes types;
    private final ChannelMirror mirror;
    private final UnrunBinds unrunBinds;
    private final SplicedBinds splicedBinds = new SplicedBinds();

    /** What the values may do of the Bind that {@link #prepareToBind} has last let pass. */
    private long effectsOfValues;

    private final StartupValues startupValues;
    private final LoginNeeds loginNeeds;
    private final QueryRewrite rewrite;
    private final SequenceUse sequenceUse;
    private final StandbyRules standby;
    private final RequestLabels labels;
    private final Portals portals = new Portals();
    private final MessageReader reader = new MessageReader();
    private @Nullable ClientState client;
    private @Nullable Workspace workspace;
    private @Nullable Knowledge knowledge;

    /** Whether no request of this loan has been passed on, and whether the first must go to a new server. */
    private boolean untouched;

    private boolean needsNewServer;
    private Rest rest = Rest.NONE;

    /** Whether the last frame bound the unnamed statement on a replica, so that nothing has described it since. */
    private boolean boundUndescribed;

    private @Nullable StreamedText streamedText;

    RequestRelay(
            ServerSession server,
            Requests requests,
            NamedStatements named,
            UnnamedStatement unnamed,
            SqlStatementNames sqlNames,
            TransactionEffects effects,
            Unlistens unlistens,
            Settlement settlement,
            StandbyRules standby,
            RequestLabels labels,
            SequenceUse sequenceUse,
            Consumer<String> onExclusiveDatabase) {
        this.sequenceUse = sequenceUse;
        this.onExclusiveDatabase = onExclusiveDatabase;
        this.standby = standby;
        this.labels = labels;
        this.server = server;
        this.requests = requests;
        this.named = named;
        this.unnamed = unnamed;
        this.sqlNames = sqlNames;
        this.effects = effects;
        this.unlistens = unlistens;
        this.settlement = settlement;
        pipeline = server.pipeline;
        sequences = new Sequences(server, requests);
        plans = new ForeignPlans(server, requests, effects);
        types = server.settings().routineTypes;
        mirror = new ChannelMirror(server, requests, unlistens);
        unrunBinds = new UnrunBinds(server);
        rewrite = new QueryRewrite(server, requests);
        startupValues = new StartupValues(server, requests, effects);
        loginNeeds = new LoginNeeds(server, rewrite, startupValues.unseen);
    }

    /** Starts to serve a client, or with null stops. */
    void serve(@Nullable ClientState borrower, @Nullable Workspace shardWorkspace, @Nullable Knowledge poolKnowledge) {
        client = borrower;
        workspace = shardWorkspace;
        knowledge = poolKnowledge;
        untouched = true;
        needsNewServer = false;
        types.onLoanBegun();
        startupValues.unseen.onLoanBegun();
    }

    /** The server has come from another process with the client, who must keep it. */
    void onResumed() {
        untouched = false;
        startupValues.unseen.onResumed();
    }

    boolean needsNewServer() {
        return needsNewServer;
    }

    void onTransactionEnded(@Nullable Knowledge followed) {
        portals.clear();
        loginNeeds.onTransactionEnded(followed);
        labels.onTransactionEnded();
    }

    boolean isBetweenFrames() {
        return rest == Rest.NONE;
    }

    @Override
    public Offer onFrameStart(Frame frame) {
        rest = Rest.FORWARD;
        boundUndescribed &= frame.type() == ClientMessage.EXECUTE;
        Offer offer = relay(frame);
        untouched &= !offer.isConsumed();
        if (!offer.isConsumed() || frame.isWhole()) {
            rest = Rest.NONE;
        } else if (offer == Offer.DROPPED) {
            rest = Rest.DROP;
        }
        return offer;
    }

    @Override
    public void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last) {
        if (rest == Rest.SCAN_QUERY || rest == Rest.SCAN_PARSE) {
            StreamedText text = requireNonNull(streamedText);
            text.scan(buffer, offset, length);
            if (last && rest == Rest.SCAN_QUERY) {
                Verdict verdict = text.finish();
                labels.onStreamed(text.scanner());
                PgError refusal = standby.refusalOf(verdict.effects());
                if (refusal != null) {
                    // The server has the rest of the text already, so nothing can be sent in its place.
                    throw new ProtocolViolation(refusal.sqlState(), refusal.message());
                }
                if (SqlStatementNames.executesACopy(verdict)) {
                    throw new ProtocolViolation(
                            SqlState.INVALID_STATEMENT_NAME, "statement names that start with pgring_ are reserved");
                }
                loginNeeds.checkStreamed(verdict, client());
                startupValues.checkStreamed(verdict, client());
                plans.checkLongQuery(verdict, client());
                noteRun(verdict);
                requests.noteSql(verdict);
            } else if (last) {
                finishLargeParse(text);
            }
        }
        if (rest != Rest.DROP) {
            requests.forwardRest(buffer, offset, length);
        }
        if (last) {
            rest = Rest.NONE;
        }
    }

    private Offer relay(Frame frame) {
        byte type = frame.type();
        if (type == ClientMessage.FLUSH) {
            effects.listenBlock.ruleOut();
        }
        if (type == ClientMessage.COPY_DATA || type == ClientMessage.FLUSH) {
            return requests.forwardUnanswered(frame);
        }
        if (pipeline.isFull()) {
            return pipeline.awaitReplies();
        }
        if (type == ClientMessage.COPY_DONE || type == ClientMessage.COPY_FAIL) {
            return requests.forwardUnanswered(frame);
        }
        if (pipeline.mustWaitForCopy(type) || mustWaitForEarlierBatch()) {
            return Offer.MUST_WAIT;
        }
        if (type == ClientMessage.SYNC) {
            return requests.forwardSync(frame);
        }
        if (pipeline.isSkipping() && !sqlNames.isOnTrial()) {
            return Offer.DROPPED;
        }
        PgError refusal = standby.takeRefusal();
        if (refusal != null) {
            return refuse(frame, refusal);
        }
        return switch (type) {
            case ClientMessage.QUERY -> weigh(frame, query(frame));
            case ClientMessage.PARSE -> weigh(frame, parse(frame));
            case ClientMessage.BIND -> bind(frame);
            case ClientMessage.DESCRIBE -> describe(frame);
            case ClientMessage.CLOSE -> close(frame);
            case ClientMessage.EXECUTE -> execute(frame);
            default -> functionCall(frame);
        };
    }

    /** Has the server fail in the request's place, so that its batch and transaction fail too. */
    private Offer refuse(Frame frame, PgError error) {
        sqlNames.abandonTrial();
        if (frame.type() != ClientMessage.QUERY && frame.type() != ClientMessage.FUNCTION_CALL) {
            return requests.failWith(Frames.error(error));
        }
        unnamed.dropWith(requests.failQueryWith(Frames.error(error)));
        return Offer.DROPPED;
    }

    /** A new batch waits while an earlier one may be changing the session, since it must see the outcome. */
    private boolean mustWaitForEarlierBatch() {
        return !pipeline.isMidBatch()
                && (pipeline.hasDoubtfulSyncs()
                        || server.scrub.isUnconfirmed()
                        || server.begin.isUnconfirmed()
                        || (!pipeline.isEmpty() && settlement.mayBeNeeded()));
    }

    /** A text, or the names in it, stay in memory until it is answered. */
    private Offer weigh(Frame frame, Offer offer) {
        if (offer.isConsumed()) {
            requests.weighLast(frame.length());
        }
        return offer;
    }

    private Offer query(Frame frame) {
        Verdict verdict = Verdict.NONE;
        if (frame.isWhole()) {
            verdict = workspace().scanQuery(server.dialect(), frame);
            labels.onQuery(workspace());
            PgError refusal = standby.refusalOf(verdict.effects());
            if (refusal != null) {
                return refuse(frame, refusal);
            }
            if (untouched && mustChangeServer(loginNeeds.ofQuery(verdict, frame, client(), workspace()))) {
                return Offer.MUST_WAIT;
            }
            refusal = types.refusalOf(verdict, null, client(), effects);
            if (refusal != null) {
                return refuse(frame, refusal);
            }
            // Where these additions go depends on how the earlier requests have left the transaction.
            if (mustAwaitPrelude(verdict)
                    || plans.mustWaitBeforeQuery(verdict, client())
                    || ((mirrors(verdict) || startupValues.dependOnTransaction(verdict, client()))
                            && !pipeline.isEmpty())) {
                return pipeline.awaitPrelude();
            }
            Offer provided = sqlNames.provideToQuery(verdict);
            if (provided != Offer.TAKEN) {
                return provided;
            }
            refusal = sequences.before(verdict, client(), knowledge, true);
            if (refusal != null) {
                return refuse(frame, refusal);
            }
            if (unlistens.needSavepointsOf(verdict, client())) {
                verdict = workspace().withSavepoints(server.dialect(), verdict, frame);
            }
            if (mirrors(verdict)) {
                mirror.beforeQuery(verdict, client(), rewrite);
            }
            verdict = loginNeeds.addRefusal(verdict, frame, client(), workspace());
            plans.beforeQuery(frame, verdict, client(), rewrite, workspace());
            unrunBinds.beforeQuery(frame, rewrite, workspace());
        } else if (startupValues.awaitsWhole(frame.length(), client()) || plans.awaitMoreOf(frame, client())) {
            return Offer.NEEDS_BYTES;
        } else {
            if (untouched && mustChangeServer(LoginNeeds.UNREAD)) {
                return Offer.MUST_WAIT;
            }
            if (mustAwaitPrelude(UNSEEN) || plans.mustWaitBeforeQuery(ForeignPlans.LONG_QUERY, client())) {
                return pipeline.awaitPrelude();
            }
            PgError refusal = sequences.before(UNSEEN, client(), knowledge, true);
            if (refusal != null) {
                return refuse(frame, refusal);
            }
            labels.onUnknown();
            StreamedText head = stream(frame, frame.bodyOffset(), Rest.SCAN_QUERY);
            plans.beforeLongQuery(head.scanner().effectsSoFar(), client());
        }
        boolean settingsUntouched = effects.areSettingsUntouched();
        plans.onRequest(!frame.isWhole() || verdict.has(Effect.OPENS_TRANSACTION));
        noteRun(verdict);
        startupValues.addTo(rewrite, frame, verdict, client(), settingsUntouched, workspace());
        Reply sent = rewrite.send(frame, workspace());
        sqlNames.onQuerySent(sent);
        unnamed.dropWith(sent);
        labels.onSent();
        requests.noteSql(verdict);
        return Offer.TAKEN;
    }

    private Offer execute(Frame frame) {
        labels.onExecute(frame);
        Offer offer = forwardExecute(frame);
        if (offer == Offer.TAKEN) {
            unrunBinds.onExecute();
            labels.onSent();
        }
        return offer;
    }

    private Offer forwardExecute(Frame frame) {
        if (boundUndescribed) {
            // StandbyRules must see its columns.
            boundUndescribed = false;
            requests.describe(Requests.UNNAMED);
        }
        if (!plans.beforeExecute(frame)) {
            return Offer.NEEDS_BYTES;
        }
        if (portals.isEmpty()) {
            return forward(frame, Reply.Kind.EXECUTE);
        }
        if (!frame.isWhole()) {
            return Offer.NEEDS_BYTES;
        }
        Verdict verdict = portals.find(frame, reader);
        if (!sqlNames.provideToRun(verdict)) {
            return Offer.MUST_WAIT;
        }
        Offer checked = sqlNames.checkColumns(verdict);
        if (checked != Offer.TAKEN) {
            return checked;
        }
        noteRun(verdict);
        requests.forward(frame, Reply.Kind.EXECUTE);
        requests.noteSql(verdict);
        startupValues.afterExecute(verdict, client());
        return Offer.TAKEN;
    }

    /** For the first request of a loan. */
    private boolean mustChangeServer(Verdict verdict) {
        if (!loginNeeds.areUnmetAtFirst(verdict, client(), effects.has(Effect.OPENS_TRANSACTION))
                && !needsUnusedTempBuffers(verdict)
                && !types.areInTheWayOf(verdict)) {
            return false;
        }
        needsNewServer = pipeline.isEmpty();
        if (!needsNewServer) {
            pipeline.awaitReplies();
        }
        return true;
    }

    /** A backend that has used a temporary table refuses temp_buffers, although that table was another client's. */
    private boolean needsUnusedTempBuffers(Verdict verdict) {
        return !verdict.commands().isEmpty()
                && client().pins() == 0
                && server.settings().mayHaveUsedTempBuffers()
                && verdict.commands().contains(new Command.SetTempBuffers());
    }

    /** A hidden batch in front of a Query ends with a Sync, after which the server would run it although a prelude had failed. */
    private boolean mustAwaitPrelude(Verdict verdict) {
        if (!SqlStatementNames.isNeededToRun(verdict)
                && !mirrors(verdict)
                && !sequences.isNeeded(verdict, client(), knowledge)) {
            return false;
        }
        pipeline.sendPrelude();
        // A scrub that fails leaves its transaction block open, so that only a text which ends that could run.
        return server.begin.isUnconfirmed()
                || (server.scrub.isUnconfirmed() && verdict.has(Effect.ENDS_TRANSACTION | Effect.OPAQUE));
    }

    /** A standby refuses LISTEN and UNLISTEN alike. */
    private boolean mirrors(Verdict verdict) {
        return mirror.isNeeded(verdict, client()) && !standby.apply();
    }

    private void noteSubjects(Verdict verdict) {
        settlement.note(verdict);
        if (knowledge != null) {
            sequenceUse.note(verdict, client(), knowledge);
        }
    }

    private void noteRun(Verdict verdict) {
        effects.note(verdict);
        noteSubjects(verdict);
        if (verdict.has(Effect.RELEASE | Effect.OPAQUE)
                || !verdict.statementUses().isEmpty()) {
            server.forgetPreludes();
        }
        for (int i = 0; i < verdict.statementUses().size(); i++) {
            if (verdict.statementUses().get(i).kind() == Verdict.StatementUse.Kind.EXECUTE) {
                effects.noteUnseen(server.dialect().reach());
            }
        }
        named.onRun(verdict);
        unlistens.onRun(verdict, client());
        if (verdict.has(Effect.LOGINS)) {
            verdict.exclusiveDatabases().forEach(onExclusiveDatabase);
        }
    }

    private Offer parse(Frame frame) {
        int nameEnd = RequestLayout.nameEnd(frame, frame.bodyOffset());
        if (nameEnd < 0) {
            return Offer.NEEDS_BYTES;
        }
        if (nameEnd > frame.bodyOffset()) {
            return parseNamed(frame, nameEnd);
        }
        if (frame.length() > Unnamed.MAX_KEPT_BYTES) {
            labels.onUnknown();
            unnamed.parseLarge(frame);
            StreamedText text = stream(frame, nameEnd + 1, Rest.SCAN_PARSE);
            if (frame.isWhole()) {
                finishLargeParse(text);
            }
            return Offer.TAKEN;
        }
        if (!frame.isWhole()) {
            return Offer.NEEDS_BYTES;
        }
        Unnamed statement = workspace().readUnnamed(server.dialect(), frame);
        labels.onParse(statement, workspace());
        if ((untouched && mustChangeServer(loginNeeds.ofParse(statement, frame, client(), workspace())))
                || plans.mustWaitBeforeStatement(statement.verdict(), client())
                || !sqlNames.provideToPlan(statement.verdict())) {
            workspace().recycle(statement);
            return Offer.MUST_WAIT;
        }
        plans.beforeParse(statement.verdict(), client());
        unnamed.parse(frame, statement);
        return Offer.TAKEN;
    }

    private void finishLargeParse(StreamedText text) {
        unnamed.onLargeVerdict(text.finish());
        workspace().identify(unnamed.current(), text.scanner().fingerprint());
        labels.onStreamed(text.scanner());
    }

    private Offer parseNamed(Frame frame, int nameEnd) {
        if (named.mustWait()) {
            return Offer.MUST_WAIT;
        }
        PgError refusal = client().refusalOfStatement(frame.length());
        if (refusal != null) {
            return requests.failWith(Frames.error(refusal));
        }
        if (!workspace().couldHold(frame.length())) {
            return requests.failWith(StatementErrors.noMemory());
        }
        if (!frame.isWhole()) {
            return Offer.NEEDS_BYTES;
        }
        Prepared prepared = workspace().readNamed(server.dialect(), frame, nameEnd);
        if (!isDialectCertain()) {
            prepared.forgetSpelling();
        }
        if (effects.has(Effect.DEFINES)) {
            prepared.noteUncommittedDefinition();
        }
        // Where names pass through as they are, only statements that may change the session, need the primary or may
        // start a COPY are remembered.
        boolean remembered = named.renames()
                || TransactionEffects.matter(prepared.verdict())
                || (prepared.verdict().has(Effect.RUNS_ROUTINE) && client().hasStartupValues())
                || prepared.verdict().has(Effect.TRANSACTION_LOCK | Effect.SEQUENCE_POSITION | Effect.COPY);
        labels.onParse(prepared, frame, !remembered);
        if (remembered && !workspace().hasRoomFor(prepared, client().statements())) {
            return requests.failWith(StatementErrors.noMemory());
        }
        if ((untouched && mustChangeServer(loginNeeds.ofParse(prepared, frame, client(), workspace())))
                || plans.mustWaitBeforeStatement(prepared.verdict(), client())
                || !sqlNames.provideToPlan(prepared.verdict())) {
            return Offer.MUST_WAIT;
        }
        plans.beforeParse(prepared.verdict(), client());
        if (named.renames()) {
            named.declare(prepared, effects.parseContext(prepared.verdict()), effects.mayHoldSqlStatements());
            return Offer.TAKEN;
        }
        if (remembered) {
            Prepared existing = findNamed(frame, frame.bodyOffset(), nameEnd);
            if (existing != null) {
                client().statements().remove(existing);
            }
            client().statements().add(prepared);
        }
        return forward(frame, Reply.Kind.PARSE);
    }

    private Offer bind(Frame frame) {
        int portalEnd = RequestLayout.nameEnd(frame, frame.bodyOffset());
        int nameEnd = portalEnd < 0 ? -1 : RequestLayout.nameEnd(frame, portalEnd + 1);
        if (nameEnd < 0) {
            return Offer.NEEDS_BYTES;
        }
        return nameEnd == portalEnd + 1 ? bindUnnamed(frame, nameEnd) : bindNamed(frame, portalEnd + 1, nameEnd);
    }

    private Offer bindUnnamed(Frame frame, int nameEnd) {
        labels.onBind(unnamed.current(), workspace(), frame);
        Offer provided = unnamed.provide();
        if (provided != Offer.TAKEN) {
            return provided;
        }
        Verdict verdict = workspace().judge(server.dialect(), unnamed.current());
        PgError refusal = standby.refusalOf(verdict.effects());
        if (refusal != null) {
            return refuse(frame, refusal);
        }
        Offer ready = prepareToBind(unnamed.current(), frame);
        if (ready != Offer.TAKEN) {
            return ready;
        }
        if (unnamed.current() != Unnamed.NONE) {
            noteBind(unnamed.current(), frame, nameEnd);
        }
        unnamed.bind(frame);
        boundUndescribed = standby.apply();
        return Offer.TAKEN;
    }

    /** Returns {@code TAKEN} once the Bind can be judged, and the server has what its text names. */
    private Offer prepareToBind(Scanned statement, Frame bind) {
        Verdict verdict = statement.verdict();
        if (!TransactionEffects.canJudge(verdict, bind) || loginNeeds.awaitWhole(verdict, bind, client())) {
            return Offer.NEEDS_BYTES;
        }
        effectsOfValues = splicedBinds.effectsOf(verdict, bind, server.dialect().reach());
        verdict = verdict.with(effectsOfValues);
        Verdict bound =
                loginNeeds.ofBind(statement, bind, client(), workspace()).with(effectsOfValues);
        if (untouched && mustChangeServer(bound)) {
            return Offer.MUST_WAIT;
        }
        PgError refusal = loginNeeds.refusalOf(bound, client());
        refusal = refusal != null ? refusal : types.refusalOf(verdict, bind, client(), effects);
        refusal = refusal != null ? refusal : startupValues.unseen.refusalOfBind(verdict, client());
        if (refusal != null) {
            return refuse(bind, refusal);
        }
        // Which channels need a mirror depends on whether earlier changes have been rolled back.
        if (unlistens.areUnderWay() && !pipeline.isEmpty() && mirrors(verdict)) {
            return pipeline.awaitPrelude();
        }
        if (plans.mustWaitBeforeStatement(verdict, client()) || !sqlNames.provideToPlan(verdict)) {
            return Offer.MUST_WAIT;
        }
        plans.beforeBind(bind, verdict, client());
        return Offer.TAKEN;
    }

    /** The server reports a change of these settings only at the end of its batch. */
    private boolean isDialectCertain() {
        return effects.areSettingsKnown() || (pipeline.isEmpty() && !pipeline.isInBatch());
    }

    private Offer bindNamed(Frame frame, int nameStart, int nameEnd) {
        if (named.mustWait()) {
            return Offer.MUST_WAIT;
        }
        Prepared prepared = findNamed(frame, nameStart, nameEnd);
        labels.onBind(prepared, frame, nameStart);
        if (prepared == null) {
            closeStray(frame, nameStart, nameEnd);
            // In session pooling that is any statement which was found to change nothing.
            effects.noteUnseen(
                    client().rules().sharesServers() ? server.dialect().reach() : Reach.NONE);
            portals.onBind(frame, Verdict.NONE, reader);
            return named.useUnknown(frame, nameStart, nameEnd, Reply.Kind.BIND);
        }
        PgError refusal = standby.refusalOf(Shape.effectsOf(prepared));
        if (refusal != null) {
            return refuse(frame, refusal);
        }
        if (named.renames() && !prepared.meansTheSameIn(server.dialect()) && isDialectCertain()) {
            return requests.failWith(StatementErrors.otherSpelling());
        }
        Verdict verdict = workspace().judge(server.dialect(), prepared);
        Offer ready = prepareToBind(prepared, frame);
        if (ready != Offer.TAKEN) {
            return ready;
        }
        if (!named.renames()) {
            noteBind(prepared, frame, nameEnd);
            return forward(frame, Reply.Kind.BIND);
        }
        NamedStatements.Copy copy =
                named.provide(prepared, effects.parseContext(verdict), verdict.has(Effect.BORROWED_COLUMNS));
        if (copy != NamedStatements.Copy.READY) {
            return named.without(copy);
        }
        noteBind(prepared, frame, nameEnd);
        named.bind(frame, nameStart, nameEnd, prepared);
        return Offer.TAKEN;
    }

    /** A scrub spares statements, so one that another client's routine prepared unseen may be left. */
    private void closeStray(Frame frame, int nameStart, int nameEnd) {
        if (knowledge != null
                && named.renames()
                && !effects.mayHoldSqlStatements()
                && !Frames.startsWith(frame.buffer(), nameStart, nameEnd, Requests.PREFIX)) {
            byte[] name = new byte[nameEnd - nameStart];
            frame.buffer().getBytes(nameStart, name);
            requests.close(name);
        }
    }

    private void noteBind(Scanned statement, Frame frame, int nameEnd) {
        Verdict verdict = statement.verdict();
        if (mirrors(verdict)) {
            mirror.beforeBind(client());
        }
        if (unlistens.needSavepointsOf(verdict, client())) {
            verdict = workspace().withSavepoints(server.dialect(), statement);
        }
        var _ = sequences.before(verdict, client(), knowledge, false);
        noteSubjects(verdict);
        if (verdict.has(Effect.RELEASE | Effect.OPAQUE)) {
            server.forgetPreludes();
        }
        startupValues.beforeBind(verdict, client());
        unrunBinds.onBind();
        List<String> resets = effects.noteBind(verdict.with(effectsOfValues), frame, nameEnd + 1);
        portals.onBind(frame, startupValues.ofPortal(verdict, resets, client()), reader);
    }

    private Offer describe(Frame frame) {
        if (!frame.isWhole()) {
            return Offer.NEEDS_BYTES;
        }
        int nameBytes = RequestLayout.statementNameBytes(frame);
        if (nameBytes < 0) {
            Offer checked = sqlNames.checkColumns(portals.findDescribed(frame));
            return checked == Offer.TAKEN ? forward(frame, Reply.Kind.DESCRIBE) : checked;
        }
        if (nameBytes > 0) {
            return describeNamed(frame, frame.bodyOffset() + 1, frame.end() - 1);
        }
        Offer provided = unnamed.provide();
        if (provided == Offer.TAKEN) {
            unnamed.describe(frame);
        }
        return provided;
    }

    private Offer describeNamed(Frame frame, int nameStart, int nameEnd) {
        if (named.mustWait()) {
            return Offer.MUST_WAIT;
        }
        Prepared prepared = findNamed(frame, nameStart, nameEnd);
        if (prepared == null) {
            closeStray(frame, nameStart, nameEnd);
        }
        if (prepared == null || !named.renames()) {
            return named.useUnknown(frame, nameStart, nameEnd, Reply.Kind.DESCRIBE);
        }
        if (named.describeFromMemory(prepared)) {
            return Offer.TAKEN;
        }
        if (!sqlNames.provideToPlan(prepared.verdict())) {
            return Offer.MUST_WAIT;
        }
        labels.onDescribe(prepared);
        return named.describe(prepared, effects.parseContext(prepared.verdict()));
    }

    private Offer close(Frame frame) {
        if (!frame.isWhole()) {
            return Offer.NEEDS_BYTES;
        }
        int nameBytes = RequestLayout.statementNameBytes(frame);
        if (nameBytes < 0) {
            portals.onClose(frame);
            effects.noteClose(PinReason.HELD_CURSOR);
            return forward(frame, Reply.Kind.CLOSE);
        }
        if (nameBytes == 0) {
            unnamed.dropWith(requests.forward(frame, Reply.Kind.CLOSE));
            return Offer.TAKEN;
        }
        if (named.mustWait()) {
            return Offer.MUST_WAIT;
        }
        int nameStart = frame.bodyOffset() + 1;
        Prepared prepared = findNamed(frame, nameStart, nameStart + nameBytes);
        if (prepared == null) {
            effects.noteClose(PinReason.SQL_PREPARE);
        } else {
            sqlNames.onClose(prepared);
        }
        named.close(frame, nameStart, nameStart + nameBytes, prepared);
        return Offer.TAKEN;
    }

    private Offer functionCall(Frame frame) {
        if (frame.available() < Frames.HEADER_BYTES + Integer.BYTES && !frame.isWhole()) {
            return Offer.NEEDS_BYTES;
        }
        int oid = frame.body(reader).int32();
        if (oid == BuiltIns.SET_CONFIG && client().hasStartupValues()) {
            if (!frame.isWhole() && frame.length() <= Unnamed.MAX_KEPT_BYTES) {
                return Offer.NEEDS_BYTES;
            }
            Verdict verdict = loginNeeds.ofSetConfig(frame);
            if (untouched && mustChangeServer(verdict)) {
                return Offer.MUST_WAIT;
            }
            PgError refusal = loginNeeds.refusalOf(verdict, client());
            if (refusal != null) {
                return refuse(frame, refusal);
            }
        }
        boolean isUsers = Integer.compareUnsigned(oid, CatalogReader.LAST_BUILT_IN_OID) > 0;
        if (isUsers) {
            Verdict assumed = Verdict.of(server.dialect().reach().ofAnyRoutine(), List.of());
            if (untouched && mustChangeServer(assumed)) {
                return Offer.MUST_WAIT;
            }
            PgError refusal = types.refusalOf(assumed, null, client(), effects);
            if (refusal != null) {
                return refuse(frame, refusal);
            }
        }
        boolean mayAsk = BuiltIns.asksForLastId(oid) || isUsers;
        if (mayAsk && (mustAwaitPrelude(UNSEEN) || plans.mustWaitBeforeQuery(UNSEEN, client()))) {
            return pipeline.awaitPrelude();
        }
        PgError refusal = standby.refusalOfFunction(oid);
        refusal = refusal != null || !mayAsk ? refusal : sequences.before(UNSEEN, client(), knowledge, true);
        if (refusal != null) {
            return refuse(frame, refusal);
        }
        effects.noteFunctionCall(oid);
        if (isUsers) {
            effects.noteUnseen(server.dialect().reach());
            effects.noteUnfindable(server.dialect().reach().ofAnyRoutine());
        }
        if (mayAsk) {
            plans.beforeFunctionCall(UNSEEN, client());
        }
        plans.onRequest(false);
        labels.onUnknown();
        requests.forward(frame, Reply.Kind.FUNCTION_CALL);
        labels.onSent();
        return Offer.TAKEN;
    }

    private StreamedText stream(Frame frame, int textOffset, Rest mode) {
        if (streamedText == null) {
            streamedText = new StreamedText();
        }
        streamedText.begin(server.dialect());
        if (mode == Rest.SCAN_QUERY && !client().sharedChannels().isEmpty()) {
            streamedText.scanner().findSavepoints();
        }
        streamedText.scan(frame.buffer(), textOffset, frame.end() - textOffset);
        rest = mode;
        return streamedText;
    }

    private Offer forward(Frame frame, Reply.Kind kind) {
        requests.forward(frame, kind);
        return Offer.TAKEN;
    }

    private @Nullable Prepared findNamed(Frame frame, int nameStart, int nameEnd) {
        return client().statements().find(frame.buffer(), nameStart, nameEnd - nameStart);
    }

    private ClientState client() {
        return requireNonNull(client);
    }

    private Workspace workspace() {
        return requireNonNull(workspace);
    }
}
