package pgring.e2e.limits;

import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import pgring.e2e.rig.Footprint;
import pgring.testkit.Certificates;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** Clients that come by TCP, TLS and Unix socket, leave state of every kind under names never seen before, and go in every way. */
final class Churn {
    /** Generous, so that a soak survives being suspended. */
    private static final Duration PATIENCE = Duration.ofMinutes(30);

    private static final List<String> STATE = List.of(
            "select 1",
            "listen %s",
            "create temp table %s(a int)",
            "select repeat('x', 300000)",
            "select pg_advisory_lock(hashtext('%s'))");

    private final Pgring pgring;
    private final List<Login> logins;
    private long visits;

    /** The pooler must have been set up by {@link #configure}. */
    Churn(Pgring pgring, Certificates authority) {
        this.pgring = pgring;
        Login plain = pgring.login("app").timeout(PATIENCE);
        logins = List.of(plain, plain.tls(authority.context()), plain.unix(pgring.directory()));
    }

    static Pgring.Builder configure(Pgring.Builder files, Certificates.Identity identity) {
        return files.shards(2)
                .set("shard_placement", "spread")
                .set("auth_type", "scram-sha-256")
                .set("client_login_timeout", 0)
                .set("client_tls_sslmode", "allow")
                .set("client_tls_cert_file", identity.certificate())
                .set("client_tls_key_file", identity.key())
                .set("default_pool_size", 4)
                .set("server_lifetime", 1)
                .set("log_connections", 0)
                .set("log_disconnections", 0);
    }

    long visits() {
        return visits;
    }

    /** The lengths of the cycles have no common factor, so that every combination comes up. */
    void visit() {
        long number = visits++;
        String unique = "u" + pgring.port() + "_" + number;
        WireClient client = logins.get((int) (number % 3))
                .parameter("application_name", unique)
                .connect();
        client.value("set app.tenant = " + unique);
        client.value(STATE.get((int) (number % 5)).formatted(unique));
        String seen = client.batch(parse(unique, "select current_setting('app.tenant') as " + unique), run(unique))
                .value();
        if (!unique.equals(seen)) {
            throw new IllegalStateException(unique + " saw the setting of " + seen);
        }
        switch ((int) (number % 4)) {
            case 0 -> client.close();
            case 1 -> client.send(query("begin; select pg_sleep(0.01)")).reset();
            case 2 -> client.send(Arrays.copyOf(query("select 1"), 7)).drop();
            default -> {
                client.send(query("select pg_sleep(0.01)")).cancel();
                client.close();
            }
        }
        if (number % 101 == 0) {
            pgring.admin("RELOAD");
        }
    }

    /** Waits for the last server to close, so that samples compare like with like. */
    void awaitRest() {
        Io.await(
                PATIENCE.dividedBy(6),
                () -> pgring.admin("SHOW SERVERS").isEmpty(),
                () -> "the servers to close:\n" + pgring.log());
    }

    Footprint.Sample sampleAtRest() {
        awaitRest();
        return Footprint.sample(pgring);
    }
}
