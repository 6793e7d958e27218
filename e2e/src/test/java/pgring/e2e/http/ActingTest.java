package pgring.e2e.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import pgring.testkit.Certificates;
import pgring.testkit.Pgring;
import pgring.testkit.Postgres;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.WireClient;

/** The POSTs, their guards and the probes. */
class ActingTest {
    private static final String TOKEN = "0123456789abcdef0123456789abcdef";
    private static final Certificates AUTHORITY = new Certificates();
    private static final Postgres POSTGRES = Postgres.builder().tls(AUTHORITY).start();

    private final Pgring.Builder builder = Pgring.builder()
            .database("app", POSTGRES.target("postgres"))
            .set("admin_listen", "127.0.0.1:0")
            .set("auto_reload", 0);

    @AfterAll
    static void stop() {
        POSTGRES.close();
    }

    @Test
    void aPauseHoldsOneUserAndIsUndoneIfItTimesOut() {
        POSTGRES.sql("create role other login");
        try (Pgring pgring = builder.user("other", "secret").start();
                WireClient client = pgring.login("app").connect();
                WireClient other = pgring.login("app").user("other").connect()) {
            Api api = new Api(pgring);
            client.query("begin; select 1").orThrow();
            assertThat(api.post("/pause?db=app&timeout=1").error())
                    .startsWith("504")
                    .contains("held by client", "undone");
            client.query("commit").orThrow();
            assertThat(client.value("select 1")).isEqualTo("1");

            api.post("/pause?db=app&user=postgres").json();
            client.send(Frontend.query("select 2"));
            await().until(() ->
                    "paused".equals(api.items("/pools?user=postgres").getFirst().get("cause")));
            assertThat(other.value("select 3")).isEqualTo("3");
            api.post("/resume?db=app&user=postgres").json();
            assertThat(client.ready().value()).isEqualTo("2");

            api.post("/pause").json();
            assertThat(pgring.admin("SHOW STATE").toString()).contains("paused", "yes");
            pgring.admin("RESUME");
            assertThat(api.post("/resume").error()).isEqualTo("409 pooler is not paused/suspended");
            assertThat(api.post("/pause?db=nope").error()).isEqualTo("404 no such database: nope");
        }
    }

    @Test
    void aReloadChangesTheGuardsOrSaysWhyNot() {
        String[] bearer = {"Authorization", "Bearer " + TOKEN};
        try (Pgring pgring = builder.start()) {
            Api api = new Api(pgring);
            assertThat(api.post("/drain", "Accept", "*/*").error()).startsWith("401");
            assertThat(api.get("/stats", "Accept", "*/*").json()).containsEntry("authorized", false);
            assertThat(api.post("/drain", "Origin", "http://localhost:1").error())
                    .startsWith("403");
            assertThat(api.get("/stats", "Sec-Fetch-Site", "same-site").error()).startsWith("403");

            pgring.rewrite(files -> files.set("admin_token", TOKEN).set("pool_mode", "sometimes"));
            assertThat(api.post("/reload").error()).containsPattern("^422 .*pgring.ini:\\d+.*pool_mode");
            assertThat(api.get("/stats").json()).containsEntry("state", "active");

            pgring.rewrite(files -> files.set("pool_mode", "session").set("admin_read_only", 1));
            api.post("/reload").json();
            assertThat(api.get("/metrics").error()).startsWith("401");
            assertThat(api.get("/healthz").status()).isEqualTo(200);
            assertThat(api.get("/stats", bearer).json()).containsEntry("read_only", true);
            assertThat(api.post("/drain", bearer).error()).isEqualTo("403 admin_read_only is on");
            assertThat(api.get("/debug/profile", bearer).error()).isEqualTo("403 admin_read_only is on");
            assertThat(pgring.log() + pgring.admin("SHOW CONFIG")).doesNotContain(TOKEN, api.token);
        }
    }

    @Test
    void refusalsTimeoutsAndReloadsAreCounted() {
        try (Pgring pgring = builder.set("max_client_conn", 1).start();
                WireClient only = pgring.login("app").connect()) {
            Api api = new Api(pgring);
            pgring.login("app").refusal();
            pgring.login("app").user("stranger").refusal();
            pgring.login("nope").refusal();
            pgring.admin("DISABLE app");
            pgring.login("app").refusal();
            only.query("begin; select 1").orThrow();
            pgring.reload(files -> files.set("idle_transaction_timeout", "0.1").set("listen_backlog", 77));
            pgring.rewrite(files -> files.set("pool_mode", "sometimes"));
            assertThat(api.post("/reload").status()).isEqualTo(422);

            await().untilAsserted(() -> assertThat(api.get("/metrics").body().lines())
                    .contains(
                            "pgring_logins_refused_total{reason=\"max_client_conn\"} 1.0",
                            "pgring_logins_refused_total{reason=\"authentication\"} 1.0",
                            "pgring_logins_refused_total{reason=\"no_such_database\"} 1.0",
                            "pgring_logins_refused_total{reason=\"disabled\"} 1.0",
                            "pgring_timeouts_total{setting=\"idle_transaction_timeout\"} 1.0",
                            "pgring_reload_failures_total 1.0",
                            "pgring_reload_failing 1.0",
                            "pgring_settings_awaiting_restart 1.0"));
        }
    }

    @Test
    void handshakesAreCountedAndCertificatesDated() {
        Certificates.Identity identity = AUTHORITY.localhost();
        try (Pgring pgring = builder.set("client_tls_sslmode", "allow")
                .set("client_tls_cert_file", identity.certificate())
                .set("client_tls_key_file", identity.key())
                .start()) {
            Api api = new Api(pgring);
            pgring.login("app").tls(AUTHORITY.context()).connect().close();
            Certificates stranger = new Certificates();
            assertThatThrownBy(pgring.login("app").tls(stranger.context())::connect);
            pgring.reload(files -> files.database("other", POSTGRES.target("postgres"))
                    .set("server_tls_sslmode", "verify-ca")
                    .set("server_tls_ca_file", stranger.ca())
                    .set("server_down_timeout", "0.1"));
            pgring.login("other").refusal();

            double expiry = identity.parsed().getNotAfter().toInstant().getEpochSecond();
            await().untilAsserted(() -> assertThat(api.get("/metrics").body())
                    .contains(
                            "pgring_tls_handshakes_total{result=\"ok\",side=\"client\"} 1.0",
                            "pgring_tls_handshakes_total{result=\"failed\",side=\"client\"} 1.0",
                            "{setting=\"client_tls_cert_file\",subject=\"CN=localhost\"} " + expiry)
                    .containsPattern("result=\"ok\",side=\"server\"} [1-9]")
                    .containsPattern("result=\"failed\",side=\"server\"} [1-9]"));
        }
    }

    @Test
    void anAddressBeyondLoopbackNeedsAToken() {
        try (Pgring pgring = builder.set("admin_listen", "0.0.0.0:0").launch()) {
            assertThat(pgring.awaitExit().status()).isEqualTo(1);
            assertThat(pgring.log()).contains("FATAL", "admin_token").doesNotContain("listening");
        }
    }

    @Test
    void readinessFollowsPostgresAndEndsWithADrain() {
        try (Pgring pgring = builder.set("server_login_retry", "0.1")
                .set("shutdown_grace", 0)
                .start()) {
            Api api = new Api(pgring);
            try (WireClient client = pgring.login("app").connect()) {
                assertThat(client.value("select 1")).isEqualTo("1");
                assertThat(api.get("/readyz").status()).isEqualTo(200);

                POSTGRES.stop();
                try {
                    await().until(() -> api.get("/readyz").status() == 503);
                    assertThat(api.get("/healthz").status()).isEqualTo(200);
                } finally {
                    POSTGRES.start();
                }
                await().until(() -> api.get("/readyz").status() == 200);

                assertThat(api.post("/drain").status()).isEqualTo(202);
                assertThat(api.get("/readyz").error()).isEqualTo("503 draining");
                assertThat(client.value("select 2")).isEqualTo("2");
            }
            assertThat(pgring.awaitExit().status()).isZero();
        }
    }
}
