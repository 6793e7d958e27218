package pgring.tls;

import java.security.GeneralSecurityException;
import java.security.cert.CertPathValidator;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.PKIXParameters;
import java.security.cert.TrustAnchor;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The certificates of a CA file, and the check of a peer's chain against them. The JDK's PKIX validator judges the chain,
 * and {@link Restrictions} adds what OpenSSL checks beyond it.
 */
final class Authorities {
    /** The most that a peer may present. It bounds the signatures that one handshake can have checked. */
    static final int MAX_CHAIN = 10;

    private final PemFile file;
    private final List<X509Certificate> trusted;

    Authorities(PemFile file) {
        this.file = file;
        trusted = file.certificates();
    }

    List<X509Certificate> roots() {
        return trusted;
    }

    /**
     * Returns if the first of the presented certificates is valid for its purpose.
     *
     * @param host a name that the authorities must be entitled to vouch for, besides those in the certificate
     */
    void verify(List<X509Certificate> presented, Restrictions.Purpose purpose, @Nullable String host)
            throws CertificateException {
        Instant now = Instant.now();
        X509Certificate own = presented.getFirst();
        if (!Certificates.isCurrent(own, now)) {
            throw new CertificateException(
                    "the certificate is valid only from " + own.getNotBefore().toInstant() + " to "
                            + own.getNotAfter().toInstant());
        }
        List<X509Certificate> chain = upToRoot(presented, now);
        if (!Certificates.isCurrent(chain.getLast(), now)) {
            throw new CertificateException("its issuer's certificate in " + file + " has expired or is not yet valid");
        }
        validate(chain);
        Restrictions.check(chain, purpose, host);
    }

    /**
     * Puts each certificate's issuer after it, in whatever order the peer sent them. As in OpenSSL the chain ends only at a
     * self-signed certificate of the file, so a root's restrictions hold even if the file lists its intermediates too.
     */
    private List<X509Certificate> upToRoot(List<X509Certificate> presented, Instant now) throws CertificateException {
        List<X509Certificate> chain = new ArrayList<>(presented.subList(0, 1));
        while (!(trusted.contains(chain.getLast()) && signs(chain.getLast(), chain.getLast()))) {
            chain.add(issuer(chain, trusted, now)
                    .or(() -> issuer(chain, presented, now))
                    .orElseThrow(() -> new CertificateException(
                            "its issuer \"" + chain.getLast().getIssuerX500Principal() + "\" is not in " + file)));
        }
        return chain;
    }

    /** A renewed authority may be listed beside its expired self. */
    private static Optional<X509Certificate> issuer(
            List<X509Certificate> chain, List<X509Certificate> candidates, Instant now) {
        return candidates.stream()
                .filter(candidate -> !chain.contains(candidate) && signs(candidate, chain.getLast()))
                .max(Comparator.comparing(candidate -> Certificates.isCurrent(candidate, now)));
    }

    private static boolean signs(X509Certificate issuer, X509Certificate subject) {
        if (!issuer.getSubjectX500Principal().equals(subject.getIssuerX500Principal())) {
            return false;
        }
        try {
            subject.verify(issuer.getPublicKey());
            return true;
        } catch (GeneralSecurityException anotherKey) {
            return false;
        }
    }

    private static void validate(List<X509Certificate> chain) throws CertificateException {
        try {
            PKIXParameters parameters = new PKIXParameters(Set.of(new TrustAnchor(chain.getLast(), null)));
            parameters.setRevocationEnabled(false);
            parameters.setPolicyQualifiersRejected(false);
            List<X509Certificate> belowRoot = chain.subList(0, chain.size() - 1);
            CertPathValidator.getInstance("PKIX")
                    .validate(CertificateFactory.getInstance("X.509").generateCertPath(belowRoot), parameters);
        } catch (GeneralSecurityException e) {
            throw new CertificateException(e.getMessage(), e);
        }
    }
}
