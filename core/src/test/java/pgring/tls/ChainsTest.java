package pgring.tls;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.bouncycastle.asn1.x509.KeyPurposeId.anyExtendedKeyUsage;
import static org.bouncycastle.asn1.x509.KeyPurposeId.id_kp_clientAuth;
import static org.bouncycastle.asn1.x509.KeyPurposeId.id_kp_serverAuth;
import static pgring.tls.TestCertificate.ROOT;
import static pgring.tls.TestCertificate.TOMORROW;
import static pgring.tls.TestCertificate.YESTERDAY;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.DERNull;
import org.bouncycastle.asn1.misc.MiscObjectIdentifiers;
import org.bouncycastle.asn1.misc.NetscapeCertType;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralSubtree;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.asn1.x509.NameConstraints;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each chain gets the verdict of {@code openssl verify}, from a server and from a client, with both libraries. */
class ChainsTest {
    @TempDir
    Path directory;

    enum Valid {
        FOR_BOTH,
        FOR_SERVERS,
        FOR_CLIENTS,
        FOR_NONE
    }

    record Chain(String name, Valid valid, List<TestCertificate> trusted, List<TestCertificate> presented) {
        @Override
        public String toString() {
            return name;
        }
    }

    @ParameterizedTest
    @MethodSource({"purposes", "paths", "names"})
    void agreesWithOpenSsl(Chain chain) throws Exception {
        for (boolean ofServer : List.of(true, false)) {
            boolean valid =
                    chain.valid == Valid.FOR_BOTH || chain.valid == (ofServer ? Valid.FOR_SERVERS : Valid.FOR_CLIENTS);
            String checker = ofServer ? "server" : "client";
            String presenter = ofServer ? "client" : "server";
            Setup setup = new Setup(directory)
                    .set(checker + "_tls_sslmode", "verify-ca")
                    .file(checker + "_tls_ca_file", pem(chain.trusted))
                    .identity(presenter, chain.presented.getFirst())
                    .file(presenter + "_tls_cert_file", pem(chain.presented));

            assertOpenSslSays(
                    valid,
                    "ssl" + checker,
                    setup.path(checker + "_tls_ca_file"),
                    setup.path(presenter + "_tls_cert_file"));
            for (Provider provider : Provider.values()) {
                Link link = setup.connect(provider);
                if (valid) {
                    link.assertWorks();
                } else {
                    assertThat((ofServer ? link.client : link.server).failure()).contains("certificate verify failed");
                }
            }
        }
    }

    @Test
    void aWildcardDoesNotReachAHostThatItsRootExcludes() throws IOException {
        TestCertificate root = root(excluding(dns("secret.db.test")));
        Setup setup = new Setup(directory)
                .verify("server", "verify-full", root)
                .identity("client", root.issue("CN=all", "*.db.test"));

        setup.connect(Provider.JDK, "open.db.test").assertWorks();
        assertThat(setup.connect(Provider.JDK, "secret.db.test").client.failure())
                .contains("name constraints");
    }

    static Stream<Chain> purposes() throws IOException {
        TestCertificate forServers = authority(ROOT, "for servers", usage(id_kp_serverAuth));
        TestCertificate forClients = root(usage(id_kp_clientAuth));
        Extension netscape = Extension.create(
                MiscObjectIdentifiers.netscapeCertType, false, new NetscapeCertType(NetscapeCertType.sslClient));
        return Stream.of(
                chain("an intermediate for servers", Valid.FOR_SERVERS, ROOT, leaf(forServers), forServers),
                new Chain(
                        "an intermediate for servers in the CA file",
                        Valid.FOR_SERVERS,
                        List.of(forServers, ROOT),
                        List.of(leaf(forServers))),
                chain("a root for clients", Valid.FOR_CLIENTS, forClients, leaf(forClients)),
                chain("a leaf for clients", Valid.FOR_CLIENTS, ROOT, leaf(ROOT, usage(id_kp_clientAuth))),
                chain("a leaf for any purpose", Valid.FOR_NONE, ROOT, leaf(ROOT, usage(anyExtendedKeyUsage))),
                chain("a Netscape client", Valid.FOR_CLIENTS, ROOT, leaf(ROOT, netscape)));
    }

    static Stream<Chain> paths() throws IOException {
        TestCertificate noSteps = root(Extension.create(Extension.basicConstraints, true, new BasicConstraints(0)));
        TestCertificate underNoSteps = authority(noSteps, "one too many");
        TestCertificate oneStep = root(Extension.create(Extension.basicConstraints, true, new BasicConstraints(1)));
        TestCertificate underOneStep = authority(oneStep, "just enough");
        TestCertificate upper = authority(ROOT, "upper");
        TestCertificate lower = authority(upper, "lower");
        TestCertificate expired = TestCertificate.authority("CN=expired", ROOT, YESTERDAY);
        TestCertificate cannotSign = root(Extension.create(Extension.keyUsage, true, new KeyUsage(KeyUsage.cRLSign)));
        TestCertificate strange = root(Extension.create(new ASN1ObjectIdentifier("1.2.3.4"), true, DERNull.INSTANCE));
        TestCertificate selfSigned = leaf(null);
        TestCertificate issued = leaf(ROOT);
        return Stream.of(
                chain("a leaf under pathlen:0", Valid.FOR_BOTH, noSteps, leaf(noSteps)),
                chain("an authority under pathlen:0", Valid.FOR_NONE, noSteps, leaf(underNoSteps), underNoSteps),
                chain("an authority under pathlen:1", Valid.FOR_BOTH, oneStep, leaf(underOneStep), underOneStep),
                chain("out of order, with a stranger", Valid.FOR_BOTH, ROOT, leaf(lower), ROOT, upper, noSteps, lower),
                chain("a CA file without the root", Valid.FOR_NONE, upper, leaf(upper)),
                chain("a root that only the peer has", Valid.FOR_NONE, ROOT, leaf(noSteps), noSteps),
                new Chain("an expired intermediate", Valid.FOR_NONE, List.of(ROOT, expired), List.of(leaf(expired))),
                chain("a root that may not sign", Valid.FOR_NONE, cannotSign, leaf(cannotSign)),
                chain("a root with an unknown critical extension", Valid.FOR_NONE, strange, leaf(strange)),
                chain("a trusted self-signed leaf", Valid.FOR_BOTH, selfSigned, selfSigned),
                chain("under a trusted self-signed leaf", Valid.FOR_NONE, selfSigned, selfSigned.issue("CN=b")),
                chain("a leaf in place of its issuer", Valid.FOR_NONE, issued, issued));
    }

    static Stream<Chain> names() throws IOException {
        TestCertificate root = root(permitting(dns("db.test"), new GeneralName(GeneralName.iPAddress, "10.0.0.0/8")));
        TestCertificate below = authority(root, "below");
        TestCertificate dotted = root(permitting(dns(".db.test")));
        TestCertificate excluding = root(excluding(dns("db.test")));
        TestCertificate shop = root(permitting(new GeneralName(GeneralName.directoryName, "O=shop")));
        TestCertificate narrow = authority(ROOT, "narrow", permitting(dns("db.test")));
        return Stream.of(
                chain(
                        "permitted names",
                        Valid.FOR_BOTH,
                        root,
                        root.issue("CN=a", "*.db.test", "a_b.db.test", "10.1.1.1")),
                chain("one name outside", Valid.FOR_NONE, root, root.issue("CN=a", "db.test", "otherdb.test")),
                chain("an address outside", Valid.FOR_NONE, root, root.issue("CN=a", "db.test", "192.0.2.1")),
                chain("a common name outside", Valid.FOR_NONE, root, root.issue("CN=a_b.test")),
                chain("a user's name", Valid.FOR_BOTH, root, root.issue("CN=alice")),
                chain("outside, two steps down", Valid.FOR_NONE, root, below.issue("CN=a", "other.test"), below),
                chain("below a leading dot", Valid.FOR_BOTH, dotted, dotted.issue("CN=a", "a.db.test")),
                chain("at a leading dot", Valid.FOR_NONE, dotted, dotted.issue("CN=a", "db.test")),
                chain("an excluded name", Valid.FOR_NONE, excluding, excluding.issue("CN=a", "a.DB.test")),
                chain("the permitted organisation", Valid.FOR_BOTH, shop, shop.issue("O=shop,CN=alice")),
                chain("another organisation", Valid.FOR_NONE, shop, shop.issue("O=bank,CN=alice")),
                chain("inside an intermediate's", Valid.FOR_BOTH, ROOT, narrow.issue("CN=a", "db.test"), narrow),
                chain("outside an intermediate's", Valid.FOR_NONE, ROOT, narrow.issue("CN=a", "other.test"), narrow));
    }

    private static void assertOpenSslSays(boolean valid, String purpose, Path trusted, Path presented)
            throws Exception {
        Process openssl = new ProcessBuilder(
                        "openssl",
                        "verify",
                        "-purpose",
                        purpose,
                        "-trusted",
                        trusted.toString(),
                        "-untrusted",
                        presented.toString(),
                        presented.toString())
                .redirectErrorStream(true)
                .start();
        String output = new String(openssl.getInputStream().readAllBytes(), UTF_8);
        assertThat(openssl.waitFor()).as(output).isEqualTo(valid ? 0 : 2);
    }

    private static Chain chain(String name, Valid valid, TestCertificate trusted, TestCertificate... presented) {
        return new Chain(name, valid, List.of(trusted), List.of(presented));
    }

    private static TestCertificate root(Extension... extensions) {
        return authority(null, "restricted root", extensions);
    }

    private static TestCertificate authority(TestCertificate issuer, String name, Extension... extensions) {
        return TestCertificate.make("CN=" + name, "EC", issuer, true, TOMORROW, List.of(extensions));
    }

    private static TestCertificate leaf(TestCertificate issuer, Extension... extensions) {
        return TestCertificate.make("CN=leaf", "EC", issuer, false, TOMORROW, List.of(extensions));
    }

    private static Extension usage(KeyPurposeId purpose) throws IOException {
        return Extension.create(Extension.extendedKeyUsage, false, new ExtendedKeyUsage(purpose));
    }

    private static Extension permitting(GeneralName... names) throws IOException {
        return Extension.create(Extension.nameConstraints, true, new NameConstraints(subtrees(names), null));
    }

    private static Extension excluding(GeneralName... names) throws IOException {
        return Extension.create(Extension.nameConstraints, true, new NameConstraints(null, subtrees(names)));
    }

    private static GeneralSubtree[] subtrees(GeneralName... names) {
        return Stream.of(names).map(GeneralSubtree::new).toArray(GeneralSubtree[]::new);
    }

    private static GeneralName dns(String name) {
        return new GeneralName(GeneralName.dNSName, name);
    }

    private static String pem(List<TestCertificate> certificates) {
        return certificates.stream().map(TestCertificate::pem).collect(Collectors.joining());
    }
}
