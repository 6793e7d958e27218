package pgring.session;

import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.auth.Secret;
import pgring.collect.Chain;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.context.ShardContext;
import pgring.control.Console;
import pgring.io.Socket;
import pgring.listen.Channels;
import pgring.pool.ConductorMessage;
import pgring.pool.Pool;
import pgring.protocol.BatchPreview;
import pgring.protocol.CancelKey;
import pgring.protocol.LoginRequest;
import pgring.protocol.ServerlessAnswers;
import pgring.server.Servers;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** One shard's clients. */
public final class Sessions {
    private static final int MAX_SPARE_LOANS = 1024;

    final ShardContext context;
    final Servers servers;
    final Channels channels;
    final ClientRegistry registry;
    final ServerlessAnswers answers;
    final BatchPreview preview;
    final Chain<Client> clients = new Chain<>();

    /** Set whenever a client's traffic passes, which in a long loan it does without any borrowing. */
    boolean relayed;

    private final Console console;
    private final ArrayDeque<Loan> spareLoans = new ArrayDeque<>();
    private @Nullable Pool lastBorrowedFrom;

    public Sessions(Servers servers, Channels channels, ClientRegistry registry, Console console) {
        this.servers = servers;
        this.channels = channels;
        this.registry = registry;
        this.console = console;
        context = servers.context;
        answers = new ServerlessAnswers(context.workspace);
        preview = new BatchPreview(context.workspace);
    }

    /** Takes the login's link over, or says why not. */
    public @Nullable PgError admit(AuthenticatedLogin login) {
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
        PgError refusal = registry.tryAdmit(config, database, request.user());
        if (refusal != null) {
            return refusal;
        }
        Client client;
        if (database == null) {
            client = new ConsoleClient(this, login, console);
        } else {
            Pool pool = poolFor(database, login);
            client = request.replication() == null
                    ? new PooledClient(this, login, pool)
                    : new ReplicationClient(this, login, pool);
        }
        client.start(login);
        return null;
    }

    /** Cancels what the key's client is doing, if there is such a client. Any thread may then run {@code then}. */
    public void cancel(CancelKey key, Runnable then) {
        Client client = registry.find(key.pid());
        if (client == null) {
            then.run();
        } else {
            handle(new SessionMessage.Cancel(client, key, then));
        }
    }

    public void handle(SessionMessage message) {
        switch (message) {
            case SessionMessage.Arrival(PooledClient client, Socket socket) -> client.arrive(this, socket);
            case SessionMessage.Cancel(Client client, CancelKey key, Runnable then) -> {
                int shard = client.shard();
                if (shard == context.index && client.hasKey(key)) {
                    client.cancel(then);
                } else if (shard == context.index || shard == Client.NO_SHARD) {
                    then.run();
                } else {
                    context.post(shard, message);
                }
            }
        }
    }

    public List<Client> clients() {
        return clients.toList();
    }

    public int clientsOfAllShards() {
        return registry.size();
    }

    public boolean isDisabled(String database) {
        return registry.disabled().contains(database);
    }

    /** A pool that has borrowed a server since the last call: the busier it is, the likelier. */
    public @Nullable Pool takeBusyPool() {
        Pool pool = lastBorrowedFrom;
        lastBorrowedFrom = null;
        return pool;
    }

    /** Whether any client has had traffic with a server since the last call. */
    public boolean takeRelayed() {
        boolean any = relayed;
        relayed = false;
        return any;
    }

    Loan takeLoan(Pool pool) {
        lastBorrowedFrom = pool;
        Loan spare = spareLoans.pollLast();
        return spare == null ? new Loan(this) : spare;
    }

    void recycle(Loan loan) {
        if (spareLoans.size() < MAX_SPARE_LOANS) {
            spareLoans.addLast(loan);
        }
    }

    private Pool poolFor(DatabaseConfig database, AuthenticatedLogin login) {
        String user = login.request().user();
        Pool pool = context.commons.catalog.retain(database, database.serverUser(user));
        Secret learned = login.learned();
        if (learned != null && pool.key().user().equals(user)) {
            pool.learn(learned);
        }
        PgError failure = pool.standing().failure();
        if (failure != null && failure.isFatal()) {
            // What was wrong may have been put right, and this client's login may have supplied a key.
            context.tellConductor(new ConductorMessage.Retry(pool));
        }
        return pool;
    }
}
