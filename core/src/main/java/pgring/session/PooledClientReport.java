package pgring.session;

import org.jspecify.annotations.Nullable;
import pgring.control.ConnectionInfo;
import pgring.control.ConnectionState;
import pgring.control.Holding;
import pgring.pipeline.Pipeline;
import pgring.server.ServerConnection;
import pgring.wire.ServerMessage;

/** What operators are shown of a pooled client. It changes nothing, and runs on the client's shard. */
final class PooledClientReport {
    private PooledClientReport() {}

    static ConnectionState state(PooledClient client) {
        if (client.server != null || client.phase() == ClientPhase.BATCHED) {
            return ConnectionState.CLIENT_ACTIVE;
        }
        return client.phase().isWaiting() ? ConnectionState.CLIENT_WAITING : ConnectionState.CLIENT_IDLE;
    }

    static ConnectionInfo describe(PooledClient client) {
        ServerConnection used =
                client.phase() == ClientPhase.BATCHED ? client.read().server() : client.server;
        return client.describe(new Client.Details(
                        rawApplication(client),
                        "none",
                        client.waitNs(),
                        used == null ? 0 : client.clock.heldNs(client.context.nowNs()),
                        used == null ? 0 : used.id(),
                        client.session.statements().count(),
                        client.pins()))
                .with(used == null ? null : holding(client, used));
    }

    static @Nullable String currentSql(PooledClient client) {
        if (client.phase() == ClientPhase.BATCHED) {
            return client.read().currentSql();
        }
        return client.server == null
                ? null
                : client.server.conversation().tracker().currentSql();
    }

    static String rawApplication(PooledClient client) {
        String current = client.server == null || client.phase().isLoggingIn()
                ? client.application
                : Client.applicationOf(client.session.told());
        return client.givenName == null ? current : client.givenName.shownFor(current);
    }

    private static Holding holding(PooledClient client, ServerConnection used) {
        Pipeline pipeline = used.session().pipeline();
        boolean running = !pipeline.isEmpty() || !client.phase().isRelaying();
        Holding.Activity activity;
        if (running) {
            activity = Holding.Activity.RUNNING;
        } else if (pipeline.status() == ServerMessage.FAILED_TRANSACTION) {
            activity = Holding.Activity.IDLE_IN_FAILED_TRANSACTION;
        } else {
            activity = used.conversation().isAtRest() ? Holding.Activity.IDLE : Holding.Activity.IDLE_IN_TRANSACTION;
        }
        return new Holding(
                activity,
                client.clock.activityNs(client.context.nowNs(), running),
                used.describe().remotePid(),
                currentSql(client));
    }
}
