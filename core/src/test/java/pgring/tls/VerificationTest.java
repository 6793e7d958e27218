package pgring.tls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgring.tls.TestCertificate.ALICE;
import static pgring.tls.TestCertificate.OTHER_ROOT;
import static pgring.tls.TestCertificate.ROOT;
import static pgring.tls.TestCertificate.SERVER;
import static pgring.tls.TestCertificate.TOMORROW;
import static pgring.tls.TestCertificate.YESTERDAY;

import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.cert.CertificateException;
import java.util.Arrays;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class VerificationTest {
    private Setup setup;

    @BeforeEach
    void setUp(@TempDir Path directory) {
        setup = new Setup(directory);
    }

    @ParameterizedTest
    @EnumSource
    void requireChecksNothingAndNamesNobody(Provider provider) {
        setup.verify("server", "require", OTHER_ROOT).identity("server", ALICE);
        Link link = setup.connect(provider, "elsewhere.test").assertWorks();
        assertThat(link.client.stream.peerCommonName()).isNull();
        assertThat(link.server.stream.peerCommonName()).isNull();
    }

    @ParameterizedTest
    @EnumSource
    void verifyCaChecksTheIssuerButNotTheHost(Provider provider) {
        setup.verify("server", "verify-ca", ROOT)
                .connect(provider, "elsewhere.test")
                .assertWorks();
        Link link = setup.verify("server", "verify-ca", OTHER_ROOT).connect(provider);
        assertThat(link.client.failure()).contains("certificate verify failed", "CN=root", "server_tls_ca_file");
        assertThat(link.server.failure()).startsWith("TLS handshake failed");
    }

    @ParameterizedTest
    @EnumSource
    void verifyFullChecksEachHostAgainstItsOwnName(Provider provider) {
        TlsContexts contexts = setup.verify("server", "verify-full", ROOT).load(provider);
        Function<String, Link> connect = host -> new Link(contexts.forServers(), contexts.forClients(), host).settle();
        assertThat(connect.apply("db.test").assertWorks().client.stream.peerCommonName())
                .isEqualTo("server");
        assertThat(connect.apply("other_db.test").client.failure()).contains("not for host \"other_db.test\"");
        connect.apply("127.0.0.1").assertWorks();
    }

    @ParameterizedTest
    @EnumSource
    void withoutACaFileAServerIsCheckedAgainstTheSystemsRoots(Provider provider) {
        assertThat(setup.set("server_tls_sslmode", "verify-ca")
                        .connect(provider)
                        .client
                        .failure())
                .contains("certificate verify failed", "/etc/");
    }

    @ParameterizedTest
    @EnumSource
    void anIssuersNameIsNotEnough(Provider provider) {
        TestCertificate namesake = TestCertificate.authority("CN=root", null, TOMORROW);
        setup.verify("server", "verify-ca", ROOT).identity("client", namesake.issue("CN=db.test"));
        assertThat(setup.connect(provider).client.failure()).contains("certificate verify failed");

        TestCertificate signedByLeaf = ALICE.issue("CN=db.test");
        setup.identity("client", signedByLeaf).file("client_tls_cert_file", signedByLeaf.pem() + ALICE.pem());
        assertThat(setup.connect(provider).client.failure()).contains("certificate verify failed");
    }

    @ParameterizedTest
    @EnumSource
    void aLongChainIsSentAndFollowed(Provider provider) {
        TestCertificate intermediate = TestCertificate.authority("CN=intermediate", ROOT, TOMORROW);
        String[] hosts = new String[1_000];
        Arrays.setAll(hosts, i -> "a-rather-long-name-" + i + ".test");
        TestCertificate leaf = intermediate.issue("CN=leaf", hosts);
        setup.verify("server", "verify-full", ROOT).identity("client", leaf);
        assertThat(setup.connect(provider, hosts[999]).client.failure()).contains("CN=intermediate");
        setup.file("client_tls_cert_file", leaf.pem() + intermediate.pem());
        setup.connect(provider, hosts[999]).assertWorks();
    }

    @ParameterizedTest
    @EnumSource
    void datesCountEvenForTrustedCertificates(Provider provider) {
        TestCertificate expired = TestCertificate.authority("CN=expired", null, YESTERDAY);
        setup.verify("server", "verify-ca", expired).identity("client", expired);
        assertThat(setup.connect(provider).client.failure()).contains("valid only from");
        setup.identity("client", expired.issue("CN=db.test"));
        assertThat(setup.connect(provider).client.failure()).contains("has expired");
    }

    @ParameterizedTest
    @CsvSource({"BORINGSSL, tlsv1.2", "BORINGSSL, tlsv1.3", "JDK, tlsv1.2", "JDK, tlsv1.3"})
    void aClientMustPresentAValidCertificateInTheVerifyModes(Provider provider, String protocol) {
        setup.set("client_tls_protocols", protocol).verify("client", "verify-full", ROOT);
        assertThat(setup.connect(provider).server.failure()).contains("TLS handshake failed", "certificate");
        setup.identity("server", OTHER_ROOT.issue("CN=alice"));
        assertThat(setup.connect(provider).server.failure()).contains("certificate verify failed");
        setup.identity("server", ALICE);
        assertThat(setup.connect(provider).assertWorks().server.stream.peerCommonName())
                .isEqualTo("alice");
    }

    @ParameterizedTest
    @EnumSource
    void anOptionalCertificateNamesItsOwnerOnlyIfValid(Provider provider) {
        setup.verify("client", "require", ROOT);
        assertThat(setup.connect(provider).assertWorks().server.stream.peerCommonName())
                .isNull();
        setup.identity("server", OTHER_ROOT.issue("CN=alice"));
        assertThat(setup.connect(provider).assertWorks().server.stream.peerCommonName())
                .isNull();
        setup.identity("server", ALICE);
        assertThat(setup.connect(provider).assertWorks().server.stream.peerCommonName())
                .isEqualTo("alice");
    }

    @ParameterizedTest
    @EnumSource
    void bothSidesBindToTheServersCertificateWithItsOwnHash(Provider provider) throws Exception {
        byte[] expected =
                MessageDigest.getInstance("SHA-384").digest(SERVER.certificate().getEncoded());
        Link link = setup.identity("server", ALICE)
                .verify("client", "verify-ca", ROOT)
                .connect(provider);
        assertThat(link.client.stream.channelBinding()).isEqualTo(expected);
        assertThat(link.server.stream.channelBinding()).isEqualTo(expected);
    }

    @ParameterizedTest
    @EnumSource
    void anEd25519CertificateServesButHasNoBinding(Provider provider) {
        setup.identity("client", TestCertificate.make("CN=ed", "Ed25519", null, false, TOMORROW));
        Link link = new Link(
                setup.load(Provider.JDK).forServers(), setup.load(provider).forClients(), "db.test");
        link.settle().assertWorks();
        assertThat(link.client.stream.channelBinding()).isNull();
        assertThat(link.server.stream.channelBinding()).isNull();
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "BoringSSL ships for Linux only")
    void aServerThatBoringSslCannotVerifyGetsTheJdkFromTheSecondAttempt() {
        setup.identity("client", TestCertificate.make("CN=ed", "Ed25519", null, false, TOMORROW));
        TlsContexts contexts = setup.load(Provider.BORINGSSL);
        Supplier<Link> connect = () -> new Link(contexts.forServers(), contexts.forClients(), "db.test").settle();

        assertThat(connect.get().client.failure()).contains("handshake failure");
        assertThat(contexts.forServers().fallsBackFor("db.test")).isTrue();
        assertThat(contexts.forServers().fallsBackFor("other.test")).isFalse();
        connect.get().assertWorks();
    }

    @Test
    void aCommonNameIsReadInAnyEncodingButNeverWithAZeroByte() {
        assertThat(Certificates.commonName(ROOT.issue("O=CN\\=bob,CN=zoë\\, jr").certificate()))
                .isEqualTo("zoë, jr");
        assertThat(Certificates.commonName(ROOT.issue("CN=#1e0400610062").certificate()))
                .isEqualTo("ab");
        assertThat(Certificates.commonName(ROOT.issue("CN=#0c03610062").certificate()))
                .isNull();
        assertThat(Certificates.commonName(ROOT.issue("O=shop").certificate())).isNull();
    }

    @ParameterizedTest
    @CsvSource({
        "x, db.test, DB.Test, true",
        "x, *.db.test, a.db.test, true",
        "x, *.db.test, a.b.db.test, false",
        "x, *.db.test, db.test, false",
        "x, a*.db.test, ab.db.test, false",
        "db.test, , db.test, true",
        "db.test, other.test, db.test, false",
        "db.test, 10.0.0.1, db.test, true",
        "x, ::1, 0:0:0:0:0:0:0:1, true",
        "10.0.0.1, db.test, 10.0.0.1, true",
        "10.0.0.1, 10.0.0.2, 10.0.0.1, false",
        "*.0.0.1, , 10.0.0.1, false"
    })
    void hostsMatchByLibpqsRules(String commonName, String alternative, String host, boolean matches) throws Exception {
        TestCertificate issued =
                ROOT.issue("CN=" + commonName, alternative == null ? new String[0] : new String[] {alternative});
        if (matches) {
            HostNames.check(host, issued.certificate());
        } else {
            assertThatThrownBy(() -> HostNames.check(host, issued.certificate()))
                    .isInstanceOf(CertificateException.class)
                    .hasMessageContaining(host);
        }
    }
}
