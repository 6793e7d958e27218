package pgring.tls;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/** Applies a cipher list in OpenSSL's syntax to the JDK's suites for TLS 1.2 and older. */
final class JdkCiphers {
    /** Keywords for what the JDK does not offer, which lists commonly exclude. */
    private static final Set<String> NOT_OFFERED = Set.of(
            ("MEDIUM LOW EXP EXPORT NULL eNULL aNULL ADH AECDH DH DHE EDH kDHE kEDH DSS aDSS PSK SRP DES 3DES RC2 RC4 "
                            + "IDEA SEED CAMELLIA ARIA AESCCM MD5 SSLv2 COMPLEMENTOFDEFAULT COMPLEMENTOFALL")
                    .split(" ", -1));

    private JdkCiphers() {}

    static List<String> select(TlsSettings settings, List<String> available) {
        List<String> candidates = new ArrayList<>(available);
        candidates.removeIf(suite -> !suite.startsWith("TLS_ECDHE_"));
        List<String> selected = new ArrayList<>();
        for (String rule : TlsSettings.words(Objects.requireNonNullElse(settings.cipherList(), "DEFAULT"))) {
            if (rule.equals("@STRENGTH")) {
                selected.sort(Comparator.comparing(suite -> suite.contains("AES_128")));
                continue;
            }
            char operator = rule.charAt(0);
            List<String> matching = new ArrayList<>(operator == '+' ? selected : candidates);
            for (String keyword :
                    rule.substring("!-+".indexOf(operator) < 0 ? 0 : 1).split("\\+", -1)) {
                matching.removeIf(Predicate.not(matcher(keyword, settings)));
            }
            if (operator == '!') {
                candidates.removeAll(matching);
            }
            if (operator == '!' || operator == '-' || operator == '+') {
                selected.removeAll(matching);
            }
            if (operator != '!' && operator != '-') {
                matching.removeAll(selected);
                selected.addAll(matching);
            }
        }
        if (selected.isEmpty()) {
            throw settings.invalid("_ciphers", settings.ciphers(), "it selects no cipher of the JDK's TLS");
        }
        return selected;
    }

    /** TLS 1.3 suites have the same name everywhere. */
    static String openSslName(String suite) {
        if (!suite.contains("_WITH_")) {
            return suite;
        }
        return suite.substring("TLS_".length())
                .replace("_WITH_", "_")
                .replace("AES_", "AES")
                .replace("_CBC", "")
                .replace("POLY1305_SHA256", "POLY1305")
                .replace('_', '-');
    }

    /** An unknown keyword is an error, because passing over an exclusion would enable what it was meant to forbid. */
    private static Predicate<String> matcher(String keyword, TlsSettings settings) {
        return switch (keyword) {
            case "ALL", "DEFAULT", "HIGH", "ECDH", "ECDHE", "EECDH", "kECDHE", "kEECDH" -> suite -> true;
            case "aRSA" -> suite -> suite.contains("_RSA_");
            case "ECDSA", "aECDSA" -> suite -> suite.contains("_ECDSA_");
            case "RSA", "kRSA" -> suite -> false;
            case "AES", "CBC", "CHACHA20" -> suite -> suite.contains(keyword);
            case "AESGCM" -> suite -> suite.contains("_GCM_");
            case "AES128", "AES256" -> suite -> openSslName(suite).contains(keyword);
            case "SHA", "SHA1", "SSLv3", "TLSv1", "TLSv1.0" -> suite -> suite.endsWith("_SHA");
            case "SHA256", "SHA384" -> suite -> suite.endsWith("_CBC_" + keyword);
            case "TLSv1.2" -> suite -> !suite.endsWith("_SHA");
            default -> {
                if (!keyword.contains("-") && !keyword.startsWith("TLS_") && !NOT_OFFERED.contains(keyword)) {
                    throw settings.invalid("_ciphers", settings.ciphers(), "the JDK's TLS does not know " + keyword);
                }
                yield suite -> suite.equals(keyword) || openSslName(suite).equals(keyword);
            }
        };
    }
}
