package pgring.relay;

import java.util.List;
import pgring.pipeline.Requests;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.state.ClientState;
import pgring.state.RoutinePlans;
import pgring.state.TransactionEffects;
import pgring.statements.Workspace;
import pgring.wire.Frame;
import pgring.wire.ProtocolViolation;
import pgring.wire.ServerMessage;
import pgring.wire.SqlState;

/**
 * Discards the plans that other clients' routines have left, once a client changes a setting that those may hold. Plans that were
 * made under other settings than it came with are gone before it gets the server.
 */
final class ForeignPlans {
    private final ServerSession server;
    private final TransactionEffects effects;
    private final RoutinePlans plans;
    private final Discard discard;
    private boolean missedInFailedTransaction;

    ForeignPlans(ServerSession server, Requests requests, TransactionEffects effects) {
        this.server = server;
        this.effects = effects;
        plans = server.settings().routinePlans;
        discard = new Discard(server.pipeline, requests, RoutinePlans.DISCARD, plans::onDiscarded);
    }

    /** At the start of a batch it can be done apart from the client's transaction, in which a CALL could no longer commit. */
    void beforeParse(Verdict verdict, ClientState client) {
        if (areInTheWay(verdict, client) && isAtStartOfBatch()) {
            discard.send(true, false);
        }
    }

    void beforeBind(Verdict verdict, ClientState client) {
        if (areInTheWay(verdict, client) && !discard.coversThisBatch()) {
            discard.send(isAtStartOfBatch(), false);
        }
    }

    /** How it is done in front of a Query depends on how the earlier requests have ended. */
    boolean mustWaitBeforeQuery(Verdict verdict, ClientState client) {
        if (!areInTheWay(verdict, client)) {
            return false;
        }
        server.pipeline.sendPrelude();
        return !server.pipeline.isEmpty();
    }

    /** Before a fast-path call, or a Query that is still arriving. It must have waited as {@link #mustWaitBeforeQuery} says. */
    void beforeUnseen(Verdict assumed, ClientState client) {
        missedInFailedTransaction = areInTheWay(assumed, client) && !discardInFront();
    }

    /** That Query has been scanned, and the server has all but its end. Throws if it would use another client's plans. */
    void checkStreamed(Verdict verdict, int statements, ClientState client) {
        if (missedInFailedTransaction && statements > 1 && areInTheWay(verdict, client)) {
            throw new ProtocolViolation(
                    SqlState.FEATURE_NOT_SUPPORTED,
                    "a long query may not end a failed transaction and go on: send the ROLLBACK by itself");
        }
    }

    void beforeQuery(Frame query, Verdict verdict, ClientState client, QueryRewrite rewrite, Workspace workspace) {
        if (!areInTheWay(verdict, client)) {
            return;
        }
        List<Verdict> statements = rewrite.verdictsOf(query, workspace);
        // A statement by itself must stay so, since it may commit.
        if (statements.size() <= 1) {
            var _ = discardInFront();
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

    /** Returns false in a transaction that has failed, where nothing can be discarded. */
    private boolean discardInFront() {
        if (!server.pipeline.isUnsynced() && server.pipeline.status() == ServerMessage.FAILED_TRANSACTION) {
            return false;
        }
        discard.send(!server.pipeline.holdsUncommittedExecute(), true);
        return true;
    }

    private boolean areInTheWay(Verdict verdict, ClientState client) {
        return verdict.has(Effect.RUNS_ROUTINE | Effect.OPAQUE)
                && client.rules().sharesServers()
                && plans.areForeignTo(client, verdict.has(Effect.OWN_PLANS) || effects.haveOwnPlans());
    }

    private boolean isAtStartOfBatch() {
        server.pipeline.sendPrelude();
        return !server.pipeline.isInBatch() && !server.begin.isUnconfirmed();
    }
}
