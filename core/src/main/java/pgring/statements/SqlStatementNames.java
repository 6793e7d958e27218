package pgring.statements;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.OwnQuery;
import pgring.pipeline.Pipeline;
import pgring.pipeline.Reply;
import pgring.pipeline.Requests;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.wire.Frame;
import pgring.wire.Offer;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;
import pgring.wire.SqlState;

/**
 * Lets SQL's DEALLOCATE, EXECUTE and PREPARE see a client's protocol-level statements, by putting each one that a text
 * names on the server under its real name first. Those stand-ins are closed before the server serves anyone else.
 */
public final class SqlStatementNames {
    private final Pipeline pipeline;
    private final Requests requests;
    private final ServerStatements cache;
    private final NamedStatements named;
    private final Consumer<Verdict> onExecuted;

    /** Names that may be on the server. */
    private final Set<String> standIns = new HashSet<>();

    /** Those that are sure to be there in runnable form, and for which statement. */
    private final Map<String, Prepared> runnable = new HashMap<>();

    private @Nullable ClientStatements client;
    private int maxStandIns;
    private @Nullable StandInTrial trial;
    private byte @Nullable [] errorOfMissing;

    /** Has the columns checked of the stand-ins that portals execute. Their errors reach the client as they come. */
    private @Nullable StandInTrial ofPortals;

    /** Whether a statement that SQL prepared on this server may be this client's own. */
    private BooleanSupplier mayOwnOthers = () -> true;

    /** {@code onExecuted} hears of each statement that SQL's EXECUTE is about to run. */
    public SqlStatementNames(
            Pipeline pipeline,
            Requests requests,
            ServerStatements cache,
            NamedStatements named,
            Consumer<Verdict> onExecuted) {
        this.pipeline = pipeline;
        this.requests = requests;
        this.cache = cache;
        this.named = named;
        this.onExecuted = onExecuted;
    }

    public void attach(ClientStatements statements, int maxStatements, BooleanSupplier mayOwnSqlStatements) {
        mayOwnOthers = mayOwnSqlStatements;
        client = statements;
        abandonTrial();
        maxStandIns = maxStatements;
    }

    public void detach() {
        client = null;
    }

    /** Prepares the server to parse or bind a text, which looks only at what it executes. Returns whether it is ready. */
    public boolean provideToPlan(Verdict verdict) {
        return verdict.statementUses().isEmpty() || provide(verdict, false, false);
    }

    /** Prepares the server to execute a portal. Returns whether it is ready. */
    public boolean provideToRun(Verdict verdict) {
        return !isNeededToRun(verdict) || provide(verdict, true, false);
    }

    /** For the Describe or Execute of a portal, which is to be sent only if this returns {@code TAKEN}. */
    public Offer checkColumns(Verdict portal) {
        if (ofPortals == null || portal.statementUses().stream().noneMatch(this::executesAStandIn)) {
            return Offer.TAKEN;
        }
        if (!pipeline.isEmpty()) {
            return pipeline.awaitReplies();
        }
        Set<Prepared> stale = ofPortals.stale;
        return portal.statementUses().stream().anyMatch(use -> stale.contains(client().find(use.name())))
                ? requests.failWith(StatementErrors.RESULT_TYPE_CHANGED)
                : Offer.TAKEN;
    }

    /** Prepares the server for a Query, which is to be sent only if this returns {@code TAKEN}. */
    public Offer provideToQuery(Verdict verdict) {
        if (trial != null) {
            return pipeline.isEmpty() ? endTrial(trial) : Offer.MUST_WAIT;
        }
        if (!isNeededToRun(verdict) || !named.renames()) {
            return Offer.TAKEN;
        }
        if (verdict.statementUses().stream().noneMatch(this::executesAStandIn) && !pipeline.isInBatch()) {
            // In a batch of their own, the hidden requests cannot make the server skip the Query.
            boolean ready = provide(verdict, true, true);
            if (ready && pipeline.isUnsynced()) {
                requests.sync();
            }
            return ready ? Offer.TAKEN : Offer.MUST_WAIT;
        }
        if (!pipeline.isEmpty()) {
            return pipeline.awaitPrelude();
        }
        StandInTrial begun = new StandInTrial(!pipeline.isInBatch(), pipeline.isIdle());
        trial = begun;
        // One that is there already may have become invalid since, or was never tried.
        verdict.statementUses().stream().filter(this::executesAStandIn).forEach(use -> runnable.remove(use.name()));
        if (!provide(verdict, true, true)) {
            trial = null;
            return Offer.MUST_WAIT;
        }
        return pipeline.isEmpty() ? endTrial(begun) : pipeline.awaitReplies();
    }

    /** Whether a Query waits for hidden requests, so that it is not the client who has made the server skip. */
    public boolean isOnTrial() {
        return trial != null;
    }

    /** The Query will not be sent after all. */
    public void abandonTrial() {
        trial = null;
        errorOfMissing = null;
    }

    /** The Query has been sent. It gets the error of an invalid statement in place of not finding that. */
    public void onQuerySent(Reply query) {
        if (errorOfMissing != null) {
            query.substitute(errorOfMissing);
            errorOfMissing = null;
        }
    }

    public void onDeallocated(String name) {
        Prepared prepared = client().find(name);
        if (prepared != null) {
            client().remove(prepared);
        }
        if (name.startsWith(Requests.PREFIX)) {
            // A long query is on its way before its text is known, so it can reach a copy.
            cache.evictNamed(name.getBytes(ISO_8859_1));
        }
        standIns.remove(name);
        runnable.remove(name);
    }

    /** Its name stays among the stand-ins, since the Close may yet be skipped. */
    public void onClose(Prepared prepared) {
        if (!runnable.isEmpty()) {
            runnable.remove(prepared.rawName());
        }
    }

    public void onAllDeallocated() {
        client().clear();
        cache.clear();
        clear();
    }

    /** Any stand-in's Parse may have failed or been skipped. */
    public void onError(PgError error, Frame frame) {
        if (trial != null) {
            trial.onError(error, frame);
        }
        runnable.clear();
    }

    public boolean hasStandIns() {
        return !standIns.isEmpty();
    }

    public void closeStandIns(OwnQuery query) {
        for (String name : standIns) {
            // A name that the client has closed since may now belong to a SQL PREPARE. The Close of
            // a reserved name never reached the server.
            if (client().find(name) != null || name.startsWith(Requests.PREFIX)) {
                query.close(name.getBytes(ISO_8859_1));
            }
        }
        clear();
    }

    public void clear() {
        standIns.clear();
        runnable.clear();
        ofPortals = null;
    }

    /** Whether hidden requests may have to precede this text. */
    public static boolean isNeededToRun(Verdict verdict) {
        return !verdict.statementUses().isEmpty() || verdict.has(Effect.DEALLOCATE);
    }

    /** Whether the text would run a statement of the server's cache, which may be any client's. */
    public static boolean executesACopy(Verdict verdict) {
        return verdict.statementUses().stream()
                .anyMatch(use -> use.kind() == Verdict.StatementUse.Kind.EXECUTE
                        && use.name().startsWith(Requests.PREFIX));
    }

    private boolean executesAStandIn(Verdict.StatementUse use) {
        return use.kind() == Verdict.StatementUse.Kind.EXECUTE && client().find(use.name()) != null;
    }

    private Offer endTrial(StandInTrial ended) {
        trial = null;
        boolean failed = pipeline.isSkipping();
        for (Prepared prepared : failed ? Set.<Prepared>of() : ended.stale) {
            requests.close(prepared.name);
            runnable.remove(prepared.rawName());
            errorOfMissing = StatementErrors.RESULT_TYPE_CHANGED;
        }
        // After a failure there is nothing left that a Sync could commit.
        if (failed || (ended.hasOwnBatch && pipeline.isUnsynced())) {
            requests.sync();
        }
        byte[] error = ended.error();
        if (error == null) {
            return Offer.TAKEN;
        }
        if (ended.beganIdle) {
            errorOfMissing = error;
            return Offer.TAKEN;
        }
        // The client's transaction has failed with the stand-in, so that error is the Query's whole answer.
        requests.close(Requests.MISSING).substitute(error);
        requests.sync().show();
        return Offer.DROPPED;
    }

    private boolean provide(Verdict verdict, boolean runs, boolean silent) {
        if (!named.renames()) {
            return true;
        }
        if (named.mustWait()) {
            return false;
        }
        for (Verdict.StatementUse use : verdict.statementUses()) {
            Prepared prepared = client().find(use.name());
            boolean executes = use.kind() == Verdict.StatementUse.Kind.EXECUTE;
            if (use.name().startsWith(Requests.PREFIX)) {
                hideCopy(use.name(), silent);
            } else if (prepared == null && !mayOwnOthers.getAsBoolean()) {
                // A scrub spares statements, so one that another client's routine prepared unseen may be left.
                requests.close(use.name().getBytes(ISO_8859_1)).silent(silent);
            }
            if (prepared != null && (runs || executes) && runnable.get(use.name()) != prepared) {
                standIn(prepared, executes, silent);
            }
            if (prepared != null && executes) {
                onExecuted.accept(prepared.verdict());
            }
        }
        return true;
    }

    /** A client's SQL must neither run nor drop a copy that serves everybody. */
    private void hideCopy(String rawName, boolean silent) {
        byte[] name = rawName.getBytes(ISO_8859_1);
        cache.evictNamed(name);
        runnable.remove(rawName);
        requests.close(name).silent(silent);
    }

    private void standIn(Prepared prepared, boolean mustRun, boolean silent) {
        requests.close(prepared.name).silent(silent);
        if (mustRun) {
            prepared.statement
                    .parseAs(prepared.name, prepared.parameterTypes, requests)
                    .silent(silent);
            runnable.put(prepared.rawName(), prepared);
            describeStandIn(prepared);
        } else {
            requests.parseEmpty(prepared.name).silent(silent);
        }
        standIns.add(prepared.rawName());
        if (standIns.size() > maxStandIns) {
            throw new ProtocolViolation(
                    SqlState.LIMIT_EXCEEDED,
                    "one transaction's SQL names too many prepared statements (max_client_statements)");
        }
    }

    private void describeStandIn(Prepared prepared) {
        if (ofPortals != null) {
            ofPortals.stale.remove(prepared);
        } else if (trial == null) {
            ofPortals = new StandInTrial(false, false);
        }
        requireNonNull(trial != null ? trial : ofPortals).describe(prepared, requests);
    }

    private ClientStatements client() {
        return requireNonNull(client);
    }
}
