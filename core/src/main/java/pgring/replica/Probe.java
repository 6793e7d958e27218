package pgring.replica;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgring.config.Endpoint;
import pgring.context.ShardContext;
import pgring.log.Log;
import pgring.pipeline.OwnQuery;
import pgring.pool.Pool;
import pgring.pool.PoolSpec;
import pgring.server.Borrower;
import pgring.server.Dedicated;
import pgring.server.ServerConnection;
import pgring.server.Servers;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Keeps a connection to one host and asks it how it stands. */
final class Probe implements Dedicated.Outcome, Borrower {
    /** A host that takes longer counts as down until it answers. */
    static final long ANSWER_NS = 2_000_000_000L;

    /** However many reads wait, a host is asked no more often than this. */
    static final long MIN_GAP_NS = 1_000_000;

    private static final long MIN_RETRY_NS = 100_000_000;
    private static final long MAX_RETRY_NS = 2_000_000_000L;
    private static final Map<String, String> PARAMETERS =
            Map.of("application_name", "pgring probe", "search_path", "pg_catalog");

    final Endpoint host;

    private final Servers servers;
    private final ShardContext context;
    private final Pool pool;
    private final Runnable onNews;
    private @Nullable Dedicated application;
    private @Nullable ServerConnection server;
    private @Nullable OwnQuery query;
    private @Nullable HostStatus status;
    private @Nullable HostStatus lastAnswer;

    /** The status that the running query only brings up to date, or null if it asks for everything. */
    private @Nullable HostStatus advancing;

    /** Where the pool's servers led when this connection was asked for. */
    private @Nullable Object target;

    private boolean down;
    private boolean refused;
    private long askedNs;
    private long askedAllNs;
    private long retryNs = MIN_RETRY_NS;
    private long retryAtNs;

    Probe(Servers servers, Pool pool, Endpoint host, Runnable onNews) {
        this.servers = servers;
        this.pool = pool;
        this.host = host;
        this.onNews = onNews;
        context = servers.context;
    }

    /** Null while the host is down, or has not answered yet. */
    @Nullable
    HostStatus status() {
        return status;
    }

    boolean isDown() {
        return down;
    }

    /** Whether the last login failed for a reason that waiting will not cure. */
    boolean wasRefused() {
        return refused;
    }

    boolean hasBegun() {
        return target != null;
    }

    void poll(PoolSpec spec) {
        if (server != null
                && (leadsElsewhere(server, spec) || requireNonNull(application).mustGiveWay())) {
            server.retire("database configuration changed");
            forgetServer();
            onNews.run();
        }
        if (server == null && application == null) {
            if (context.nowNs() >= retryAtNs) {
                askedNs = context.nowNs();
                target = spec.target();
                application = new Dedicated(servers, pool, host, PARAMETERS, this).applyLeavingRoom();
            }
        } else if (server != null && query == null) {
            if (isDue()) {
                ask(server);
            }
        } else if (!down && context.hasPassed(askedNs, ANSWER_NS)) {
            markDown();
        }
    }

    /** Asks now if it may. Returns when to try again, or {@link Long#MAX_VALUE} if the monitor will hear of an answer. */
    long hurry() {
        if (server == null || query != null) {
            return Long.MAX_VALUE;
        }
        if (context.commons.clock.nowNs() < askedNs + MIN_GAP_NS) {
            return askedNs + MIN_GAP_NS;
        }
        ask(server);
        return Long.MAX_VALUE;
    }

    void stop() {
        if (application != null) {
            application.giveUp();
        }
        if (server != null) {
            server.retire("probing ended");
        }
    }

    @Override
    public void onServer(ServerConnection opened) {
        server = opened;
        refused = false;
        opened.borrow(this);
        ask(opened);
    }

    @Override
    public void onNoServer(PgError error) {
        refused = error.isFatal();
        if (!down && error.sqlState().equals(SqlState.TOO_MANY_CONNECTIONS)) {
            Log.warn(pool.key() + ": " + host + " counts as down, since a probe would take the last connection that"
                    + " max_db_connections, max_user_connections or max_host_connections allows");
        }
        onServerLost(error);
    }

    @Override
    public void afterResponses() {
        OwnQuery answered = query;
        if (answered == null || requireNonNull(server).session().isRunningOwnQuery()) {
            return;
        }
        query = null;
        PgError error = answered.error();
        if (error != null) {
            Log.warn(pool.key() + ": cannot probe " + host + ": " + error.message());
            server.kill(error);
            return;
        }
        if (advancing != null) {
            status = advancing.advanced(askedNs, answered.rows().getFirst());
        } else {
            HostStatus answer =
                    HostStatus.read(askedNs, answered.rows().getFirst()).keepingTimelineOf(lastAnswer);
            status = answer.after(lastAnswer);
            lastAnswer = answer;
        }
        down = false;
        retryNs = MIN_RETRY_NS;
        onNews.run();
    }

    @Override
    public void onServerLost(PgError error) {
        forgetServer();
        retryAtNs = context.nowNs() + retryNs;
        retryNs = Math.min(MAX_RETRY_NS, retryNs * 2);
        markDown();
    }

    /** A name that leads elsewhere now must not be judged by the server that it used to lead to. */
    private boolean leadsElsewhere(ServerConnection probed, PoolSpec spec) {
        return !spec.target().equals(target) || (probed.outdated() != null && !probed.isDeposed());
    }

    /** Ticks do not come exactly on time. */
    private boolean isDue() {
        return context.nowNs() - askedAllNs >= pool.spec().settings().replicaProbeIntervalNs() * 9 / 10;
    }

    private void ask(ServerConnection asked) {
        // The turn may have begun before the write that a read is waiting for.
        askedNs = context.commons.clock.nowNs();
        advancing = isDue() ? null : status;
        if (advancing == null) {
            askedAllNs = askedNs;
        }
        query = OwnQuery.simple(advancing == null ? HostStatus.SQL : advancing.progressSql());
        asked.session().run(query, _ -> {});
    }

    private void forgetServer() {
        server = null;
        application = null;
        query = null;
        status = null;
        lastAnswer = null;
    }

    private void markDown() {
        status = null;
        down = true;
        onNews.run();
    }
}
