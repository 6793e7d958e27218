package pgring.e2e.tls;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.query;

import java.io.DataInputStream;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import pgring.e2e.rig.Database;
import pgring.e2e.rig.FakeServer;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.Certificates;
import pgring.testkit.Postgres;
import pgring.testkit.wire.Body;
import pgring.testkit.wire.Secrets;
import pgring.testkit.wire.ServerError;
import pgring.testkit.wire.WireClient;

/** TLS between the pooler and PostgreSQL. */
class ServerTlsTest {
    private static final String ENCRYPTED = "select ssl from pg_stat_ssl where pid = pg_backend_pid()";
    private static final Profile IMPATIENT =
            Profile.SPREAD.with("server_down_timeout", "0.3").with("server_login_retry", "0.1");
    private static final Profile VERIFY_FULL = IMPATIENT
            .with("server_tls_sslmode", "verify-full")
            .with("server_tls_ca_file", Shared.AUTHORITY.ca())
            .and(files -> files.file("hosts", "127.0.0.1 localhost\n::1 impostor.test\n")
                    .jvmOptions("-Djdk.net.hosts.file={dir}/hosts"));

    @OnEachEngine
    void eachModeInFrontOfAServerWithTls(Rig rig) {
        Site site = rig.ownSite(IMPATIENT.with("server_tls_ca_file", Shared.AUTHORITY.ca()), "pool_size=1");
        WireClient client = site.connect();
        for (String mode : List.of("prefer", "disable", "require", "allow", "verify-ca", "verify-full")) {
            site.pgring().reload(files -> files.set("server_tls_sslmode", mode));
            assertThat(client.value(ENCRYPTED)).as(mode).isEqualTo(mode.equals("disable") ? "f" : "t");
        }
        site.pgring()
                .reload(files -> files.set("server_tls_sslmode", "verify-ca")
                        .set("server_tls_ca_file", new Certificates().ca()));
        assertUnusable(site, "certificate");
    }

    @OnEachEngine
    void onlyPreferSettlesForAServerWithoutTls(Rig rig) {
        Site site = rig.ownSite(Postgres.builder().start(), IMPATIENT.with("server_tls_sslmode", "prefer"), "");
        assertThat(site.connect().value(ENCRYPTED)).isEqualTo("f");
        site.pgring().reload(files -> files.set("server_tls_sslmode", "require"));
        assertUnusable(site, "TLS|SSL");
    }

    @OnEachEngine
    void eachHostIsCheckedAgainstItsOwnName(Rig rig) {
        Site site = rig.site(VERIFY_FULL, "host=impostor.test,localhost");
        assertThat(Stream.generate(site::holder).limit(3).map(client -> client.value("select inet_server_addr()")))
                .containsOnly("127.0.0.1");
        assertUnusable(rig.site(VERIFY_FULL, "host=impostor.test"), "impostor.test");
    }

    @OnEachEngine
    void scramAndCancelWorkOverVerifiedTls(Rig rig) {
        Site site = rig.site(VERIFY_FULL, "user=" + Shared.role("scram", _ -> Secrets.scram("pw")) + " password=pw");
        site.database().closeGate();
        WireClient client = site.connect().send(query(Database.GATED));
        site.database().awaitAtGate(1);
        client.cancel();
        assertThat(client.ready().sqlState()).isEqualTo("57014");
        assertThat(client.value(ENCRYPTED)).isEqualTo("t");
    }

    @OnEachEngine
    void channelBindingIsUsedTowardsAServerThatOffersIt(Rig rig) {
        var mechanism = new CompletableFuture<String>();
        var server = rig.own(new FakeServer((plain, _) -> {
            plain.getOutputStream().write('S');
            Socket socket = Shared.AUTHORITY
                    .context(Shared.POOLER_IDENTITY)
                    .getSocketFactory()
                    .createSocket(plain, null, true);
            var in = new DataInputStream(socket.getInputStream());
            in.skipNBytes(in.readInt() - 4);
            socket.getOutputStream()
                    .write(new Body()
                            .int32(10)
                            .text("SCRAM-SHA-256-PLUS")
                            .text("SCRAM-SHA-256")
                            .int8(0)
                            .frame('R'));
            in.skipNBytes(1);
            mechanism.complete(new String(in.readNBytes(in.readInt() - 4), UTF_8));
            socket.getOutputStream().write(FakeServer.fatal("28P01"));
        }));
        assertThat(rig.site(VERIFY_FULL, server.target()).login().refusal().sqlState())
                .isEqualTo("28P01");
        assertThat(mechanism.getNow("")).startsWith("SCRAM-SHA-256-PLUS").contains("p=tls-server-end-point");
    }

    @OnEachEngine
    void plaintextBehindTheServersAnswerIsRefused(Rig rig) {
        var server = rig.own(new FakeServer(
                (socket, _) -> socket.getOutputStream().write(concat(new byte[] {'S'}, FakeServer.greeting()))));
        assertUnusable(rig.site(VERIFY_FULL, server.target()), "TLS|SSL");
    }

    @OnEachEngine
    void clientCertificateLogsInToTheServer(Rig rig) {
        String role = Shared.role("cert", _ -> "unused");
        Certificates.Identity identity = Shared.AUTHORITY.issue(role);
        Site site = rig.ownSite(
                VERIFY_FULL
                        .with("server_tls_cert_file", identity.certificate())
                        .with("server_tls_key_file", identity.key()),
                "user=" + role);
        assertThat(site.connect().value("select client_dn from pg_stat_ssl where pid = pg_backend_pid()"))
                .isEqualTo("/CN=" + role);
    }

    private static void assertUnusable(Site site, String causePattern) {
        assertThatThrownBy(
                        () -> site.connect().send(query("select 1")).until('E').orThrow())
                .isInstanceOf(ServerError.class);
        eventually(
                () -> assertThat(site.pgring().log()).containsPattern("(?i)(WARNING|ERROR).*(" + causePattern + ")"));
    }
}
