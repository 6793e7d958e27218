package pgring.server;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import pgring.auth.Secret;
import pgring.config.DatabaseConfig;
import pgring.config.Keys;
import pgring.context.Alarms.Alarm;
import pgring.context.ShardContext;
import pgring.external.Verdict;
import pgring.pool.Pool;
import pgring.pool.StandIn;
import pgring.wire.PgError;

/** Checks a client's password by logging in to PostgreSQL with it, on a connection that is closed at once. */
public final class PasswordTrial implements Dedicated.Outcome {
    private static final long RETRY_NS = 500_000_000;

    private final CompletableFuture<Verdict> verdict = new CompletableFuture<>();
    private final Alarm retry = new Alarm(this::logIn);
    private final Servers servers;
    private final Secret password;
    private @Nullable Pool pool;
    private @Nullable Dedicated login;
    private long beganNs;

    private PasswordTrial(Servers servers, Secret password) {
        this.servers = servers;
        this.password = password;
    }

    /** Any thread may call it, and may cancel the result. The login counts against the pool's caps. */
    public static Future<Verdict> start(Servers servers, DatabaseConfig database, String user, Secret password) {
        PasswordTrial trial = new PasswordTrial(servers, password);
        servers.context.complete(() -> {
            Pool pool = servers.context.commons.catalog.retainProvisionally(database, user);
            trial.pool = pool;
            trial.beganNs = servers.context.nowNs();
            trial.logIn();
            var _ = trial.verdict.whenComplete((_, _) -> servers.context.complete(() -> {
                trial.retry.cancel();
                requireNonNull(trial.login).giveUp();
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
        ShardContext context = servers.context;
        if (error.isFatal()) {
            verdict.complete(new Verdict.Refused(error.message()));
        } else if (context.hasPassed(beganNs, context.config().get(Keys.SERVER_DOWN_TIMEOUT))) {
            verdict.complete(new Verdict.Unknown(error.message()));
        } else {
            context.alarms.set(retry, context.nowNs() + RETRY_NS);
        }
    }

    private void logIn() {
        Pool own = requireNonNull(pool);
        login = new Dedicated(servers, own, StandIn.orPrimary(own).replica(), Map.of(), this)
                .using(new GivenCredentials(password, true))
                .apply(true);
    }
}
