package pgring.session;

import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.batching.ReadBatches;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.context.Delivery;
import pgring.context.OtherProcess;
import pgring.context.ShardContext;
import pgring.context.Shipment;
import pgring.control.Console;
import pgring.handover.Fields;
import pgring.handover.Kind;
import pgring.handover.Parcel;
import pgring.handover.Successor;
import pgring.io.Socket;
import pgring.listen.Channels;
import pgring.memory.Pressure;
import pgring.pool.ConductorMessage;
import pgring.pool.Permit;
import pgring.pool.Pool;
import pgring.server.ServerConnection;
import pgring.server.Servers;
import pgring.startup.CancelKey;
import pgring.startup.LoginRequest;
import pgring.transport.Dormancy;
import pgring.wire.Frames;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** One shard's clients. */
public final class Sessions {
    public static final PgError NO_MEMORY = PgError.fatal(SqlState.OUT_OF_MEMORY, "no memory left for another client");

    private final ShardContext context;
    private final ClientRegistry registry;
    private final Console console;
    private final ClientShard shard;

    public Sessions(Servers servers, Channels channels, ClientRegistry registry, Console console) {
        this.registry = registry;
        this.console = console;
        context = servers.context;
        shard = new ClientShard(servers, channels, registry);
    }

    /** Takes the login's link over, or says why not. */
    public @Nullable PgError admit(AuthenticatedLogin login) {
        Successor successor = context.commons.successor;
        if (successor != null) {
            passOn(login, successor);
            return null;
        }
        LoginRequest request = login.request();
        Config config = context.config();
        boolean forConsole = request.database().equals(Console.DATABASE);
        DatabaseConfig database = forConsole ? null : config.database(request.database());
        if (forConsole && !console.admits(request.user(), login.ownUnixAccount())) {
            return PgError.fatal(SqlState.INSUFFICIENT_PRIVILEGE, "not allowed");
        }
        if (!forConsole && database == null) {
            return PgError.fatal(SqlState.UNKNOWN_DATABASE, "no such database: " + request.database());
        }
        if (!forConsole && context.commons.memory.hasReached(Pressure.REFUSING_LOGINS)) {
            return NO_MEMORY;
        }
        PgError refusal = registry.tryAdmit(config, database, request.user());
        if (refusal != null) {
            return refusal;
        }
        newClient(login, database == null ? null : poolFor(database, login)).start(login);
        return null;
    }

    /** Admits a client that proved who it is to the previous process. */
    public void resumeLogin(Parcel parcel) {
        Delivery delivery = new Delivery(context, parcel);
        AuthenticatedLogin login = LoginRecord.read(delivery.record, delivery.first(), context);
        PgError refusal = admit(login);
        if (refusal == null) {
            delivery.offerInput();
        } else {
            turnAway(login, delivery, refusal);
        }
    }

    /**
     * Takes in a client of the previous process.
     *
     * @param pool retained for it; null for the console, or if this configuration lacks its database
     * @param permit for the server that comes with it, if one does
     * @param dormancy null if its sockets may be used at once
     */
    public void resume(Parcel parcel, @Nullable Pool pool, @Nullable Permit permit, @Nullable Dormancy dormancy) {
        Delivery delivery = new Delivery(context, parcel, dormancy);
        Fields record = delivery.record;
        AuthenticatedLogin login = LoginRecord.read(record, delivery.first(), context);
        if (pool == null && record.has("pool")) {
            turnAway(login, delivery, PgError.fatal(SqlState.UNKNOWN_DATABASE, "database removed"));
        } else if (pool == null && !console.admits(login.request().user(), login.ownUnixAccount())) {
            turnAway(login, delivery, PgError.fatal(SqlState.INSUFFICIENT_PRIVILEGE, "not allowed"));
        } else {
            ServerConnection held =
                    permit == null ? null : shard.servers.resume(permit, record.nested("server"), delivery.last());
            newClient(login, pool).resume(login, record, held);
            delivery.offerInput();
        }
    }

    /** Cancels what the key's client is doing, if there is such a client. Any thread may then run {@code then}. */
    public void cancel(CancelKey key, Runnable then) {
        OtherProcess other = context.commons.otherProcess;
        if (other != null && registry.find(key.pid()) == null) {
            other.cancel(key, then);
        } else {
            cancelHere(key, then);
        }
    }

    /** The same, without asking the other process of an upgrade. */
    public void cancelHere(CancelKey key, Runnable then) {
        Client client = registry.find(key.pid());
        if (client == null) {
            then.run();
        } else {
            handle(new SessionMessage.Cancel(client, key, then));
        }
    }

    public void handle(SessionMessage message) {
        switch (message) {
            case SessionMessage.Arrival(PooledClient client, Socket socket) -> client.arrive(shard, socket);
            case SessionMessage.Cancel(Client client, CancelKey key, Runnable then) -> {
                int owner = client.shardIndex();
                if (owner == context.index && client.hasKey(key)) {
                    client.cancel(then);
                } else if (owner == context.index || owner == Client.NO_SHARD) {
                    then.run();
                } else {
                    context.post(owner, message);
                }
            }
        }
    }

    public ReadBatches batches() {
        return shard.batches;
    }

    public List<Client> clients() {
        return shard.clients.toList();
    }

    /** Whether a client from an earlier turn is still here. If not, it has closed, or another shard's thread owns it. */
    public boolean has(Client client) {
        return client.shardIndex() == context.index;
    }

    public int clientsOfAllShards() {
        return registry.size();
    }

    public boolean isDisabled(String database) {
        return registry.disabled().contains(database);
    }

    /** A pool that has borrowed a server since the last call: the busier it is, the likelier. */
    public @Nullable Pool takeBusyPool() {
        Pool pool = shard.lastBorrowedFrom;
        shard.lastBorrowedFrom = null;
        return pool;
    }

    /** Whether any client has had traffic with a server since the last call. */
    public boolean takeRelayed() {
        boolean any = shard.relayed;
        shard.relayed = false;
        return any;
    }

    private Client newClient(AuthenticatedLogin login, @Nullable Pool pool) {
        if (pool == null) {
            return new ConsoleClient(shard, login, console);
        }
        return login.request().replication() == null
                ? new PooledClient(shard, login, pool)
                : new ReplicationClient(shard, login, pool);
    }

    /** Only one process counts clients against the limits, and that is the new one. */
    private void passOn(AuthenticatedLogin login, Successor successor) {
        Shipment shipment = new Shipment(successor, Kind.LOGIN);
        LoginRecord.write(shipment.record, login, context.nowNs());
        shipment.record.put(
                "secrets", shard.servers.secrets.toFields(login.request().user()::equals));
        shipment.add(login.link());
        shipment.send();
    }

    private void turnAway(AuthenticatedLogin login, Delivery delivery, PgError error) {
        login.name().logError(context, error);
        login.name().logClose(context, error.message(), login.bornNs());
        registry.onGoneElsewhere(delivery.record.nested("key").integer("pid"));
        login.link().send(Frames.error(error));
        delivery.first().close();
        delivery.last().close();
    }

    private Pool poolFor(DatabaseConfig database, AuthenticatedLogin login) {
        String user = login.request().user();
        Pool pool = context.commons.catalog.retain(database, database.serverUser(user));
        PgError failure = pool.standing().failure();
        if (failure != null && failure.isFatal()) {
            // What was wrong may have been put right, and this client's login may have supplied a key.
            context.tellConductor(new ConductorMessage.Retry(pool));
        }
        return pool;
    }
}
