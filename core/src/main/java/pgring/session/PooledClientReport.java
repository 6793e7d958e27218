package pgring.session;

import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgring.control.ConnectionInfo;
import pgring.control.Holding;
import pgring.metrics.PinReason;
import pgring.pipeline.Pipeline;
import pgring.server.ServerConnection;
import pgring.wire.ServerMessage;

/**
 * What operators are shown of a pooled client, made on its shard when they ask.
 *
 * @param used the server that it has, or shares with other reads
 */
record PooledClientReport(
        ClientPhase phase,
        RequestClock clock,
        @Nullable ServerConnection used,
        String rawApplication,
        int statements,
        Set<PinReason> pins) {

    ConnectionInfo describe(Client client) {
        long nowNs = client.context.nowNs();
        return client.describe(new Client.Details(
                rawApplication,
                "none",
                phase.isWaiting() ? clock.waitedNs(nowNs) : 0,
                used == null ? 0 : clock.heldNs(nowNs),
                used == null ? 0 : used.id(),
                statements,
                pins,
                used == null ? null : holding(used, client.currentSql(), nowNs)));
    }

    private Holding holding(ServerConnection server, @Nullable String sql, long nowNs) {
        Pipeline pipeline = server.session().pipeline();
        boolean running = !pipeline.isEmpty() || !phase.isRelaying();
        Holding.Activity activity;
        if (running) {
            activity = Holding.Activity.RUNNING;
        } else if (pipeline.status() == ServerMessage.FAILED_TRANSACTION) {
            activity = Holding.Activity.IDLE_IN_FAILED_TRANSACTION;
        } else {
            activity = server.conversation().isAtRest() ? Holding.Activity.IDLE : Holding.Activity.IDLE_IN_TRANSACTION;
        }
        return new Holding(
                activity, clock.activityNs(nowNs, running), server.describe().remotePid(), sql);
    }
}
