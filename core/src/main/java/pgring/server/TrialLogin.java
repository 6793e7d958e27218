package pgring.server;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgring.auth.Secret;
import pgring.collect.Chain;
import pgring.config.DatabaseConfig;
import pgring.config.Endpoint;
import pgring.config.Keys;
import pgring.context.Watched;
import pgring.pipeline.OwnQuery;
import pgring.pool.Permit;
import pgring.pool.Pool;
import pgring.relay.ServerSession;
import pgring.routines.Knowledge;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Opens a server as a pool would, runs one query and closes it again, for {@code pgring check}. It asks no conductor. */
public final class TrialLogin implements Opening.Outcome, Watched {
    /**
     * What to try.
     *
     * @param host null for whichever the pool would take
     * @param secret null for what the configuration gives the user
     * @param parameter the text of the query's {@code $1}, if it has one
     * @param mustBeAsked whether the login fails unless the server checks the given secret
     */
    public record Plan(
            DatabaseConfig database,
            @Nullable Endpoint host,
            String user,
            @Nullable Secret secret,
            String sql,
            @Nullable String parameter,
            boolean mustBeAsked,
            boolean readsCatalog) {
        public Plan(
                DatabaseConfig database,
                @Nullable Endpoint host,
                String user,
                @Nullable Secret secret,
                String sql,
                @Nullable String parameter,
                boolean mustBeAsked) {
            this(database, host, user, secret, sql, parameter, mustBeAsked, false);
        }

        public Plan(
                DatabaseConfig database,
                @Nullable Endpoint host,
                String user,
                @Nullable Secret secret,
                String sql,
                @Nullable String parameter) {
            this(database, host, user, secret, sql, parameter, false);
        }
    }

    /**
     * How it went.
     *
     * @param server its version and TLS, or null if the login failed
     * @param knowledge what the catalog says, if the plan asked for it
     */
    public record Result(
            @Nullable String server,
            List<List<@Nullable String>> rows,
            @Nullable PgError error,
            @Nullable Knowledge knowledge) {}

    /** The {@code *} entry names no database, so the one that nearly every server has stands in. */
    private static final String STAND_IN = "postgres";

    private final Chain.Node<Watched> watchNode = new Chain.Node<>(this);
    private final Servers servers;
    private final Plan plan;
    private final Consumer<Result> then;
    private @Nullable ServerConnection server;
    private long openedNs;

    private TrialLogin(Servers servers, Plan plan, Consumer<Result> then) {
        this.servers = servers;
        this.plan = plan;
        this.then = then;
    }

    public static void start(Servers servers, Plan plan, Consumer<Result> then) {
        Pool pool = servers.context.commons.catalog.retain(plan.database(), plan.user());
        String dbname = plan.database().dbname().equals("*")
                ? STAND_IN
                : plan.database().dbname();
        Secret given = plan.secret();
        new Opening(
                        servers,
                        new Permit(pool, true, pool.hosts()),
                        plan.host(),
                        Map.of("application_name", "pgring check", "database", Parameters.raw(dbname)),
                        given == null
                                ? servers.secrets.credentialsFor(servers.context, pool)
                                : new GivenCredentials(given, plan.mustBeAsked()),
                        new TrialLogin(servers, plan, then))
                .start();
    }

    @Override
    public void onOpened(ServerConnection opened) {
        server = opened;
        openedNs = servers.context.nowNs();
        servers.context.watch(this);
        String description =
                "PostgreSQL " + requireNonNullElse(opened.session().reported().get("server_version"), "")
                        + (opened.link().tls() == null
                                ? " without TLS"
                                : " over " + opened.link().tlsDescription());
        String parameter = plan.parameter();
        OwnQuery query = parameter == null
                ? OwnQuery.simple(plan.sql())
                : new OwnQuery().prepare(plan.sql()).executeWithText(Parameters.raw(parameter));
        Knowledge knowledge = opened.pool().knowledge();
        Consumer<ServerSession.Outcome> work = done -> opened.session().run(query, _ -> {
            if (plan.readsCatalog()) {
                opened.session().learn(knowledge, openedNs, () -> done.accept(query.error()));
            } else {
                done.accept(query.error());
            }
        });
        InternalQuery.run(opened, work, error -> {
            watchNode.unlink();
            opened.retire("the check is done");
            then.accept(new Result(description, query.rows(), error, plan.readsCatalog() ? knowledge : null));
        });
    }

    @Override
    public void onFailed(PgError error) {
        then.accept(new Result(null, List.of(), error, null));
    }

    @Override
    public Chain.Node<Watched> watchNode() {
        return watchNode;
    }

    @Override
    public void onTick() {
        if (servers.context.hasPassed(openedNs, servers.context.config().get(Keys.SERVER_CONNECT_TIMEOUT))) {
            requireNonNull(server)
                    .kill(PgError.error(SqlState.QUERY_CANCELED, "no answer within server_connect_timeout"));
        }
    }
}
