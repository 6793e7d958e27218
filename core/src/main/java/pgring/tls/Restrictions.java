package pgring.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.security.cert.CertificateException;
import java.security.cert.X509CertSelector;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What OpenSSL, and so PostgreSQL and libpq, check and a PKIX validator does not: that each certificate of a chain is
 * meant for the purpose at hand, and that the root keeps to its own path length and name constraints.
 */
final class Restrictions {
    private static final int DIGITAL_SIGNATURE = 0;
    private static final int KEY_ENCIPHERMENT = 2;
    private static final int KEY_AGREEMENT = 4;
    private static final int CERTIFICATE_SIGNING = 5;

    private static final String NAME_CONSTRAINTS = "2.5.29.30";
    private static final String NETSCAPE_TYPE = "2.16.840.1.113730.1.1";

    private static final int DIRECTORY_NAME = 4;

    /** OpenSSL takes a common name for a host's only if it has a dot, so {@code alice} is under no DNS constraint. */
    private static final Pattern LIKE_A_HOST = Pattern.compile("[\\w-]++(?:\\.[\\w-]++)++");

    enum Purpose {
        SERVER("a server", "1.3.6.1.5.5.7.3.1", 0x40, Set.of(DIGITAL_SIGNATURE, KEY_ENCIPHERMENT, KEY_AGREEMENT)),
        CLIENT("a client", "1.3.6.1.5.5.7.3.2", 0x80, Set.of(DIGITAL_SIGNATURE, KEY_AGREEMENT));

        private final String noun;
        private final String extendedKeyUsage;
        private final int netscapeBit;

        @SuppressWarnings("ImmutableEnumChecker") // Set.of
        private final Set<Integer> keyUsages;

        Purpose(String noun, String extendedKeyUsage, int netscapeBit, Set<Integer> keyUsages) {
            this.noun = noun;
            this.extendedKeyUsage = extendedKeyUsage;
            this.netscapeBit = netscapeBit;
            this.keyUsages = keyUsages;
        }
    }

    private Restrictions() {}

    /** The chain runs from the peer's own certificate to the root, which may be one and the same. */
    static void check(List<X509Certificate> chain, Purpose purpose, @Nullable String host) throws CertificateException {
        X509Certificate own = chain.getFirst();
        require(allows(own, purpose.keyUsages), own, "has no key usage for " + purpose.noun);
        require(hasNetscapeBit(own, purpose.netscapeBit), own, "has no Netscape type for " + purpose.noun);
        for (int i = 0; i < chain.size(); i++) {
            X509Certificate link = chain.get(i);
            List<String> usages = link.getExtendedKeyUsage();
            require(
                    usages == null || usages.contains(purpose.extendedKeyUsage),
                    link,
                    "has no extended key usage for " + purpose.noun);
            require(!link.hasUnsupportedCriticalExtension(), link, "has an unknown critical extension");
            if (i > 0) {
                checkAuthority(link, chain.subList(0, i), host);
            }
        }
    }

    private static void checkAuthority(X509Certificate authority, List<X509Certificate> below, @Nullable String host)
            throws CertificateException {
        // Version 1 has no extensions. The validator lets no such certificate sign but a root.
        if (authority.getVersion() < 3) {
            return;
        }
        require(
                authority.getBasicConstraints() >= 0 && allows(authority, Set.of(CERTIFICATE_SIGNING)),
                authority,
                "is not an authority");
        // An authority that certifies its own new key adds no step to the path.
        List<X509Certificate> intermediates = below.stream()
                .skip(1)
                .filter(link -> !link.getSubjectX500Principal().equals(link.getIssuerX500Principal()))
                .toList();
        require(
                authority.getBasicConstraints() >= intermediates.size(),
                authority,
                "has a path length that allows fewer authorities below it");
        if (authority.getExtensionValue(NAME_CONSTRAINTS) != null) {
            List<List<?>> names = hostNames(below.getFirst(), host);
            names.addAll(names(below.getFirst()));
            for (X509Certificate link : intermediates) {
                names.addAll(names(link));
            }
            require(permits(authority, names), authority, "has name constraints that rule out a name below it");
        }
    }

    private static boolean permits(X509Certificate authority, List<List<?>> names) throws CertificateException {
        try {
            X509CertSelector selector = new X509CertSelector();
            selector.setPathToNames(names);
            return selector.match(authority);
        } catch (IOException e) {
            throw new CertificateException("a name cannot be held against name constraints: " + e.getMessage(), e);
        }
    }

    /** The subject and its alternative names, as {@link X509CertSelector} takes them. */
    private static List<List<?>> names(X509Certificate certificate) throws CertificateException {
        List<List<?>> names = new ArrayList<>();
        if (!certificate.getSubjectX500Principal().getName().isEmpty()) {
            names.add(List.of(
                    DIRECTORY_NAME, certificate.getSubjectX500Principal().getEncoded()));
        }
        Collection<List<?>> alternatives = certificate.getSubjectAlternativeNames();
        for (List<?> entry : alternatives == null ? List.<List<?>>of() : alternatives) {
            if (entry.get(1) instanceof String name) {
                names.add(entry.get(0).equals(HostNames.DNS_NAME) ? dnsName(name) : entry);
            }
        }
        return names;
    }

    /** The names that a certificate stands for without listing them: its common name, and the host that it matched. */
    private static List<List<?>> hostNames(X509Certificate own, @Nullable String host) throws CertificateException {
        List<List<?>> names = new ArrayList<>();
        String commonName = Certificates.commonName(own);
        if (commonName != null
                && LIKE_A_HOST.matcher(commonName).matches()
                && HostNames.alternativeNames(own, HostNames.DNS_NAME).isEmpty()) {
            names.add(dnsName(commonName));
        }
        if (host != null) {
            names.add(HostNames.literal(host) == null ? dnsName(host) : List.of(HostNames.IP_ADDRESS, host));
        }
        return names;
    }

    /** Encoded, since the selector refuses the text of a name with a wildcard or an underscore. */
    private static List<?> dnsName(String name) {
        return List.of(HostNames.DNS_NAME, new Der(Der.IA5_STRING, name.getBytes(ISO_8859_1)).encode());
    }

    /** A certificate that states no key usage allows all. */
    private static boolean allows(X509Certificate certificate, Set<Integer> anyOf) {
        boolean[] usages = certificate.getKeyUsage();
        return usages == null || anyOf.stream().anyMatch(bit -> bit < usages.length && usages[bit]);
    }

    private static boolean hasNetscapeBit(X509Certificate certificate, int bit) {
        byte[] extension = certificate.getExtensionValue(NETSCAPE_TYPE);
        if (extension == null) {
            return true;
        }
        // A bit string is its tag, its length, the count of its unused bits, and then the bits.
        byte[] bitString = Der.parse(extension).content();
        return bitString.length == 4 && (bitString[3] & bit) != 0;
    }

    private static void require(boolean holds, X509Certificate certificate, String otherwise)
            throws CertificateException {
        if (!holds) {
            throw new CertificateException("\"" + certificate.getSubjectX500Principal() + "\" " + otherwise);
        }
    }
}
