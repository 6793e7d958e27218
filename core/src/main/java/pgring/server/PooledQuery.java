package pgring.server;

import org.jspecify.annotations.Nullable;
import pgring.config.DatabaseConfig;
import pgring.config.Keys;
import pgring.context.ShardContext;
import pgring.pipeline.OwnQuery;
import pgring.pool.Pool;
import pgring.pool.PooledServer;
import pgring.pool.Ticket;
import pgring.pool.Waiter;
import pgring.relay.ServerSession;
import pgring.state.ClientState;
import pgring.state.ServerSettings;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Runs one query of pgring's on a pool's server, with no client's settings. */
public final class PooledQuery implements Waiter {
    private static final long FALLBACK_WAIT_NS = 60_000_000_000L;

    private final Ticket ticket = new Ticket(this);
    private final ShardContext context;
    private final Pool pool;
    private final OwnQuery query;
    private final ServerSession.Outcome then;
    private final ClientState nobody;

    private PooledQuery(ShardContext context, Pool pool, OwnQuery query, ServerSession.Outcome then) {
        this.context = context;
        this.pool = pool;
        this.query = query;
        this.then = then;
        nobody = nobody(context, pool);
    }

    public static void run(
            ShardContext context, DatabaseConfig database, String user, OwnQuery query, ServerSession.Outcome then) {
        Pool pool = context.commons.catalog.retain(database, user);
        context.pools.of(pool).request(new PooledQuery(context, pool, query, then).ticket);
    }

    /** Runs the query on a free server. The caller then gives that back, or after a failure retires it. */
    static void runOn(ServerConnection server, OwnQuery query, ServerSession.Outcome then) {
        ClientState nobody = nobody(server.context(), server.pool());
        ServerSettings settings = server.session().settings();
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

    private static ClientState nobody(ShardContext context, Pool pool) {
        return new ClientState(
                context.commons.nextId(), Parameters.NONE, pool.spec().rules());
    }

    @Override
    public boolean prefers(PooledServer server) {
        return ((ServerConnection) server).session().settings().suit(nobody);
    }

    @Override
    public void onAssigned(PooledServer assigned) {
        ServerConnection server = (ServerConnection) assigned;
        runOn(server, query, failure -> {
            if (failure == null) {
                server.giveBack();
            } else {
                server.retire("error response from auth_query");
            }
            end(failure);
        });
    }

    @Override
    public void onExhausted() {
        throw new IllegalStateException("it waits even in an exhausted pool");
    }

    @Override
    public void onNoServer(PgError error) {
        end(error);
    }

    @Override
    public void onStillWaiting(long waitedNs) {
        long limitNs = context.config().get(Keys.CLIENT_LOGIN_TIMEOUT);
        if (waitedNs >= (limitNs > 0 ? limitNs : FALLBACK_WAIT_NS)) {
            end(PgError.fatal(SqlState.QUERY_CANCELED, "no server became free in time"));
        }
    }

    private void end(@Nullable PgError failure) {
        ticket.finish();
        pool.release();
        then.accept(failure);
    }
}
