package pgring.server;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import pgring.auth.Secret;
import pgring.config.DatabaseConfig;
import pgring.external.Verdict;
import pgring.pool.Pool;
import pgring.wire.PgError;

/** Checks a client's password by logging in to PostgreSQL with it, on a connection that is closed at once. */
public final class PasswordTrial implements Dedicated.Outcome {
    private final CompletableFuture<Verdict> verdict = new CompletableFuture<>();

    private PasswordTrial() {}

    /** Any thread may call it, and may cancel the result. The login counts against the database's and user's caps. */
    public static Future<Verdict> start(Servers servers, DatabaseConfig database, String user, Secret password) {
        PasswordTrial trial = new PasswordTrial();
        servers.context.complete(() -> {
            Pool pool = servers.context.commons.catalog.retainProvisionally(database, user);
            Dedicated login = new Dedicated(servers, pool, null, Map.of(), trial)
                    .using(new GivenCredentials(password, true))
                    .apply(true);
            var _ = trial.verdict.whenComplete((_, _) -> servers.context.complete(() -> {
                login.giveUp();
                pool.release();
            }));
        });
        return trial.verdict;
    }

    @Override
    public void onServer(ServerConnection server) {
        verdict.complete(new Verdict.Proven(server.pool().key().user()));
        server.retire("the password has been checked");
    }

    @Override
    public void onNoServer(PgError error) {
        verdict.complete(error.isFatal() ? new Verdict.Refused(error.message()) : new Verdict.Unknown(error.message()));
    }
}
