package pgring.server;

import pgring.pipeline.OwnQuery;
import pgring.relay.Conversation;
import pgring.wire.PgError;

/** Takes over a server whose client has gone: cancels and drains what is running, rolls back, and resets. */
public final class Recovery implements Borrower {
    /** A query that ends by then needs no cancel. */
    private static final long GRACE_NS = 200_000_000;

    private static final long CANCEL_AGAIN_NS = 1_000_000_000;
    private static final long DRAIN_NS = 5_000_000_000L;
    private static final String DISCARD_ALL = "DISCARD ALL";

    private final ServerConnection server;
    private final Conversation conversation;
    private final String resetQuery;
    private final long startNs;
    private long cancelAtNs;

    private Recovery(ServerConnection server, String resetQuery) {
        this.server = server;
        this.resetQuery = resetQuery;
        conversation = server.conversation();
        startNs = server.context().nowNs();
        cancelAtNs = startNs + GRACE_NS;
    }

    /** Starts on a server that may be in any state. */
    public static void begin(ServerConnection server, String resetQuery) {
        Recovery recovery = new Recovery(server, resetQuery);
        server.conversation().abandon();
        server.link().block(false);
        server.borrow(recovery);
        recovery.afterResponses();
    }

    /** Holds the reset back until no cancel request can hit it. */
    static Borrower afterCancel(ServerConnection server, String resetQuery) {
        return new Recovery(server, resetQuery);
    }

    @Override
    public void afterResponses() {
        if (!conversation.canFinishAlone()) {
            // A Sync would commit what the client had sent so far.
            server.retire("client disconnect while server was not ready");
            return;
        }
        if (!conversation.drain() || server.isBeingCancelled()) {
            return;
        }
        boolean mustDiscard = !conversation.isOver() && conversation.endAbandoned();
        Runnable reset = !mustDiscard || DISCARD_ALL.equalsIgnoreCase(resetQuery)
                ? () -> server.resetAndGiveBack(resetQuery)
                : () -> server.runThen(
                        OwnQuery.simple(DISCARD_ALL), "clean-up failed", () -> server.resetAndGiveBack(resetQuery));
        if (server.session().pipeline().isInTransaction()) {
            server.runThen(OwnQuery.simple("ROLLBACK"), "rollback failed", reset);
        } else {
            reset.run();
        }
    }

    @Override
    public void onTick() {
        long nowNs = server.context().nowNs();
        if (nowNs - startNs >= DRAIN_NS) {
            server.retire("the query of a client that left did not end");
        } else if (nowNs >= cancelAtNs && conversation.owesClient()) {
            cancelAtNs = nowNs + CANCEL_AGAIN_NS;
            server.cancel(() -> {});
        }
    }

    @Override
    public void onServerLost(PgError error) {}
}
