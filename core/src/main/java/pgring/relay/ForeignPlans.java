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

/** Sees to it that no routine runs for a client with plans that were made under another's settings. A scrub spares plans. */
final class ForeignPlans {
    private static final String SQL = "DISCARD PLANS";

    private final ServerSession server;
    private final TransactionEffects effects;
    private final RoutinePlans plans;
    private final Discard discard;

    ForeignPlans(ServerSession server, Requests requests, TransactionEffects effects) {
        this.server = server;
        this.effects = effects;
        plans = server.settings().routinePlans;
        discard = new Discard(requests, SQL, plans::onDiscarded);
    }

    /** A Parse or a Bind comes next. */
    void before(Verdict verdict, ClientState client) {
        if (areInTheWay(verdict, client)) {
            discard.send(isAtStartOfBatch());
        }
    }

    /** A Query comes next, which may still be arriving. */
    void beforeQuery(Frame query, Verdict verdict, ClientState client, QueryRewrite rewrite, Workspace workspace) {
        if (!areInTheWay(verdict, client)) {
            return;
        }
        List<Verdict> statements = query.isWhole() ? rewrite.verdictsOf(query, workspace) : List.of();
        // A statement by itself must stay so, since it may commit.
        if (isAtStartOfBatch() && statements.size() <= 1) {
            discard.send(true);
            return;
        }
        // Not sooner, since it takes a snapshot.
        for (int i = 0; i < statements.size(); i++) {
            if (statements.get(i).has(Effect.RUNS_ROUTINE)) {
                rewrite.add(i, List.of(SQL), plans::onDiscarded);
                return;
            }
        }
    }

    boolean areInTheWay(Verdict verdict, ClientState client) {
        return verdict.has(Effect.RUNS_ROUTINE | Effect.OPAQUE)
                && client.rules().sharesServers()
                && !discard.isUnderWay()
                && plans.areForeignTo(client, verdict.has(Effect.OWN_PLANS) || effects.haveOwnPlans());
    }

    private boolean isAtStartOfBatch() {
        server.pipeline.sendPrelude();
        return !server.pipeline.isInBatch() && !server.begin.isUnconfirmed();
    }
}
