package pgring.login;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgring.auth.Secret;
import pgring.collect.Chain;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.Keys;
import pgring.context.ShardContext;
import pgring.context.Watched;
import pgring.log.Log;
import pgring.pipeline.OwnQuery;
import pgring.server.PooledQuery;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/**
 * One run of auth_query for one user. Logins that come while it runs, or shortly after, share its answer, unless a role
 * has been changed through pgring since.
 */
final class AuthQuery implements Watched {
    /**
     * What the query found.
     *
     * @param secret null if there is no such user, or the query failed
     */
    record Answer(@Nullable Secret secret, @Nullable PgError failure) {}

    private static final PgError TOO_MANY =
            PgError.fatal(SqlState.TOO_MANY_CONNECTIONS, "too many look-ups are waiting (max_logins_in_progress)");

    private final Chain.Node<Watched> watchNode = new Chain.Node<>(this);
    private final CompletableFuture<Answer> answer = new CompletableFuture<>();
    private final Logins logins;
    private final Config config;
    private final String key;
    private final long askedNs;
    private long answeredNs;

    private AuthQuery(Logins logins, Config config, String key) {
        this.logins = logins;
        this.config = config;
        this.key = key;
        askedNs = logins.context.commons.clock.nowNs();
    }

    /** Hands the answer over on the caller's shard. */
    static AuthQuery ask(
            Logins logins, DatabaseConfig database, String authUser, String sql, String user, Consumer<Answer> then) {
        ShardContext context = logins.context;
        AuthQuery fresh =
                new AuthQuery(logins, context.config(), String.join("\0", database.name(), authUser, sql, user));
        long changedNs = context.commons.catalog.loginChangeNs();
        AuthQuery shared = logins.ledger.authQueries.merge(
                fresh.key, fresh, (old, _) -> old.config == fresh.config && old.askedNs >= changedNs ? old : fresh);
        var _ = shared.answer.thenAccept(found -> context.complete(() -> then.accept(found)));
        if (shared == fresh) {
            fresh.run(database, authUser, sql, user);
        }
        return shared;
    }

    /** The answer may be out of date, so the next login asks again. */
    void forget() {
        logins.ledger.authQueries.remove(key, this);
    }

    @Override
    public Chain.Node<Watched> watchNode() {
        return watchNode;
    }

    @Override
    public void onTick() {
        if (logins.context.nowNs() - answeredNs >= config.get(Keys.AUTH_QUERY_CACHE_TTL)) {
            watchNode.unlink();
            forget();
        }
    }

    private void run(DatabaseConfig database, String authUser, String sql, String user) {
        // A look-up outlives a client that hangs up, so the limit on logins does not bound them by itself.
        AtomicInteger running = logins.ledger.authQueriesRunning;
        if (running.incrementAndGet() > config.get(Keys.MAX_LOGINS_IN_PROGRESS)) {
            onAnswer(new Answer(null, TOO_MANY));
            return;
        }

        PooledQuery.run(
                logins.context,
                database,
                authUser,
                () -> new OwnQuery().prepare(sql).executeWithText(Parameters.raw(user)),
                (rows, failure) -> onAnswer(failure == null ? read(rows, user) : answerTo(failure)));
    }

    private void onAnswer(Answer found) {
        logins.ledger.authQueriesRunning.decrementAndGet();
        answeredNs = logins.context.nowNs();
        if (found.secret() == null || config.get(Keys.AUTH_QUERY_CACHE_TTL) == 0) {
            forget();
        } else {
            logins.context.watch(this);
        }
        answer.complete(found);
    }

    /** A name that is no value of the parameter's type, such as uuid, is a user who does not exist. */
    private static Answer answerTo(PgError failure) {
        if (failure.sqlState().equals(SqlState.INVALID_TEXT_REPRESENTATION)) {
            Log.warn("auth_query cannot take a user's name, who is treated as unknown: " + failure.message());
            return new Answer(null, null);
        }
        return new Answer(null, failure);
    }

    private static Answer read(List<List<@Nullable String>> rows, String user) {
        if (rows.size() > 1 || (!rows.isEmpty() && rows.getFirst().size() != 2)) {
            return new Answer(
                    null,
                    PgError.fatal(SqlState.PROTOCOL_VIOLATION, "auth_query must return at most one row of 2 columns"));
        }
        String name = rows.isEmpty() ? null : rows.getFirst().getFirst();
        if (name == null) {
            return new Answer(null, null);
        }
        // One role's password must not open another's pool, as it would under a query that folds case.
        if (!name.equals(Parameters.raw(user))) {
            Log.warn("auth_query answered for user \"" + Parameters.readable(name) + "\" when asked for \"" + user
                    + "\", who is treated as unknown");
            return new Answer(null, null);
        }
        return new Answer(
                Secret.parse(
                        Parameters.readable(requireNonNullElse(rows.getFirst().get(1), ""))),
                null);
    }
}
