package pgring.relay;

import static java.util.Objects.requireNonNull;

import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;
import pgring.metrics.PinReason;
import pgring.pipeline.OwnQuery;
import pgring.routines.Knowledge;
import pgring.sql.Effect;
import pgring.sql.Reach;
import pgring.sql.Verdict;
import pgring.state.ClientState;
import pgring.state.StateQuery;
import pgring.state.TransactionEffects;
import pgring.state.Unlistens;
import pgring.statements.SqlStatementNames;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/**
 * After a transaction that may have changed the session: reads its state back, and lets the client's LISTEN move to the
 * pool's shared connection.
 */
final class Settlement {
    enum Stage {
        /** pgring's own SQL runs. */
        QUERYING,

        /** The client's shared channels must become {@link #channels}. */
        CHANGING_CHANNELS,

        AWAITING_SHARED_CONNECTION,
        FAILED,
        DONE
    }

    private static final int MAX_ATTEMPTS = 4;
    private static final int MAX_UNCHECKED = 64;

    /** A client's further channels stay on its server, where they cost pgring no memory. */
    private static final int MAX_SHARED_CHANNELS = 1024;

    private final ServerSession server;
    private final TransactionEffects effects;
    private final Unlistens unlistens;
    private final SqlStatementNames sqlNames;
    private Parameters reportedWhenKnown = Parameters.NONE;
    private @Nullable Knowledge knowledge;

    /** The {@link Verdict#subjects} that ran for the first time in this pool, and so may be unknown to its knowledge. */
    private final LongHashSet unchecked = new LongHashSet();

    /** A routine has run on a server that its client keeps, and so without a look at the catalog before. */
    private boolean ranOnOldKnowledge;

    private boolean missedAName;
    private boolean hasCalled;
    private long calls;
    private Stage stage = Stage.DONE;
    private @Nullable PgError failure;
    private Set<String> channels = Set.of();

    /** This server listens to some of the channels, and stops once the shared connection does. */
    private boolean movesChannels;

    Settlement(ServerSession server, TransactionEffects effects, Unlistens unlistens, SqlStatementNames sqlNames) {
        this.server = server;
        this.effects = effects;
        this.unlistens = unlistens;
        this.sqlNames = sqlNames;
    }

    /** For a loan that starts now. */
    void follow(@Nullable Knowledge poolKnowledge) {
        knowledge = poolKnowledge;
    }

    /** The session of this client, if there is one, is known from here on. */
    void markKnown(@Nullable ClientState client) {
        effects.reset(client);
        unlistens.reset();
        unchecked.clear();
        ranOnOldKnowledge = false;
        missedAName = false;
        hasCalled = false;
        calls = 0;
        reportedWhenKnown = server.reported();
    }

    /** A text is about to run. */
    void note(Verdict verdict) {
        hasCalled |= verdict.subjects() != 0;
        // Dynamic SQL, and a statement that SQL has prepared, call what this text does not show.
        calls |= verdict.has(Effect.DYNAMIC_SQL | Effect.BORROWED_COLUMNS) ? Reach.ALL_CALLS : verdict.calls();
        if (knowledge != null
                && verdict.subjects() != 0
                && !knowledge.checked.contains(verdict.subjects())
                && unchecked.size() < MAX_UNCHECKED) {
            unchecked.add(verdict.subjects());
        }
    }

    /** For a client that keeps its server, while a request runs. */
    void noteAgeOfKnowledge(long nowNs) {
        ranOnOldKnowledge |=
                effects.has(Effect.RUNS_ROUTINE) && !requireNonNull(knowledge).isFresh(nowNs);
    }

    /** A name that does not exist yet must be looked up again once it does. */
    void onError(PgError error) {
        missedAName |= error.sqlState().startsWith("42") || error.sqlState().equals(SqlState.IN_FAILED_TRANSACTION);
    }

    /** Whether the transaction that has ended must be settled before the client goes on. */
    boolean isNeeded() {
        return needsServerState()
                || hasDefined()
                || !unchecked.isEmpty()
                || ranOnOldKnowledge
                || unlistens.haveCommitted()
                || effects.mayHaveNotifiedItself();
    }

    /** Whether the end of the transaction, which any batch may bring, has to be followed up. */
    boolean mayBeNeeded() {
        // A local setting may change how the next text must be read, which only the server's answer tells.
        return isNeeded() || unlistens.areUnderWay() || effects.has(Effect.LOCAL_PARSE_SETTINGS);
    }

    boolean needsServerState() {
        return effects.areTracked()
                && (effects.needServerState()
                        || hasDefined()
                        || sqlNames.hasStandIns()
                        || !server.reported().equals(reportedWhenKnown));
    }

    /** The server must be quiet and idle. */
    void begin(ClientState client, long nowNs) {
        stage = Stage.QUERYING;
        if (!hasDefined() && unchecked.isEmpty() && !ranOnOldKnowledge) {
            readBackIfNeeded(client);
            return;
        }
        Knowledge known = requireNonNull(knowledge);
        Reach judgedBy = server.dialect().reach();
        server.learn(known, nowNs, () -> {
            Reach found = server.dialect().reach();
            if (hasDefined()) {
                effects.onDefinitionsEnded();
            }
            // What is new may have run, and only the catalog has the names of the settings that it sets.
            if (hasDefined() || found.revises(judgedBy)) {
                effects.noteAnyOf(found);
            }
            if (hasCalled) {
                effects.noteUnfindable((found.revisesPlans(judgedBy) ? Effect.OWN_PLANS : 0)
                        | (found.revisesUnnamedSettings(judgedBy) ? Effect.UNNAMED_SETTING : 0)
                        | (found.revisesBackendState(judgedBy, calls) ? Effect.BACKEND_STATE : 0));
            }
            if (!missedAName) {
                unchecked.forEachLong(known.checked::add);
            }
            readBackIfNeeded(client);
        });
    }

    Stage stage() {
        return stage;
    }

    PgError failure() {
        return requireNonNull(failure);
    }

    /** The channels that the client now wants from the shared connection, whose answer is then awaited. */
    Set<String> takeChannels() {
        assert stage == Stage.CHANGING_CHANNELS : stage;
        stage = Stage.AWAITING_SHARED_CONNECTION;
        return channels;
    }

    void onChannelsAnswered(ClientState client, boolean heard) {
        assert stage == Stage.AWAITING_SHARED_CONNECTION : stage;
        if (movesChannels && heard) {
            stage = Stage.QUERYING;
            server.run(new OwnQuery().prepare("UNLISTEN *").execute(), done -> finish(done.error()));
            return;
        }
        if (movesChannels) {
            client.setPinned(PinReason.LISTEN, true);
        }
        finish(null);
    }

    private boolean hasDefined() {
        return knowledge != null && effects.has(Effect.DEFINES);
    }

    private void readBackIfNeeded(ClientState client) {
        if (needsServerState()) {
            readBack(client, 1);
        } else {
            onRead(client, null, Set.of());
        }
    }

    private void readBack(ClientState client, int attempt) {
        OwnQuery query = OwnQuery.inBlock();
        sqlNames.closeStandIns(query);
        Set<String> custom = server.settings().customNamesOf(client);
        if (effects.hasRunUnseenCode()) {
            // It may have called any routine.
            custom.addAll(server.dialect().reach().settings());
        }
        StateQuery.askForDefaults(
                StateQuery.write(query, custom, effects.suspectedPins(), server.isSuperuser(), attempt > 1),
                server.settings().customResetsOf(client, effects));
        server.run(query, done -> {
            PgError error = done.error();
            if (error == null) {
                adopt(client, new StateQuery(done, server.loginUser));
            } else if (error.sqlState().equals(SqlState.QUERY_CANCELED) && attempt < MAX_ATTEMPTS) {
                readBack(client, attempt + 1);
            } else if (ServerSession.isDenied(error)) {
                server.settings().adoptUnread(client, effects);
                onRead(client, null, Set.of());
            } else {
                finish(error);
            }
        });
    }

    private void adopt(ClientState client, StateQuery found) {
        Set<String> mirrored = unlistens.compareWith(found.channels());
        Set<String> listened = new HashSet<>(found.channels());
        listened.removeAll(mirrored);
        if (mirrored.isEmpty()) {
            adopt(client, found, listened);
            return;
        }
        server.run(ChannelMirror.removal(mirrored), done -> {
            if (done.error() == null) {
                adopt(client, found, listened);
            } else {
                finish(done.error());
            }
        });
    }

    private void adopt(ClientState client, StateQuery found, Set<String> listened) {
        boolean moves = effects.onlyListened() && mayShare(client, listened);
        server.settings().adopt(found, client, effects, !listened.isEmpty() && !moves);
        // What the client has reset returns to its startup value.
        server.apply(client.settings(), error -> onRead(client, error, moves ? listened : Set.of()));
    }

    private boolean mayShare(ClientState client, Set<String> more) {
        Set<String> all = new HashSet<>(client.sharedChannels());
        all.addAll(more);
        Parameters reported = server.reported();
        return all.size() <= MAX_SHARED_CHANNELS
                && Objects.equals(reported.get("client_encoding"), reported.get("server_encoding"));
    }

    private void onRead(ClientState client, @Nullable PgError error, Set<String> moving) {
        channels = unlistens.remainingOf(client);
        channels.addAll(moving);
        movesChannels = !moving.isEmpty();
        // A client that has notified itself waits for the shared connection too, so that it hears before it goes on.
        if (error == null
                && (movesChannels || !channels.equals(client.sharedChannels()) || effects.mayHaveNotifiedItself())) {
            stage = Stage.CHANGING_CHANNELS;
        } else {
            finish(error);
        }
    }

    private void finish(@Nullable PgError error) {
        failure = error;
        channels = Set.of();
        stage = error == null ? Stage.DONE : Stage.FAILED;
    }
}
