package pgring.server;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;
import pgring.context.ShardContext;
import pgring.context.Watched;
import pgring.pipeline.OwnQuery;
import pgring.pool.Pool;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/**
 * Finds out whether a request that got FATAL 57P01 may go to another server. A shutdown and pg_terminate_backend() give the
 * same error, and a query that an operator has ended must stay so. Only in a shutdown does the host refuse a new login too,
 * or turn out to be younger than the lost connection.
 * The shard that starts it owns it, and any thread may read its finding.
 */
public final class OutageCheck implements Dedicated.Outcome, Watched {
    /** What becomes of the request. */
    public enum Finding {
        PENDING,
        SEND_AGAIN,
        FAIL
    }

    private static final long LOGIN_NS = 2_000_000_000L;
    private static final Map<String, String> PARAMETERS = Map.of("application_name", "pgring outage check");

    /** These commit on another server first, and can be interrupted before the local commit. */
    private static final String REMOTE_TABLES = """
            SELECT 1 FROM pg_catalog.pg_foreign_table
            UNION ALL SELECT 1 FROM pg_catalog.pg_extension WHERE extname OPERATOR(pg_catalog.=) ANY ('{citus,dblink}') LIMIT 1""";

    private static final String RESTARTED = """
            SELECT 1 WHERE pg_catalog.pg_postmaster_start_time() OPERATOR(pg_catalog.>)
              (pg_catalog.clock_timestamp() OPERATOR(pg_catalog.-) $1::pg_catalog.interval)""";

    private final Chain.Node<Watched> watchNode = new Chain.Node<>(this);
    private final ShardContext context;
    private final Pool pool;
    private final PgError error;
    private final Dedicated login;
    private final boolean tookWrites;
    private final boolean mayHaveWrittenElsewhere;
    private final long beganNs;
    private final long lostOpenedNs;
    private @Nullable ServerConnection asked;
    private final CompletableFuture<Finding> finding = new CompletableFuture<>();

    private OutageCheck(Servers servers, ServerConnection lost, PgError error, boolean mayHaveWrittenElsewhere) {
        this.error = error;
        this.mayHaveWrittenElsewhere = mayHaveWrittenElsewhere;
        context = servers.context;
        pool = lost.pool();
        tookWrites = lost.isChosenForWrites();
        login = new Dedicated(servers, pool, lost.host(), PARAMETERS, this);
        beganNs = context.nowNs();
        lostOpenedNs = lost.openedNs();
    }

    /** The caller must be keeping the server's pool alive. */
    public static OutageCheck start(
            Servers servers, ServerConnection lost, PgError error, boolean mayHaveWrittenElsewhere) {
        OutageCheck check = new OutageCheck(servers, lost, error, mayHaveWrittenElsewhere);
        check.pool.retainAgain();
        if (lost.isDeposed()) {
            check.onHostJudged(true);
        } else {
            servers.context.watch(check);
            check.login.apply(true);
        }
        return check;
    }

    public Finding finding() {
        return finding.getNow(Finding.PENDING);
    }

    /** Runs {@code then} on that shard once there is a finding. */
    public void await(ShardContext waiting, Runnable then) {
        var _ = finding.thenRun(() -> waiting.complete(then));
    }

    /** What the server had said. */
    public PgError error() {
        return error;
    }

    @Override
    public void onServer(ServerConnection server) {
        if (tookWrites && server.isReadOnly()) {
            server.retire("the host is read-only");
            onHostJudged(true);
            return;
        }
        asked = server;
        OwnQuery query = OwnQuery.readCommitted()
                .prepare(RESTARTED)
                .executeWithText((context.nowNs() - lostOpenedNs) / 1_000_000 + " ms");
        InternalQuery.run(server, query, failure -> {
            server.retire("the host is up");
            onHostJudged(failure == null && !query.rows().isEmpty());
        });
    }

    @Override
    public void onNoServer(PgError refusal) {
        onHostJudged(!refusal.isFatal() && !login.foundHostFull());
    }

    @Override
    public Chain.Node<Watched> watchNode() {
        return watchNode;
    }

    @Override
    public void onTick() {
        if (!context.hasPassed(beganNs, LOGIN_NS)) {
            return;
        }
        if (asked == null) {
            login.giveUp();
            onHostJudged(false);
        } else {
            asked.kill(PgError.fatal(SqlState.CONNECTION_FAILURE, "no answer to the outage check"));
        }
    }

    private void onHostJudged(boolean takesNoWrites) {
        watchNode.unlink();
        if (takesNoWrites && mayHaveWrittenElsewhere) {
            PooledQuery.run(
                    context,
                    pool,
                    () -> OwnQuery.readCommitted().prepare(REMOTE_TABLES).execute(),
                    (rows, failure) -> end(failure == null && rows.isEmpty()));
        } else {
            end(takesNoWrites);
        }
    }

    private void end(boolean sendAgain) {
        finding.complete(sendAgain ? Finding.SEND_AGAIN : Finding.FAIL);
        pool.release();
    }
}
