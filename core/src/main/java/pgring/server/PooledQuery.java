package pgring.server;

import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgring.config.DatabaseConfig;
import pgring.config.Keys;
import pgring.context.ShardContext;
import pgring.pipeline.OwnQuery;
import pgring.pool.Catalog;
import pgring.pool.Pool;
import pgring.pool.PooledServer;
import pgring.pool.StandIn;
import pgring.pool.Ticket;
import pgring.pool.Waiter;
import pgring.relay.ServerSession;
import pgring.state.ClientState;
import pgring.state.ServerSettings;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/**
 * Runs a look-up of pgring's on a pool's server, with no client's settings. It waits through an outage, and asks a healthy
 * replica meanwhile.
 */
public final class PooledQuery implements Waiter {
    /** How it ended. There are rows only without a failure. */
    public interface Outcome {
        void accept(List<List<@Nullable String>> rows, @Nullable PgError failure);
    }

    private static final long FALLBACK_WAIT_NS = 60_000_000_000L;

    private final Ticket ticket = new Ticket(this);
    private final ShardContext context;
    private final Pool pool;
    private final Supplier<OwnQuery> question;
    private final Outcome then;
    private final LostServers lost = new LostServers();
    private final long beganNs;
    private final ClientState nobody;

    /** The pool that it waits in. */
    private Pool asked;

    private boolean replicaFailed;

    private PooledQuery(ShardContext context, Pool pool, Supplier<OwnQuery> question, Outcome then) {
        this.context = context;
        this.pool = pool;
        this.question = question;
        asked = pool;
        beganNs = context.nowNs();
        this.then = then;
        nobody = nobody(context, pool, Parameters.NONE);
    }

    /** For a client that has proved nothing yet. The question is written anew for each server that is tried. */
    public static void run(
            ShardContext context, DatabaseConfig database, String user, Supplier<OwnQuery> question, Outcome then) {
        Catalog catalog = context.commons.catalog;
        // Under the * entry, the client may have made the database's name up.
        Pool pool = database.auto() ? catalog.retainProvisionally(database, user) : catalog.retain(database, user);
        run(context, pool, question, (rows, failure) -> {
            if (failure == null) {
                catalog.retain(database, user).release();
            }
            then.accept(rows, failure);
        });
        pool.release();
    }

    /** The caller must be keeping the pool alive. */
    static void run(ShardContext context, Pool pool, Supplier<OwnQuery> question, Outcome then) {
        pool.retainAgain();
        new PooledQuery(context, pool, question, then).ask();
    }

    /** Runs the query on a free server. The caller then gives that back, or after a failure retires it. */
    static void runOn(ServerConnection server, OwnQuery query, ServerSession.Outcome then) {
        ServerSettings settings = server.session().settings();
        Parameters role = settings.login().get("role") == null ? Parameters.NONE : Parameters.NONE.with("role", "none");
        ClientState nobody = nobody(server.context(), server.pool(), role);
        InternalQuery.run(server, done -> server.session().restore(nobody, done), failure -> {
            if (failure == null) {
                settings.handTo(nobody);
                InternalQuery.run(server, query, then);
            } else {
                server.retire("cannot reset the session: " + failure.message());
                then.accept(failure);
            }
        });
    }

    /** A client that has only these settings, and no state on any server. */
    static ClientState nobody(ShardContext context, Pool pool, Parameters settings) {
        return new ClientState(context.commons.nextId(), settings, pool.spec().rules());
    }

    @Override
    public boolean prefers(PooledServer server) {
        return ((ServerConnection) server).session().settings().suit(nobody);
    }

    /** A client's search_path must not decide what an auth_query reads. */
    @Override
    public boolean canUse(PooledServer server) {
        return ((ServerConnection) server).session().settings().canBeGivenTo(nobody);
    }

    @Override
    public void onAssigned(PooledServer assigned) {
        ServerConnection server = (ServerConnection) assigned;
        if (!canUse(server)) {
            server.reopenWith(Parameters.NONE, ticket);
            ask();
            return;
        }
        OwnQuery query = question.get();
        runOn(server, query, failure -> {
            if (failure == null) {
                server.giveBack();
                end(query.rows(), null);
            } else if (server.isClosed() && server.wasLostToItsHost() && lost.mayTryAnother(server)) {
                ask();
            } else {
                server.retire("error response from a look-up: " + failure.message());
                end(List.of(), failure);
            }
        });
    }

    @Override
    public void onExhausted() {
        throw new IllegalStateException("it waits even in an exhausted pool");
    }

    @Override
    public void onNoServer(PgError error) {
        if (asked == pool) {
            end(List.of(), error);
        } else {
            replicaFailed = true;
            ask();
        }
    }

    @Override
    public void onStillWaiting(long waitedNs) {
        long limitNs = context.config().get(Keys.CLIENT_LOGIN_TIMEOUT);
        if (context.hasPassed(beganNs, limitNs > 0 ? limitNs : FALLBACK_WAIT_NS)) {
            end(List.of(), PgError.fatal(SqlState.QUERY_CANCELED, "no server became free in time"));
        } else if (bestPool() != asked) {
            ask();
        }
    }

    private Pool bestPool() {
        return replicaFailed ? pool : StandIn.orPrimary(pool);
    }

    private void ask() {
        ticket.finish();
        asked = bestPool();
        context.pools.of(asked).request(ticket);
    }

    private void end(List<List<@Nullable String>> rows, @Nullable PgError failure) {
        ticket.finish();
        then.accept(rows, failure);
        pool.release();
    }
}
