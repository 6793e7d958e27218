package pgring.tls;

import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A key and its certificate, made for one test run. */
record TestCertificate(X500Name subject, KeyPair keys, X509Certificate certificate) {
    @SuppressWarnings("TimeInStaticInitializer") // The certificates are made once, a day either side of this.
    static final Instant NOW = Instant.ofEpochSecond(Instant.now().getEpochSecond());

    static final Instant TOMORROW = NOW.plus(Duration.ofDays(1));
    static final Instant YESTERDAY = NOW.minus(Duration.ofDays(1));

    static final TestCertificate ROOT = authority("CN=root", null, TOMORROW);
    static final TestCertificate OTHER_ROOT = authority("CN=other root", null, TOMORROW);
    static final TestCertificate SERVER = ROOT.issue("CN=server", "db.test", "127.0.0.1");
    static final TestCertificate ALICE = ROOT.issue("O=shop,CN=alice");
    static final TestCertificate RSA = make("CN=rsa", "RSA", ROOT, false, TOMORROW);

    static TestCertificate authority(String subject, TestCertificate issuer, Instant notAfter) {
        return make(subject, "EC", issuer, true, notAfter);
    }

    TestCertificate issue(String name, String... hosts) {
        return make(name, "EC", this, false, TOMORROW, hosts);
    }

    static TestCertificate make(
            String name,
            String algorithm,
            TestCertificate issuer,
            boolean authority,
            Instant notAfter,
            String... hosts) {
        return make(name, algorithm, issuer, authority, notAfter, List.of(), hosts);
    }

    @SuppressWarnings("JavaUtilDate") // The builder takes nothing else.
    static TestCertificate make(
            String name,
            String algorithm,
            TestCertificate issuer,
            boolean authority,
            Instant notAfter,
            List<Extension> extensions,
            String... hosts) {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
            if (!algorithm.equals("Ed25519")) {
                generator.initialize(algorithm.equals("RSA") ? 2048 : 256);
            }
            KeyPair keys = generator.generateKeyPair();
            X500Name subject = new X500Name(name);
            JcaX509v3CertificateBuilder builder = new JcaX509v3CertificateBuilder(
                    issuer == null ? subject : issuer.subject,
                    BigInteger.valueOf(System.nanoTime()).abs(),
                    Date.from(NOW.minus(Duration.ofDays(2))),
                    Date.from(notAfter),
                    subject,
                    keys.getPublic());
            for (Extension extension : extensions) {
                builder.addExtension(extension);
            }
            if (!builder.hasExtension(Extension.basicConstraints)) {
                builder.addExtension(Extension.basicConstraints, true, new BasicConstraints(authority));
            }
            if (hosts.length > 0) {
                GeneralName[] names = Arrays.stream(hosts)
                        .map(host -> new GeneralName(
                                host.matches("[\\d.:]+") ? GeneralName.iPAddress : GeneralName.dNSName, host))
                        .toArray(GeneralName[]::new);
                builder.addExtension(Extension.subjectAlternativeName, false, new GeneralNames(names));
            }
            KeyPair signer = issuer == null ? keys : issuer.keys;
            String scheme = signer.getPublic().getAlgorithm().equals("EC") ? "SHA384withECDSA" : "Ed25519";
            byte[] der = builder.build(new JcaContentSignerBuilder(scheme).build(signer.getPrivate()))
                    .getEncoded();
            return new TestCertificate(subject, keys, Certificates.parse(der));
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    String pem() {
        return write(certificate);
    }

    String pkcs8() {
        return PemFile.encode("PRIVATE KEY", keys.getPrivate().getEncoded());
    }

    /** PKCS#1 or SEC1. */
    String traditionalKey() {
        return write(PrivateKeyInfo.getInstance(keys.getPrivate().getEncoded()));
    }

    private static String write(Object object) {
        StringWriter text = new StringWriter();
        try (JcaPEMWriter writer = new JcaPEMWriter(text)) {
            writer.writeObject(object);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }
}
