package pgring.e2e.tls;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgring.e2e.rig.Checks.assertFatal;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.sslRequest;

import java.io.UncheckedIOException;
import java.security.cert.Certificate;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.Certificates;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.ServerError;
import pgring.testkit.wire.WireClient;

/** TLS between clients and the pooler. */
class ClientTlsTest {
    private static final Profile REQUIRE =
            Profile.SPREAD.withClientTls("require").with("auth_type", "scram-sha-256");
    private static final SSLContext TRUSTING = Shared.AUTHORITY.context();

    @OnEachEngine
    void requireRefusesPlainTcpButNotTheUnixSocket(Rig rig) {
        Site site = rig.site(REQUIRE, "");
        assertThat(site.login().refusal().text()).contains("SSL required");
        assertThat(rig.connect(site.login().tls(TRUSTING)).value("select 1")).isEqualTo("1");
        assertThat(rig.connect(site.login().unix(site.pgring().directory())).value("select 1"))
                .isEqualTo("1");
    }

    @OnEachEngine
    void libpqVerifiesTheNameAndBindsTheChannel(Rig rig) {
        Map<String, String> strict = Map.of(
                "PGSSLMODE",
                "verify-full",
                "PGSSLROOTCERT",
                Shared.AUTHORITY.ca().toString(),
                "PGCHANNELBINDING",
                "require");
        Site site = rig.site(REQUIRE, "");
        for (String version : List.of("TLSv1.2", "TLSv1.3")) {
            String connection = "ssl_min_protocol_version=" + version + " ssl_max_protocol_version=" + version;
            assertThat(site.tool(strict, "psql", "-XAtc", "select 1", connection)
                            .awaitSuccess())
                    .isEqualTo("1\n");
        }
    }

    @OnEachEngine
    void directTlsWithChannelBinding(Rig rig) {
        WireClient client =
                rig.connect(rig.site(REQUIRE, "").login().directTls(TRUSTING).channelBinding());
        assertThat(client.authenticationMethod()).isEqualTo("SCRAM-SHA-256-PLUS");
        assertThat(client.value("select 1")).isEqualTo("1");
    }

    @OnEachEngine
    void plaintextBehindTheSslRequestIsRefused(Rig rig) {
        Login login = rig.site(REQUIRE, "").login();
        WireClient client = rig.open(login).send(sslRequest(), login.startupMessage());
        assertFatal(client, "08P01");
    }

    @OnEachEngine
    void stalledAndBrokenHandshakesHarmNobody(Rig rig) {
        Login login = rig.site(REQUIRE, "").login();
        for (int i = 0; i < 20; i++) {
            WireClient stalled = rig.open(login).send(sslRequest());
            assertThat(stalled.readByte()).isEqualTo('S');
            stalled.send(i % 2 == 0 ? new byte[] {22, 3, 1, 2, 0, 1} : "not a handshake".getBytes(UTF_8));
        }
        assertThat(rig.connect(login.tls(TRUSTING)).value("select 1")).isEqualTo("1");
    }

    @OnEachEngine
    void slowReadersGetEveryByte(Rig rig) {
        Site site = rig.site(REQUIRE, "pool_size=2");
        List<WireClient> clients = Stream.generate(
                        () -> rig.connect(site.login().tls(TRUSTING)))
                .limit(2)
                .toList();
        // 80 MB each, which is far more than the sockets on the way can hold.
        clients.forEach(
                client -> client.send(query("select repeat(i::text, 800) from generate_series(10000, 29999) i")));
        eventuallyEquals(2, () -> site.database().backends("wait_event = 'ClientWrite'"));
        for (WireClient client : clients) {
            client.until('T');
            for (int i = 10_000; i < 30_000; i++) {
                assertThat(client.read().values())
                        .containsExactly(Integer.toString(i).repeat(800));
            }
            assertThat(client.ready().types()).isEqualTo("CZ");
        }
    }

    @OnEachEngine
    void verifyingModesDemandATrustedCertificate(Rig rig) {
        Site site = rig.ownSite(Profile.SPREAD.withClientTls("verify-full").with("auth_type", "cert"), "");
        Login login = site.login();
        assertThat(rig.connect(login.tls(Shared.AUTHORITY.context(Shared.AUTHORITY.issueRsa("postgres"))))
                        .value("select 1"))
                .isEqualTo("1");
        assertThat(login.tls(Shared.AUTHORITY.context(Shared.AUTHORITY.issue("other")))
                        .refusal()
                        .sqlState())
                .isEqualTo("28000");
        for (SSLContext context : List.of(TRUSTING, Shared.AUTHORITY.context(new Certificates().issue("postgres")))) {
            assertThatThrownBy(login.tls(context)::connect)
                    .isInstanceOfAny(UncheckedIOException.class, ServerError.class);
        }
    }

    @OnEachEngine
    void reloadKeepsTheSameUsesANewAndRejectsABrokenCertificate(Rig rig) {
        Site site = rig.ownSite(
                REQUIRE.with("server_tls_sslmode", "require")
                        .with("client_tls_cert_file", "{dir}/crt")
                        .with("client_tls_key_file", "{dir}/key")
                        .and(files -> install(files, Shared.POOLER_IDENTITY)),
                "pool_size=1");
        Login login = site.login().tls(TRUSTING);
        WireClient open = rig.connect(login);
        String backend = open.value("select pg_backend_pid()");

        site.pgring().admin("RELOAD");
        assertThat(shown(login)).isEqualTo(Shared.POOLER_IDENTITY.parsed());

        Certificates.Identity renewed = Shared.AUTHORITY.issueRsa("localhost", "IP:127.0.0.1");
        site.pgring().reload(files -> install(files, renewed));
        assertThat(shown(login)).isEqualTo(renewed.parsed());

        for (String broken : List.of("not a certificate", Io.read(Shared.POOLER_IDENTITY.certificate()))) {
            assertThatThrownBy(() -> site.pgring().reload(files -> files.file("crt", broken)))
                    .isInstanceOf(ServerError.class);
            assertThat(shown(login)).isEqualTo(renewed.parsed());
        }
        site.pgring().awaitLog(site.pgring().directory().resolve("crt").toString());
        assertThat(open.value("select pg_backend_pid()")).isEqualTo(backend);
    }

    private static void install(Pgring.Builder files, Certificates.Identity identity) {
        files.file("crt", Io.read(identity.certificate())).file("key", Io.read(identity.key()));
    }

    private static Certificate shown(Login login) {
        try (WireClient client = login.channelBinding().connect()) {
            return Io.get(() -> client.tlsSession().orElseThrow().getPeerCertificates()[0]);
        }
    }
}
