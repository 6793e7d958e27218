package pgring.login;

import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgring.auth.Secret;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.Keys;
import pgring.control.Console;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Finds one login's secrets in the userlist, or else with auth_query. If that fails, it refuses the client. */
final class UserLookup {
    private final Attempt attempt;
    private final Caller caller;
    private final Config config;
    private @Nullable AuthQuery query;

    UserLookup(Attempt attempt) {
        this.attempt = attempt;
        caller = attempt.caller();
        config = attempt.config();
    }

    /** An unknown user has no secrets. The consumer is not called once the client has gone. */
    void find(Consumer<List<Secret>> then) {
        List<Secret> listed = caller.logins.servers.secrets.ofUser(config, attempt.user());
        String authDatabase = attempt.setting(Keys.AUTH_DBNAME);
        boolean nowhereToAsk = attempt.database() == null && authDatabase.isEmpty();
        if (!listed.isEmpty() || attempt.setting(Keys.AUTH_USER).isEmpty() || (nowhereToAsk && !isListedForConsole())) {
            then.accept(listed);
            return;
        }
        DatabaseConfig asked = authDatabase.isEmpty() ? attempt.database() : config.database(authDatabase);
        if (asked == null) {
            caller.refuse(
                    PgError.fatal(SqlState.PROTOCOL_VIOLATION, "bouncer config error"),
                    nowhereToAsk || authDatabase.equals(Console.DATABASE)
                            ? "cannot use the reserved \"pgbouncer\" database as an auth_dbname"
                            : "authentication database \"" + authDatabase + "\" is not configured");
        } else if (caller.logins.sessions.isDisabled(asked.name())
                && !asked.name().equals(attempt.request().database())) {
            caller.refuse(PgError.fatal(
                    SqlState.CANNOT_CONNECT_NOW, "authentication database \"" + asked.name() + "\" is disabled"));
        } else {
            query = AuthQuery.ask(
                    caller.logins,
                    asked,
                    attempt.setting(Keys.AUTH_USER),
                    attempt.setting(Keys.AUTH_QUERY),
                    attempt.user(),
                    answer -> caller.ifPending(() -> onAnswer(answer, then)));
        }
    }

    boolean askedTheDatabase() {
        return query != null;
    }

    /** The client's password did not fit, perhaps because the answer is out of date. */
    void forget() {
        if (query != null) {
            query.forget();
        }
    }

    private void onAnswer(AuthQuery.Answer answer, Consumer<List<Secret>> then) {
        PgError failure = answer.failure();
        Secret secret = answer.secret();
        if (failure == null) {
            then.accept(secret == null ? List.of() : List.of(secret));
        } else if (attempt.setting(Keys.AUTH_DBNAME).isEmpty()
                && failure.sqlState().equals(SqlState.UNKNOWN_DATABASE)) {
            // Which databases exist is no business of a client that has proved nothing.
            caller.name.warn("cannot run auth_query: " + failure.message());
            then.accept(List.of());
        } else {
            onFailure(failure);
        }
    }

    /** A stranger learns no more than that the server cannot be reached, or that the fault is the operator's. */
    private void onFailure(PgError failure) {
        boolean unreachable = failure.sqlState().equals(SqlState.TOO_MANY_CONNECTIONS)
                || failure.sqlState().equals(SqlState.QUERY_CANCELED)
                || failure.sqlState().equals(SqlState.CONNECTION_FAILURE);
        caller.refuse(
                unreachable
                        ? PgError.fatal(SqlState.CONNECTION_FAILURE, "no server is available to run auth_query")
                        : PgError.fatal(SqlState.PROTOCOL_VIOLATION, "bouncer config error"),
                "error response from auth_query: " + failure.message());
    }

    private boolean isListedForConsole() {
        return attempt.request().database().equals(Console.DATABASE)
                && (config.get(Keys.ADMIN_USERS).contains(attempt.user())
                        || config.get(Keys.STATS_USERS).contains(attempt.user()));
    }
}
