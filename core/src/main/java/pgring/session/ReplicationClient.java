package pgring.session;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;
import pgring.context.Shipment;
import pgring.context.Watched;
import pgring.control.ConnectionInfo;
import pgring.control.ConnectionState;
import pgring.handover.Fields;
import pgring.pool.Pool;
import pgring.server.Borrower;
import pgring.server.Dedicated;
import pgring.server.ServerConnection;
import pgring.startup.LoginRequest;
import pgring.wire.MessageWriter;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** A replication connection. It gets a server of its own, and after the login both streams pass unread. */
final class ReplicationClient extends Client implements Dedicated.Outcome, Borrower, Watched {
    private final Chain.Node<Watched> watchNode = new Chain.Node<>(this);
    private final Pool pool;
    private final LoginRequest request;
    private final Dedicated application;
    private @Nullable ServerConnection server;

    ReplicationClient(ClientShard shard, AuthenticatedLogin login, Pool pool) {
        super(shard, login);
        this.pool = pool;
        request = login.request();
        Map<String, String> parameters = new LinkedHashMap<>();
        for (int i = 0; i < request.settings().size(); i++) {
            parameters.put(request.settings().name(i), request.settings().value(i));
        }
        // These would let the client choose whom and what the server connection is for.
        parameters.keySet().removeAll(List.of("user", "database", "options"));
        parameters.put("replication", requireNonNull(request.replication()));
        application = new Dedicated(shard.servers, pool, null, parameters, this);
    }

    @Override
    public Pool pool() {
        return pool;
    }

    @Override
    public void review() {
        if (shard.registry.isLastCall() || pool.spec().removed()) {
            fail(PgError.fatal(
                    SqlState.ADMIN_SHUTDOWN, pool.spec().removed() ? "database removed" : "server shutting down"));
        }
    }

    @Override
    public void onServer(ServerConnection opened) {
        server = opened;
        watchNode.unlink();
        opened.borrow(this);
        opened.relayTo(link, kind());
        MessageWriter out = context.workspace.writer;
        opened.session().reported().writeStatusChanges(Parameters.NONE, out);
        sendKeyAndReady(out);
        link.resume();
    }

    @Override
    public void onNoServer(PgError error) {
        fail(error);
    }

    @Override
    public int onInput(DirectBuffer buffer, int offset, int length) {
        if (server == null) {
            return 0;
        }
        server.link().forward(buffer, offset, length);
        return length;
    }

    @Override
    public void onCongestion(boolean congested) {
        if (server != null) {
            server.link().block(congested);
        }
    }

    @Override
    public void onServerCongestion(boolean congested) {
        link.block(congested);
    }

    @Override
    public void afterResponses() {
        shard.relayed = true;
    }

    @Override
    public void onServerLost(PgError error) {
        close(error.message());
    }

    @Override
    public long clientId() {
        return id();
    }

    @Override
    public Chain.Node<Watched> watchNode() {
        return watchNode;
    }

    @Override
    public void onTick() {
        if (server == null
                && context.hasPassed(requestNs, pool.spec().settings().queryWaitTimeoutNs())) {
            fail(PgError.fatal(SqlState.QUERY_CANCELED, "query_wait_timeout"));
        }
    }

    @Override
    public ConnectionState state() {
        return server == null ? ConnectionState.CLIENT_WAITING : ConnectionState.CLIENT_ACTIVE;
    }

    @Override
    public ConnectionInfo describe() {
        long ageNs = context.nowNs() - requestNs;
        return describe(new Details(
                applicationOf(request.settings()),
                kind(),
                server == null ? ageNs : 0,
                server == null ? 0 : ageNs,
                server == null ? 0 : server.id(),
                0,
                Set.of(),
                null));
    }

    @Override
    void begin(AuthenticatedLogin login) {
        context.watch(this);
        application.apply(true);
    }

    /** Its streams can be cut anywhere, since nobody reads them. */
    @Override
    boolean canLeave() {
        return server == null || !server.isBeingCancelled();
    }

    @Override
    void pack(Shipment shipment) {
        shipment.record
                .put("pool", pool.key().toFields())
                .put("replication", requireNonNull(request.replication()))
                .put("startup", request.settings());
        if (server != null) {
            server.leaveWith(shipment);
            server = null;
        }
        onEnded("handed over");
    }

    @Override
    void unpack(Fields record, @Nullable ServerConnection held) {
        server = held;
        if (held != null) {
            held.borrow(this);
            held.relayTo(link, kind());
        }
    }

    @Override
    void cancel(Runnable then) {
        if (server == null) {
            then.run();
        } else {
            server.cancel(then);
        }
    }

    /** Nothing tells where the server's messages end. */
    @Override
    boolean canBeTold() {
        return server == null;
    }

    @Override
    void onEnded(String reason) {
        watchNode.unlink();
        application.giveUp();
        if (server != null) {
            server.retire("replication client was closed");
        }
        pool.release();
    }

    private String kind() {
        return "database".equals(request.replication()) ? "logical" : "physical";
    }
}
