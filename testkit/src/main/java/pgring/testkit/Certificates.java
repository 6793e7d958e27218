package pgring.testkit;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** A throwaway certificate authority. openssl writes its files, so they look like the ones that operators have. */
public final class Certificates {
    private static final List<String> EC =
            List.of("-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256", "-pkeyopt", "ec_param_enc:named_curve");
    private static final List<String> RSA = List.of("-algorithm", "RSA", "-pkeyopt", "rsa_keygen_bits:2048");
    private static final AtomicInteger SERIALS = new AtomicInteger();

    private final Path directory = Scratch.directory("tls");
    private final Identity authority;

    /** A certificate and its PKCS#8 key, as PEM files. */
    public record Identity(Path certificate, Path key) {
        public X509Certificate parsed() {
            return Io.get(() -> {
                try (var in = Files.newInputStream(certificate)) {
                    return (X509Certificate)
                            CertificateFactory.getInstance("X.509").generateCertificate(in);
                }
            });
        }
    }

    public Certificates() {
        String extensions = "basicConstraints = critical, CA:TRUE\nkeyUsage = critical, keyCertSign\n";
        authority = create(directory, "test authority " + SERIALS.incrementAndGet(), EC, extensions, null);
    }

    /** The authority's own certificate. */
    public Path ca() {
        return authority.certificate();
    }

    /** A new server certificate for localhost, 127.0.0.1 and ::1. */
    public Identity localhost() {
        return issue("localhost", "DNS:localhost", "IP:127.0.0.1", "IP:::1");
    }

    /** A new ECDSA certificate for a server or a client. Alternative names read {@code DNS:a} or {@code IP:127.0.0.1}. */
    public Identity issue(String commonName, String... alternativeNames) {
        return create(directory, commonName, EC, leafExtensions(alternativeNames), authority);
    }

    public Identity issueRsa(String commonName, String... alternativeNames) {
        return create(directory, commonName, RSA, leafExtensions(alternativeNames), authority);
    }

    /** A context that trusts this authority and has no certificate. */
    public SSLContext context() {
        return contextWith(new KeyManager[0]);
    }

    /** A context that trusts this authority and presents the identity. */
    public SSLContext context(Identity identity) {
        return contextWith(Io.get(() -> {
            X509Certificate certificate = identity.parsed();
            byte[] der = Base64.getMimeDecoder().decode(Io.read(identity.key()).replaceAll("-----[A-Z ]+-----", ""));
            var key = KeyFactory.getInstance(certificate.getPublicKey().getAlgorithm())
                    .generatePrivate(new PKCS8EncodedKeySpec(der));
            KeyStore store = emptyStore();
            store.setKeyEntry("identity", key, new char[0], new Certificate[] {certificate});
            var factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            factory.init(store, new char[0]);
            return factory.getKeyManagers();
        }));
    }

    private SSLContext contextWith(KeyManager[] keys) {
        return Io.get(() -> {
            KeyStore store = emptyStore();
            store.setCertificateEntry("authority", authority.parsed());
            var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(store);
            var context = SSLContext.getInstance("TLS");
            context.init(keys, trust.getTrustManagers(), null);
            return context;
        });
    }

    private static KeyStore emptyStore() {
        return Io.get(() -> {
            var store = KeyStore.getInstance("JKS");
            store.load(null, null);
            return store;
        });
    }

    private static String leafExtensions(String... alternativeNames) {
        String names = alternativeNames.length == 0 ? "" : "subjectAltName = " + String.join(",", alternativeNames);
        return "basicConstraints = CA:FALSE\nextendedKeyUsage = serverAuth, clientAuth\n" + names + "\n";
    }

    private static Identity create(
            Path directory, String commonName, List<String> algorithm, String extensions, @Nullable Identity issuer) {
        int serial = SERIALS.incrementAndGet();
        String base = directory.resolve(Integer.toString(serial)).toString();
        Io.write(Path.of(base + ".ext"), extensions);
        openssl(List.of("genpkey", "-out", base + ".key"), algorithm);
        openssl(
                List.of("req", "-new", "-key", base + ".key", "-subj", "/CN=" + commonName),
                List.of("-out", base + ".csr"));
        openssl(
                List.of(
                        "x509",
                        "-req",
                        "-sha256",
                        "-days",
                        "30",
                        "-set_serial",
                        Integer.toString(serial),
                        "-in",
                        base + ".csr",
                        "-extfile",
                        base + ".ext",
                        "-out",
                        base + ".crt"),
                issuer == null
                        ? List.of("-signkey", base + ".key")
                        : List.of(
                                "-CA",
                                issuer.certificate().toString(),
                                "-CAkey",
                                issuer.key().toString()));
        return new Identity(Path.of(base + ".crt"), Path.of(base + ".key"));
    }

    private static void openssl(List<String> first, List<String> rest) {
        List<String> words =
                new ArrayList<>(List.of(Tools.require("openssl", "openssl").toString()));
        words.addAll(first);
        words.addAll(rest);
        Command.run(words);
    }
}
