package pgring.server;

import java.util.Map;
import java.util.function.Consumer;
import pgring.config.Endpoint;
import pgring.context.ShardContext;
import pgring.handover.Fields;
import pgring.io.Socket;
import pgring.mail.ShardMessage;
import pgring.pool.ConductorMessage;
import pgring.pool.Permit;
import pgring.startup.CancelKey;
import pgring.transport.Link;
import pgring.wire.PgError;

/** Opens and takes in one shard's server connections. */
public final class Servers {
    /** A server that another shard has lent to this one. */
    public record Arrival(ServerConnection server, Socket socket) implements ShardMessage {}

    public final ShardContext context;
    public final Secrets secrets;
    final Resolver resolver;
    final ProfileRecords profiles = new ProfileRecords();

    public Servers(ShardContext context, Resolver resolver, Secrets secrets) {
        this.context = context;
        this.resolver = resolver;
        this.secrets = secrets;
    }

    /** Opens a server for a pool that already expects it. */
    public void open(Permit permit) {
        new Opening(
                        this,
                        permit,
                        null,
                        Map.of(),
                        secrets.credentialsFor(context, permit.pool()),
                        new Opening.Outcome() {
                            @Override
                            public void onOpened(ServerConnection server) {
                                context.tellConductor(new ConductorMessage.LoginEnded(permit, null));
                                server.joinPool();
                            }

                            @Override
                            public void onFailed(PgError error) {
                                if (!error.equals(Opening.OBSOLETE)) {
                                    context.tellConductor(new ConductorMessage.LoginEnded(permit, error));
                                }
                                context.pools.of(permit.pool()).stopExpecting();
                            }
                        })
                .start();
    }

    /** Takes in a server that the previous process has handed over. The caller borrows it, and is its last borrower. */
    public ServerConnection resume(Permit permit, Fields record, Link link) {
        return ServerRecord.read(this, permit, record, link);
    }

    public void onArrival(Arrival arrival) {
        arrival.server().arrive(this, arrival.socket());
    }

    /** Passes a cancel request on to another instance, and says when that has closed the connection or failed. */
    public void cancelThrough(Endpoint peer, CancelKey key, Consumer<Boolean> then) {
        resolver.resolve(context, peer, addresses -> {
            if (addresses.isEmpty()) {
                then.accept(false);
            } else {
                new Canceller(context, key, result -> then.accept(result == Canceller.Result.DELIVERED))
                        .start(addresses.getFirst(), peer.host(), null);
            }
        });
    }
}
