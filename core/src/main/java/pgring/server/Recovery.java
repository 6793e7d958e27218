package pgring.server;

import pgring.protocol.Exchange;
import pgring.protocol.OwnQuery;
import pgring.wire.PgError;

/** Takes over a server whose client has gone: cancels and drains what is running, rolls back, and resets. */
public final class Recovery implements Borrower {
    /** A query that ends by then needs no cancel. */
    private static final long GRACE_NS = 200_000_000;

    private static final long CANCEL_AGAIN_NS = 1_000_000_000;
    private static final long DRAIN_NS = 5_000_000_000L;

    private final ServerConnection server;
    private final Exchange exchange;
    private final String resetQuery;
    private final boolean hasClient;
    private final long startNs;
    private long cancelAtNs;

    private Recovery(ServerConnection server, String resetQuery, boolean hasClient) {
        this.server = server;
        this.resetQuery = resetQuery;
        this.hasClient = hasClient;
        exchange = server.exchange();
        startNs = server.context().nowNs();
        cancelAtNs = startNs + GRACE_NS;
    }

    /**
     * Starts on a server that may be in any state.
     *
     * @param attached whether the client was attached to the server's exchange
     */
    public static void begin(ServerConnection server, boolean attached, String resetQuery) {
        Recovery recovery = new Recovery(server, resetQuery, attached);
        server.exchange().abandon();
        server.link().block(false);
        server.borrow(recovery);
        recovery.afterResponses();
    }

    /** Holds the reset back until no cancel request can hit it. */
    static Borrower afterCancel(ServerConnection server, String resetQuery) {
        return new Recovery(server, resetQuery, false);
    }

    @Override
    public void afterResponses() {
        if (!exchange.canFinishAlone()) {
            // A Sync would commit what the client had sent so far.
            server.retire("client disconnect while server was not ready");
            return;
        }
        if (exchange.owesClient() || exchange.fenceIfInDoubt() || !exchange.isQuiet() || server.isBeingCancelled()) {
            return;
        }
        String cleanUp = hasClient ? exchange.settings().cleanUpSql() : null;
        if (hasClient) {
            exchange.settings().endTransaction();
        }
        exchange.detach();
        Runnable reset = cleanUp == null || cleanUp.equalsIgnoreCase(resetQuery)
                ? () -> server.resetAndGiveBack(resetQuery)
                : () -> server.runThen(
                        OwnQuery.simple(cleanUp), "clean-up failed", () -> server.resetAndGiveBack(resetQuery));
        if (exchange.isInTransaction()) {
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
        } else if (nowNs >= cancelAtNs && exchange.owesClient()) {
            cancelAtNs = nowNs + CANCEL_AGAIN_NS;
            server.cancel(() -> {});
        }
    }

    @Override
    public void onServerLost(PgError error) {}
}
