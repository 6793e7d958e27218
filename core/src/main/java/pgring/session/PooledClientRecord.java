package pgring.session;

import org.jspecify.annotations.Nullable;
import pgring.context.Shipment;
import pgring.handover.Fields;
import pgring.listen.ClientChannels;
import pgring.relay.DeferredBegin;
import pgring.server.ServerConnection;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** A pooled client in a hand-over record: the old process packs it, and the new one unpacks it. On the client's shard. */
final class PooledClientRecord {
    private PooledClientRecord() {}

    /** Its channels and its server leave with the shipment, and the client no longer has them. */
    static void pack(PooledClient client, Shipment shipment) {
        Fields record = shipment.record;
        record.put("pool", client.pool().key().toFields())
                .put("application", client.application)
                .put("session", client.session.toFields())
                .put("identity", client.identity.toFields(client.shard.servers))
                .put("listens", !client.session.sharedChannels().isEmpty());
        if (client.deferredBegin != null) {
            record.put("deferred_begin", client.deferredBegin.sql());
        }
        if (client.givenName != null) {
            record.put("given_name", client.givenName.given()).put("reported_name", client.givenName.reported());
        }
        // A listener is sent what it has missed, and a server that no pin holds is about to serve others.
        if (client.channels != null
                || (client.server != null
                        && client.session.pins() == 0
                        && client.session.rules().sharesServers())) {
            shipment.setMayBeDormant(false);
        }
        if (client.channels != null) {
            client.channels.writeHeld(record);
            shipment.afterwards(client.channels::leaveAll);
            client.channels = null;
        }
        if (client.server != null) {
            record.put("server_session", client.server.conversation().toFields(client.context.nowNs()));
            client.server.leaveWith(shipment);
            client.server = null;
        }
    }

    static void unpack(PooledClient client, Fields record, @Nullable ServerConnection held) {
        client.session.resume(
                record.nested("session"),
                client.context.workspace,
                client.pool().knowledge().reach());
        client.identity.resume(client.shard.servers, record.nested("identity"));
        if (!client.application.equals(record.text("application"))) {
            client.joinRouteOf(record.text("application"));
        }
        if (!record.flag("welcomed")) {
            return;
        }
        client.givenName = GivenName.of(record.text("given_name"), record.text("reported_name"));
        client.resumeIdle();
        if (record.has("deferred_begin")) {
            resumeBegin(client, record.text("deferred_begin"));
        }
        if (held != null) {
            client.resumeLoan(held, record.nested("server_session"));
        }
        if (record.flag("listens") && !client.isClosed()) {
            client.channels = new ClientChannels(
                    client.context, client.shard.channels, client.pool(), client.session, client.link, client);
            client.channels.resume(record);
        }
    }

    /** No server has seen the transaction, so it can go on in this process. */
    private static void resumeBegin(PooledClient client, String sql) {
        client.deferredBegin = DeferredBegin.named(sql);
        if (client.deferredBegin == null) {
            client.fail(PgError.fatal(SqlState.ADMIN_SHUTDOWN, "the new process cannot go on with this transaction"));
        } else {
            client.watchDeferredBegin();
        }
    }
}
