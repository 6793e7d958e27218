package pgring.tls;

import java.net.InetAddress;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Matches a host against a certificate by libpq's rules. */
final class HostNames {
    static final int DNS_NAME = 2;
    static final int IP_ADDRESS = 7;

    private HostNames() {}

    static void check(String host, X509Certificate certificate) throws CertificateException {
        List<String> names = alternativeNames(certificate, DNS_NAME);
        List<String> addresses = alternativeNames(certificate, IP_ADDRESS);
        InetAddress address = literal(host);
        String commonName = Certificates.commonName(certificate);
        if (commonName != null && (address == null ? names : addresses).isEmpty()) {
            names.add(commonName);
        }
        boolean matches = address == null
                ? names.stream().anyMatch(name -> matches(name, host))
                : names.contains(host) || addresses.stream().anyMatch(other -> address.equals(literal(other)));
        if (!matches) {
            names.addAll(addresses);
            throw new CertificateException("the certificate is for " + names + ", not for host \"" + host + "\"");
        }
    }

    /** The name to send in SNI, which takes no addresses. */
    static @Nullable String serverName(String host) {
        String name = host.endsWith(".") ? host.substring(0, host.length() - 1) : host;
        return literal(host) == null && name.matches("[A-Za-z0-9_.-]{1,253}") ? name : null;
    }

    /** A wildcard stands for exactly the first label. */
    private static boolean matches(String pattern, String host) {
        int dot = host.indexOf('.');
        boolean wildcard = pattern.startsWith("*.") && pattern.length() > 2 && dot > 0;
        return wildcard ? sameName(pattern.substring(1), host.substring(dot)) : sameName(pattern, host);
    }

    /** Only ASCII letters fold, or a name with a Kelvin sign would pass for one with a k. */
    private static boolean sameName(String certified, String host) {
        return certified.chars().allMatch(c -> c < 0x80) && certified.equalsIgnoreCase(host);
    }

    static List<String> alternativeNames(X509Certificate certificate, int type) throws CertificateException {
        List<String> names = new ArrayList<>();
        Collection<List<?>> all = certificate.getSubjectAlternativeNames();
        if (all != null) {
            for (List<?> entry : all) {
                if (entry.get(0) instanceof Integer kind && kind == type && entry.get(1) instanceof String name) {
                    names.add(name);
                }
            }
        }
        return names;
    }

    static @Nullable InetAddress literal(String host) {
        try {
            return InetAddress.ofLiteral(host);
        } catch (IllegalArgumentException aName) {
            return null;
        }
    }
}
