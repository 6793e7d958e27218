package pgring.tls;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/** The certificates of a CA file, and the check of a chain against them by the JDK's PKIX validator. */
final class Authorities {
    private final PemFile file;
    private final List<X509Certificate> roots;
    private final X509TrustManager validator;

    Authorities(PemFile file) {
        this.file = file;
        roots = file.certificates();
        try {
            KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
            store.load(null, null);
            for (int i = 0; i < roots.size(); i++) {
                store.setCertificateEntry("root" + i, roots.get(i));
            }
            TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
            factory.init(store);
            validator = (X509TrustManager) factory.getTrustManagers()[0];
        } catch (GeneralSecurityException | IOException e) {
            throw file.error("cannot use its certificates: " + e.getMessage());
        }
    }

    List<X509Certificate> roots() {
        return roots;
    }

    void verify(X509Certificate[] chain, boolean ofClient) throws CertificateException {
        // The JDK takes the dates of trusted certificates on faith, a self-signed peer's included. OpenSSL does not.
        Instant now = Instant.now();
        if (!Certificates.isCurrent(chain[0], now)) {
            throw new CertificateException("the certificate is valid only from "
                    + chain[0].getNotBefore().toInstant() + " to "
                    + chain[0].getNotAfter().toInstant());
        }
        List<X509Certificate> candidates =
                roots.stream().filter(root -> vouchesFor(root, chain)).toList();
        if (candidates.isEmpty()) {
            throw new CertificateException(
                    "its issuer \"" + chain[chain.length - 1].getIssuerX500Principal() + "\" is not in " + file);
        }
        if (candidates.stream().noneMatch(root -> Certificates.isCurrent(root, now))) {
            throw new CertificateException("its issuer's certificate in " + file + " has expired or is not yet valid");
        }
        if (ofClient) {
            validator.checkClientTrusted(chain, "UNKNOWN");
        } else {
            validator.checkServerTrusted(chain, "UNKNOWN");
        }
    }

    private static boolean vouchesFor(X509Certificate root, X509Certificate[] chain) {
        return Arrays.stream(chain)
                .anyMatch(link ->
                        link.equals(root) || link.getIssuerX500Principal().equals(root.getSubjectX500Principal()));
    }
}
