package pgring.tls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgring.tls.TestCertificate.ALICE;
import static pgring.tls.TestCertificate.ROOT;
import static pgring.tls.TestCertificate.RSA;
import static pgring.tls.TestCertificate.SERVER;

import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import pgring.config.Config;
import pgring.config.ConfigException;

class TlsContextsTest {
    private Setup setup;

    @BeforeEach
    void setUp(@TempDir Path directory) {
        setup = new Setup(directory);
    }

    @Test
    void byDefaultNoLibraryIsLoadedUntilAServerAgreesToTls() {
        TlsContexts defaults = TlsContexts.load(Config.parse("[pgbouncer]\n", ""), null);
        assertThat(defaults.forClients()).isNull();
        assertThat(defaults.files()).isEmpty();
        Link link = new Link(defaults.forServers(), setup.load(Provider.JDK).forClients(), "db.test");
        assertThat(defaults.provider()).isEqualTo("none");
        link.settle().assertWorks();
        assertThat(defaults.provider()).isEqualTo(Provider.NATIVE_NAME);
    }

    @ParameterizedTest
    @EnumSource
    void readsKeysInEveryFormThatOpensslWrites(Provider provider) {
        assertThat(RSA.traditionalKey()).contains("BEGIN RSA PRIVATE KEY");
        assertThat(SERVER.traditionalKey()).contains("BEGIN EC PRIVATE KEY");
        String parameters = "-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n";
        for (TestCertificate certificate : List.of(RSA, SERVER)) {
            for (String key : List.of(certificate.pkcs8(), certificate.traditionalKey())) {
                String both =
                        ("Certificate:\n  Data: ...\n" + certificate.pem() + parameters + key).replace("\n", "\r\n");
                setup.file("client_tls_cert_file", both).file("client_tls_key_file", both);
                setup.connect(provider).assertWorks();
            }
        }
    }

    @Test
    void aBadFileIsNamedWithItsFault() {
        assertFileRefused("client_tls_key_file", ALICE.pkcs8(), "does not belong");
        assertFileRefused("client_tls_key_file", RSA.traditionalKey(), "does not belong");
        assertFileRefused("client_tls_key_file", SERVER.pem(), "no PEM private key");
        assertFileRefused("client_tls_key_file", SERVER.pkcs8().replace("PRIVATE", "ENCRYPTED PRIVATE"), "encrypted");
        assertFileRefused("client_tls_key_file", SERVER.pkcs8().replace("\nM", "\n?"), "not valid base64");
        assertFileRefused("client_tls_cert_file", "", "no PEM certificate");
        assertFileRefused("client_tls_cert_file", SERVER.pem().substring(0, 200), "cut short");
        assertFileRefused("client_tls_cert_file", PemFile.encode("CERTIFICATE", new byte[9]), "is malformed");
        assertFileRefused("server_tls_ca_file", "x".repeat(PemFile.MAX_BYTES + 1), "larger than");
    }

    private void assertFileRefused(String key, String text, String fault) {
        setup.identity("client", SERVER).file(key, text);
        for (Provider provider : Provider.values()) {
            assertThatThrownBy(() -> setup.load(provider))
                    .isInstanceOf(ConfigException.class)
                    .hasMessageStartingWith(key + " " + setup.path(key))
                    .hasMessageContaining(fault);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            client_tls_key_file  | ''                  | must both be set
            server_tls_key_file  | key.pem             | must both be set
            client_tls_ca_file   | missing.pem         | missing.pem: no such file
            client_tls_sslmode   | verify-ca           | requires client_tls_ca_file
            client_tls_protocols | sslv3               | use tlsv1.0
            server_tls_protocols | tlsv1.1,tlsv1.3     | skip none
            server_tls_protocols | !all                | at least one
            server_tls_ciphers   | NONSENSE            | NONSENSE
            client_tls_ciphers   | HIGH:!HIGH          | selects no cipher
            client_tls13_ciphers | unknown             | failed to set the TLSv1.3 cipher suites
            client_tls_ecdhcurve | secp192r1           | prime256v1
            """)
    void aBadSettingIsNamedWithItsFault(String key, String value, String fault) {
        for (Provider provider : Provider.values()) {
            assertThatThrownBy(() -> setup.set(key, value).load(provider))
                    .isInstanceOf(ConfigException.class)
                    .hasMessageContainingAll(key, fault);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ECDHE-ECDSA-AES256-GCM-SHA384                  | ECDHE-ECDSA-AES256-GCM-SHA384
            EECDH+CHACHA20:HIGH:MEDIUM:+3DES:!aNULL        | ECDHE-ECDSA-CHACHA20-POLY1305
            ECDHE+AESGCM:!AES256                           | ECDHE-ECDSA-AES128-GCM-SHA256
            CHACHA20:AESGCM:-AES128:+CHACHA20              | ECDHE-ECDSA-AES256-GCM-SHA384
            ECDHE+AESGCM:@STRENGTH                         | ECDHE-ECDSA-AES256-GCM-SHA384
            """)
    void bothLibrariesReadACipherListAlike(String list, String chosen) {
        setup.set("client_tls_protocols", "secure, !tlsv1.3").set("client_tls_ciphers", list);
        for (Provider provider : Provider.values()) {
            assertThat(setup.connect(provider).server.stream.description()).startsWith("TLSv1.2/" + chosen);
        }
    }

    @Test
    void restrictingTls13CiphersMovesThatSideToTheJdk() {
        TlsContexts contexts = setup.set("client_tls13_ciphers", "TLS_CHACHA20_POLY1305_SHA256")
                .load(Provider.BORINGSSL);
        Link link = new Link(contexts.forServers(), contexts.forClients(), "db.test").settle();
        assertThat(link.server.stream.description()).isEqualTo("TLSv1.3/TLS_CHACHA20_POLY1305_SHA256");
        assertThat(contexts.provider()).startsWith("JDK").endsWith(Provider.NATIVE_NAME);
    }

    @ParameterizedTest
    @EnumSource
    void theCurveIsTheOneConfigured(Provider provider) {
        TlsContext forClients =
                setup.set("client_tls_ecdhcurve", "secp384r1").load(provider).forClients();
        Link link = new Link(setup.load(Provider.BORINGSSL).forServers(), forClients, "db.test");
        assertThat(link.settle().assertWorks().client.stream.description())
                .matches(Provider.NATIVE_NAME.equals("JDK") ? "TLSv1.3/\\w+" : "TLSv1.3/\\w+/ECDH=secp384r1");
    }

    @ParameterizedTest
    @EnumSource
    void sidesWithNoVersionInCommonFail(Provider provider) {
        setup.set("client_tls_protocols", "tlsv1.3").set("server_tls_protocols", "tlsv1.2");
        Link link = setup.connect(provider);
        assertThat(link.server.failure()).contains("protocol");
        assertThat(link.client.failure()).contains("protocol");
    }

    @Test
    void aReloadRebuildsOnlyWhatChanged() {
        TlsContexts first = setup.verify("server", "verify-ca", ROOT).load(Provider.BORINGSSL);
        assertThat(TlsContexts.load(setup.identity("client", SERVER).config(), first))
                .isSameAs(first);

        TlsContexts renewed = TlsContexts.load(setup.identity("client", ALICE).config(), first);
        assertThat(renewed.forServers()).isSameAs(first.forServers());
        Link link = new Link(renewed.forServers(), renewed.forClients(), "db.test").settle();
        assertThat(link.client.stream.peerCommonName()).isEqualTo("alice");

        TlsContexts newRoots = TlsContexts.load(
                setup.file("server_tls_ca_file", ROOT.pem() + RSA.pem()).config(), renewed);
        assertThat(newRoots.forServers()).isNotSameAs(first.forServers());
        assertThat(newRoots.serverSettingsDifferFrom(first)).isFalse();

        TlsContexts off =
                TlsContexts.load(setup.set("server_tls_sslmode", "disable").config(), newRoots);
        assertThat(off.forServers()).isNull();
        assertThat(off.serverSettingsDifferFrom(first)).isTrue();
    }

    @Test
    void aBrokenFileKeepsItsOldContentsAndHoldsBackNoOther() {
        TlsContexts first = setup.verify("client", "require", ROOT).load(Provider.BORINGSSL);
        List<ConfigException> broken = new ArrayList<>();

        setup.identity("client", ALICE).file("client_tls_ca_file", "half written");
        TlsContexts renewed = TlsContexts.load(setup.config(), first, broken::add);
        assertThat(renewed.certificates()).map(CertificateInfo::subject).containsExactly("CN=alice, O=shop", "CN=root");

        setup.file("client_tls_cert_file", SERVER.pem()).file("client_tls_ca_file", RSA.pem());
        assertThat(TlsContexts.load(setup.config(), renewed, broken::add).certificates())
                .map(CertificateInfo::subject)
                .containsExactly("CN=alice, O=shop", "CN=rsa");
        assertThat(broken).hasSize(2);
    }

    @Test
    void connectionsOutliveTheirContext() {
        TlsContexts contexts = setup.load(Provider.BORINGSSL);
        Link link = new Link(contexts.forServers(), contexts.forClients(), "db.test").settle();
        WeakReference<TlsContext> old = new WeakReference<>(contexts.forClients());
        contexts = TlsContexts.load(setup.identity("client", ALICE).config(), contexts);
        Awaitility.await().pollDelay(Duration.ZERO).until(() -> {
            System.gc();
            return old.refersTo(null);
        });
        assertThat(contexts.forClients()).isNotNull();
        link.assertWorks();
    }

    @Test
    void listsItsFilesAndTheirDates() {
        TlsContexts contexts = setup.verify("server", "verify-ca", ROOT).load(Provider.BORINGSSL);
        assertThat(contexts.files())
                .containsExactly(
                        setup.path("client_tls_cert_file"),
                        setup.path("client_tls_key_file"),
                        setup.path("server_tls_ca_file"));
        assertThat(contexts.certificates())
                .allMatch(certificate -> certificate.notAfter().equals(TestCertificate.TOMORROW))
                .map(certificate -> certificate.setting() + " " + certificate.subject())
                .containsExactly("client_tls_cert_file CN=server", "server_tls_ca_file CN=root");
    }
}
