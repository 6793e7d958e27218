package pgring.relay;

import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.Requests;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.state.ClientState;
import pgring.state.RoutinePlans;
import pgring.state.TransactionEffects;
import pgring.statements.RequestLayout;
import pgring.statements.Workspace;
import pgring.wire.Frame;
import pgring.wire.MessageReader;
import pgring.wire.ProtocolViolation;
import pgring.wire.SqlState;

/**
 * Discards the plans that other clients' routines have left, once a client changes a setting that those may hold. Plans that were
 * made under other settings than it came with are gone before it gets the server.
 */
final class ForeignPlans {
    /** A Query that is still arriving may change a setting and call a routine before pgring has seen either. */
    static final Verdict LONG_QUERY = Verdict.of(Effect.OPAQUE | Effect.OWN_PLANS, List.of());

    private static final int HEAD_BYTES = 4096;

    private final ServerSession server;
    private final TransactionEffects effects;
    private final RoutinePlans plans;
    private final Discard discard;
    private boolean goneBeforeLongQuery;

    /** Whatever changes a setting in this transaction has only been bound so far. */
    private boolean changeHasNotRun;

    /** A portal that needs no DISCARD if it runs before that change, and the batch with which it ends. */
    private @Nullable String sparedPortal;

    private long sparedBatch;

    ForeignPlans(ServerSession server, Requests requests, TransactionEffects effects) {
        this.server = server;
        this.effects = effects;
        plans = server.settings().routinePlans;
        discard = new Discard(server.pipeline, requests, RoutinePlans.DISCARD, plans::onDiscarded);
    }

    /** Once the messages in front of a Parse or Bind are known not to have failed, their batch can count as not begun. */
    boolean mustWaitBeforeStatement(Verdict verdict, ClientState client) {
        if (!mayEndBatchFor(verdict)
                || server.pipeline.isEmpty()
                || discard.coversThisBatch()
                || !areInTheWay(verdict, client)) {
            return false;
        }
        server.pipeline.awaitReplies();
        return true;
    }

    /** At the start of a batch it can be done apart from the client's transaction, in which a CALL could no longer commit. */
    void beforeParse(Verdict verdict, ClientState client) {
        if (areInTheWay(verdict, client) && isAtStartOfBatch(verdict)) {
            discard.send(true, false);
        }
    }

    void beforeBind(Frame bind, Verdict verdict, ClientState client) {
        changeHasNotRun |= !effects.haveOwnPlans();
        if (!areInTheWay(verdict, client) || discard.coversThisBatch()) {
            return;
        }
        boolean apart = isAtStartOfBatch(verdict);
        if (!apart && maySpare(verdict, client)) {
            sparedPortal = portalOf(bind);
            sparedBatch = server.pipeline.batchNumber();
        } else {
            discard.send(apart, false);
        }
    }

    /** Returns false if the whole Execute must be at hand. */
    boolean beforeExecute(Frame execute) {
        if (hasSpared() && !execute.isWhole()) {
            return false;
        }
        if (hasSpared() && !portalOf(execute).equals(sparedPortal)) {
            discard.send(false, false);
        }
        onRequest(false);
        return true;
    }

    /** Something is about to run. A Query ends the portals of its batch unless it may begin a transaction. */
    void onRequest(boolean keepsPortals) {
        if (keepsPortals && hasSpared()) {
            discard.send(false, true);
        }
        sparedPortal = null;
        changeHasNotRun = false;
    }

    /** How it is done in front of a Query depends on how the earlier requests have ended. */
    boolean mustWaitBeforeQuery(Verdict verdict, ClientState client) {
        if (!areInTheWay(verdict, client)) {
            return false;
        }
        server.pipeline.sendPrelude();
        return !server.pipeline.isEmpty();
    }

    /** It must have waited as {@link #mustWaitBeforeQuery} says. */
    void beforeFunctionCall(Verdict assumed, ClientState client) {
        if (areInTheWay(assumed, client)) {
            discardInFront();
        }
    }

    /** Whether more of a long Query must be at hand: all of it if that can be kept, since only its text shows where to discard. */
    boolean awaitMoreOf(Frame query, ClientState client) {
        return areInTheWay(LONG_QUERY, client)
                && (query.length() <= RequestLayout.MAX_REWRITTEN_QUERY_BYTES || query.available() < HEAD_BYTES);
    }

    /** In a transaction the DISCARD takes the snapshot. So there it is sent only if the Query's head shows a need, and no lock. */
    void beforeLongQuery(long effectsOfHead, ClientState client) {
        boolean isNeeded = server.pipeline.isIdle()
                ? areInTheWay(LONG_QUERY, client)
                : (effectsOfHead & Effect.TRANSACTION_LOCK) == 0
                        && areInTheWay(Verdict.of(Effect.OPAQUE | effectsOfHead, List.of()), client);
        goneBeforeLongQuery = isNeeded && !server.pipeline.isStillFailed();
        if (isNeeded) {
            discardInFront();
        }
    }

    /** That Query has been scanned, and the server has all but its end. Throws if it would use another client's plans. */
    void checkLongQuery(Verdict verdict, ClientState client) {
        if (!goneBeforeLongQuery && areInTheWay(verdict, client)) {
            throw new ProtocolViolation(
                    SqlState.FEATURE_NOT_SUPPORTED,
                    "a query over 1 MB may not run here after a change of a setting: send its other statements by themselves");
        }
    }

    void beforeQuery(Frame query, Verdict verdict, ClientState client, QueryRewrite rewrite, Workspace workspace) {
        if (!areInTheWay(verdict, client)) {
            return;
        }
        List<Verdict> statements = rewrite.verdictsOf(query, workspace);
        // A statement by itself must stay so, since it may commit.
        if (statements.size() <= 1) {
            discardInFront();
            return;
        }
        // Not sooner, since it takes a snapshot.
        for (int i = 0; i < statements.size(); i++) {
            if (statements.get(i).has(Effect.RUNS_ROUTINE | Effect.OPAQUE)) {
                rewrite.add(i, List.of(RoutinePlans.DISCARD), plans::onDiscarded);
                return;
            }
        }
    }

    /** In a transaction that has failed, the server would skip the request behind it. */
    private void discardInFront() {
        if (!server.pipeline.isStillFailed()) {
            discard.send(!server.pipeline.holdsUncommittedExecute(), true);
        }
    }

    private boolean areInTheWay(Verdict verdict, ClientState client) {
        return verdict.has(Effect.RUNS_ROUTINE | Effect.OPAQUE)
                && client.rules().sharesServers()
                && plans.areForeignTo(client, verdict.has(Effect.OWN_PLANS) || effects.haveOwnPlans());
    }

    /** Behind any Execute in its batch, even a hidden one, PostgreSQL 18 lets no CALL or DO commit. */
    private boolean maySpare(Verdict verdict, ClientState client) {
        return verdict.has(Effect.OPAQUE)
                && changeHasNotRun
                && !hasSpared()
                && !server.pipeline.isInTransaction()
                && !effects.has(Effect.OPENS_TRANSACTION)
                && !plans.areForeignTo(client, verdict.has(Effect.OWN_PLANS));
    }

    private boolean hasSpared() {
        return sparedPortal != null && sparedBatch == server.pipeline.batchNumber();
    }

    private static String portalOf(Frame bindOrExecute) {
        return bindOrExecute.body(new MessageReader()).rawString();
    }

    private boolean isAtStartOfBatch(Verdict verdict) {
        server.pipeline.sendPrelude();
        boolean canEndBatch =
                mayEndBatchFor(verdict) && server.pipeline.isEmpty() && !server.pipeline.holdsUncommittedExecute();
        return (!server.pipeline.isInBatch() || canEndBatch) && !server.begin.isUnconfirmed();
    }

    /** Only a DO or CALL is worth that. The last Execute may turn out to have been a COMMIT. */
    private boolean mayEndBatchFor(Verdict verdict) {
        return verdict.has(Effect.OPAQUE) && server.pipeline.hasOnlyPrepared();
    }
}
