package pgring.statements;

import static java.util.Objects.requireNonNull;

import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import pgring.metrics.PoolCounters;
import pgring.pipeline.Consequence;
import pgring.pipeline.Pipeline;
import pgring.pipeline.Reply;
import pgring.pipeline.Requests;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.wire.Frame;
import pgring.wire.Frames;
import pgring.wire.MessageReader;
import pgring.wire.MessageWriter;
import pgring.wire.Offer;
import pgring.wire.PgError;
import pgring.wire.ServerMessage;
import pgring.wire.SqlState;

/**
 * Makes a client's named statements work on whichever server it has. The client owns the names; the server's copies are a
 * cache, under other names. A {@code context} stands for the settings under which a text is parsed.
 */
public final class NamedStatements {
    /** Whether the server has a copy that a request can use. */
    public enum Copy {
        READY,

        /** One is being parsed, and its columns must be known first. */
        PENDING,

        /** The statement no longer returns what its client was told. */
        STALE
    }

    private static final byte[] DECOY = Requests.reserved("decoy");

    private final Pipeline pipeline;
    private final Requests requests;
    private final ServerStatements cache;
    private final MessageReader reader = new MessageReader();

    /** If the server lacks a copy, something that the scanner could not see has deallocated it. */
    private final Consequence<ServerCopy> use = new Consequence<>() {
        @Override
        public void undo(ServerCopy copy, @Nullable PgError error) {
            if (error != null && error.sqlState().equals(SqlState.INVALID_STATEMENT_NAME)) {
                cache.forget(copy);
            }
        }
    };

    /** A change that the server has yet to confirm. Its subject takes it back. */
    private final Consequence<Runnable> change = new Consequence<>() {
        @Override
        public void commit(Runnable takeBack) {
            unconfirmed--;
        }

        @Override
        public void undo(Runnable takeBack, @Nullable PgError error) {
            onUndone();
            takeBack.run();
        }
    };

    private final Consequence<ServerCopy> measurement = new Measurement();

    private @Nullable ClientStatements client;
    private @Nullable PoolCounters counters;
    private int cacheLimit;
    private LongSupplier clock = () -> 0;

    /** Changes that the server has yet to confirm. All belong to one batch, since a later batch waits for them. */
    private int unconfirmed;

    private long unconfirmedBatch;
    private boolean deallocationInFlight;

    /** The copy that was parsed afresh for the request that is waiting. */
    private @Nullable ServerCopy refreshed;

    /** What {@link #provide} found ready. */
    private @Nullable ServerCopy provided;

    public NamedStatements(Pipeline pipeline, Requests requests, ServerStatements cache) {
        this.pipeline = pipeline;
        this.requests = requests;
        this.cache = cache;
    }

    /** Starts to serve a client. With a limit of 0 its names pass through as they are. */
    public void attach(ClientStatements statements, int limit, PoolCounters poolCounters, Workspace workspace) {
        clock = workspace.parseClock;
        client = statements;
        cacheLimit = limit;
        counters = poolCounters;
        refreshed = null;
    }

    public void detach() {
        assert unconfirmed == 0 : "a change of a statement outlives its loan";
        client = null;
        counters = null;
        provided = null;
    }

    public boolean renames() {
        return cacheLimit > 0;
    }

    /** Whether a request that names a statement must first know the outcome of earlier ones. */
    public boolean mustWait() {
        if (deallocationInFlight && !pipeline.isEmpty()) {
            pipeline.awaitReplies();
            return true;
        }
        return unconfirmed > 0 && unconfirmedBatch != pipeline.batchNumber();
    }

    /** This SQL is about to run. */
    public void onRun(Verdict verdict) {
        deallocationInFlight |= verdict.has(Effect.DEALLOCATE);
    }

    public void onReady() {
        deallocationInFlight &= !pipeline.isEmpty();
    }

    /**
     * Sends what stands for the client's Parse.
     *
     * @param sqlMayHoldName whether SQL's PREPARE may have taken the name on this server
     */
    public void declare(Prepared prepared, Object context, boolean sqlMayHoldName) {
        counters().onClientParse();
        if (client().find(prepared.rawName()) != null) {
            parseDuplicate(prepared);
            return;
        }
        boolean checksName = sqlMayHoldName && !prepared.rawName().startsWith(Requests.PREFIX);
        if (checksName) {
            // The server then refuses a name that is taken. The notices come from here, since it may get no further.
            prepared.statement.parseAs(prepared.name, null, requests).withNotices(true);
            requests.close(prepared.name);
        }
        client().add(prepared);
        install(prepared, context, true, parse -> parse.show().withNotices(!checksName));
    }

    /** Finds or makes a copy for {@link #bind}. With {@code anyShape} its columns do not matter. */
    public Copy provide(Prepared prepared, Object context, boolean anyShape) {
        return provide(prepared, context, anyShape, false);
    }

    private Copy provide(Prepared prepared, Object context, boolean anyShape, boolean forDescribe) {
        ServerCopy copy = cache.find(prepared.statement, context);
        if (copy != null && copy.pendingFor != null) {
            boolean usable = copy.pendingFor == prepared && (anyShape || prepared.shape == Shape.UNKNOWN);
            return usable ? ready(copy) : pending();
        }
        boolean fresh = copy != null && copy == refreshed;
        refreshed = null;
        if (copy != null
                && (anyShape || copy.shape == prepared.shape)
                && copy.shape != Shape.UNKNOWN
                && ParseClock.isRecentFor(copy, prepared.parsedAt)) {
            if (!fresh) {
                counters().onStatementHit();
            }
            return ready(copy);
        }
        if (fresh) {
            return Copy.STALE;
        }
        if (prepared.awaitsShape && !anyShape && !pipeline.isEmpty()) {
            // The settings have changed since its Parse, whose columns must be known to compare with.
            return pending();
        }
        byte[] beforeError = forDescribe ? parametersOf(prepared) : null;
        copy = install(prepared, context, false, parse -> parse.beforeError(beforeError));
        if (anyShape || prepared.shape == Shape.UNKNOWN) {
            return ready(copy);
        }
        // Nothing may run until the copy is known to return what this client was told to expect.
        refreshed = copy;
        return pending();
    }

    /** What becomes of a request whose copy is not ready. */
    public Offer without(Copy copy) {
        return copy == Copy.STALE ? requests.failWith(StatementErrors.RESULT_TYPE_CHANGED) : Offer.MUST_WAIT;
    }

    /** Forwards a Bind, whose statement name lies between the indexes, to the copy that was just provided. */
    public void bind(Frame frame, int nameStart, int nameEnd, Prepared prepared) {
        ServerCopy copy = requireNonNull(provided);
        counters().onBind();
        requests.forwardBind(frame, nameStart, nameEnd, copy.name)
                .renamed(copy.name, prepared.name)
                .then(use, copy);
    }

    /** PostgreSQL sends a statement's parameters before it finds that the statement is no longer valid. */
    public Offer describe(Prepared prepared, Object context) {
        Copy state = provide(prepared, context, false, true);
        if (state == Copy.READY) {
            ServerCopy copy = requireNonNull(provided);
            requests.describe(copy.name)
                    .show()
                    .renamed(copy.name, prepared.name)
                    .then(use, copy);
            return Offer.TAKEN;
        }
        byte[] parameters = state == Copy.STALE ? parametersOf(prepared) : null;
        if (parameters != null) {
            requests.close(Requests.MISSING).substitute(parameters);
        }
        return without(state);
    }

    /**
     * PostgreSQL describes a statement without rows even if it is no longer valid, or the transaction has failed. Returns
     * false if the statement is not known to be such.
     */
    public boolean describeFromMemory(Prepared prepared) {
        if (prepared.rowless) {
            MessageWriter answer = new MessageWriter().bytes(requireNonNull(parametersOf(prepared)));
            requests.close(Requests.MISSING)
                    .substitute(answer.begin(ServerMessage.NO_DATA).end().toBytes());
        }
        return prepared.rowless;
    }

    /** Passes on a whole Close, whose name lies between the indexes. The statement is null if the client has none such. */
    public void close(Frame frame, int nameStart, int nameEnd, @Nullable Prepared prepared) {
        Reply reply = isReserved(frame, nameStart, nameEnd)
                ? requests.close(Requests.MISSING).show()
                : requests.forward(frame, Reply.Kind.CLOSE);
        if (prepared != null) {
            ClientStatements statements = client();
            statements.remove(prepared);
            track(reply).then(change, () -> statements.add(prepared));
        }
    }

    /** The server knows a name from SQL PREPARE, or else raises the proper error. It must not find one of pgring's. */
    public Offer useUnknown(Frame frame, int nameStart, int nameEnd, Reply.Kind kind) {
        if (isReserved(frame, nameStart, nameEnd)) {
            byte[] name = ClientStatements.name(frame.buffer(), nameStart, nameEnd - nameStart);
            return requests.failWith(StatementErrors.unknown(name));
        }
        requests.forward(frame, kind);
        return Offer.TAKEN;
    }

    /** Its ParameterDescription, once a server has described it. */
    private static byte @Nullable [] parametersOf(Prepared prepared) {
        byte[] types = prepared.parameterTypes;
        return types == null ? null : Frames.of(ServerMessage.PARAMETER_DESCRIPTION, types);
    }

    private Copy ready(ServerCopy copy) {
        provided = copy;
        return Copy.READY;
    }

    private Copy pending() {
        pipeline.awaitReplies();
        return Copy.PENDING;
    }

    /** Has the server parse and describe a new copy. If it is declared, this Parse stands for the client's. */
    private ServerCopy install(Prepared prepared, Object context, boolean declared, Consumer<Reply> onParse) {
        ServerCopy copy = cache.add(prepared.statement, context, cacheLimit);
        copy.pendingFor = prepared;
        copy.parsedAt = Math.max(clock.getAsLong(), prepared.parsedAt);
        prepared.awaitsShape = prepared.shape == Shape.UNKNOWN;
        for (byte[] next = cache.nextToClose(); next != null; next = cache.nextToClose()) {
            byte[] evicted = next;
            track(requests.close(evicted)).then(change, () -> cache.closeLater(evicted));
        }
        ClientStatements statements = client();
        Reply parse = prepared.statement.parseAs(copy.name, prepared.parameterTypes, requests);
        onParse.accept(parse);
        track(parse).renamed(copy.name, prepared.name).then(change, () -> {
            if (declared) {
                statements.remove(prepared);
            }
            cache.forget(copy);
        });
        if (!declared) {
            requests.weighLast(prepared.statement.bytes.length);
        }
        track(requests.describe(copy.name)).renamed(copy.name, prepared.name).then(measurement, copy);
        counters().onServerParse();
        return copy;
    }

    /** Parses under a name that is taken, so that the server chooses between the text's own error and 42P05. */
    private void parseDuplicate(Prepared duplicate) {
        requests.close(DECOY);
        requests.parseEmpty(DECOY);
        duplicate.statement.parseAs(DECOY, null, requests).show().renamed(DECOY, duplicate.name);
        cache.closeLater(DECOY);
    }

    private boolean isReserved(Frame frame, int nameStart, int nameEnd) {
        return renames() && Frames.startsWith(frame.buffer(), nameStart, nameEnd, Requests.PREFIX);
    }

    private Reply track(Reply reply) {
        unconfirmed++;
        unconfirmedBatch = pipeline.batchNumber();
        return reply;
    }

    private void onUndone() {
        unconfirmed--;
        refreshed = null;
    }

    private ClientStatements client() {
        return requireNonNull(client);
    }

    private PoolCounters counters() {
        return requireNonNull(counters);
    }

    /** The hidden Describe of a new copy. The first for a statement also fixes what its client expects of it. */
    private final class Measurement implements Consequence<ServerCopy> {
        private long shape;

        @Override
        public void onDescription(ServerCopy copy, Frame description) {
            Prepared prepared = requireNonNull(copy.pendingFor);
            shape = Shape.with(shape, description, reader);
            if (description.type() == ServerMessage.PARAMETER_DESCRIPTION) {
                prepared.parameterTypes =
                        prepared.parameterTypes == null ? description.copyBody() : prepared.parameterTypes;
            } else if (prepared.shape == Shape.UNKNOWN) {
                prepared.rowless = description.type() == ServerMessage.NO_DATA;
                prepared.shape = shape;
                prepared.awaitsShape = false;
            }
        }

        @Override
        public void commit(ServerCopy copy) {
            unconfirmed--;
            copy.shape = shape;
            copy.pendingFor = null;
        }

        @Override
        public void undo(ServerCopy copy, @Nullable PgError error) {
            onUndone();
            if (copy.pendingFor != null) {
                copy.pendingFor.awaitsShape = false;
            }
            copy.pendingFor = null;
            use.undo(copy, error);
        }
    }
}
