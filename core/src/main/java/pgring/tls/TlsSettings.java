package pgring.tls;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgring.config.Config;
import pgring.config.ConfigException;
import pgring.config.DatabaseConfig;
import pgring.config.Key;
import pgring.config.Keys;
import pgring.config.SslMode;

/**
 * One side's TLS settings as written.
 *
 * @param accepts true for the side that clients connect to
 * @param serverName what a server is called in place of its host, or empty
 */
record TlsSettings(
        boolean accepts,
        SslMode mode,
        String certFile,
        String keyFile,
        String caFile,
        String protocols,
        String ciphers,
        String tls13Ciphers,
        String curve,
        String serverName) {
    static final String ALPN = "postgresql";
    static final List<String> ALL_PROTOCOLS = List.of("TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3");

    private static final List<String> TLS13_DEFAULTS =
            List.of("TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256");
    private static final List<String> TLS13_UNAVAILABLE = List.of("TLS_AES_128_CCM_SHA256", "TLS_AES_128_CCM_8_SHA256");

    /** How much of the peer's certificate is checked. */
    enum Verify {
        NOTHING,
        /** A client may present a certificate. Only a valid one gives it a name, but any is let in. */
        IF_PRESENTED,
        CHAIN,
        CHAIN_AND_HOST;

        boolean isMandatory() {
            return this == CHAIN || this == CHAIN_AND_HOST;
        }
    }

    static TlsSettings forClients(Config config) {
        return new TlsSettings(
                true,
                config.get(Keys.CLIENT_TLS_SSLMODE),
                config.get(Keys.CLIENT_TLS_CERT_FILE),
                config.get(Keys.CLIENT_TLS_KEY_FILE),
                config.get(Keys.CLIENT_TLS_CA_FILE),
                config.get(Keys.CLIENT_TLS_PROTOCOLS),
                config.get(Keys.CLIENT_TLS_CIPHERS),
                config.get(Keys.CLIENT_TLS13_CIPHERS),
                config.get(Keys.CLIENT_TLS_ECDHCURVE),
                "");
    }

    /** With a database, its own keys win. */
    static TlsSettings forServers(Config config, @Nullable DatabaseConfig database) {
        return new TlsSettings(
                false,
                get(config, Keys.SERVER_TLS_SSLMODE, database),
                get(config, Keys.SERVER_TLS_CERT_FILE, database),
                get(config, Keys.SERVER_TLS_KEY_FILE, database),
                get(config, Keys.SERVER_TLS_CA_FILE, database),
                config.get(Keys.SERVER_TLS_PROTOCOLS),
                config.get(Keys.SERVER_TLS_CIPHERS),
                config.get(Keys.SERVER_TLS13_CIPHERS),
                "auto",
                get(config, Keys.SERVER_TLS_NAME, database));
    }

    private static <T> T get(Config config, Key<T> key, @Nullable DatabaseConfig database) {
        return database == null ? config.get(key) : config.get(key, database);
    }

    /** The full name of one of this side's settings, such as {@code client_tls_ciphers} for "_ciphers". */
    String name(String suffix) {
        return (accepts ? "client_tls" : "server_tls") + suffix;
    }

    Verify verify() {
        return switch (mode) {
            case VERIFY_FULL -> accepts ? Verify.CHAIN : Verify.CHAIN_AND_HOST;
            case VERIFY_CA -> Verify.CHAIN;
            default -> accepts && !caFile.isEmpty() ? Verify.IF_PRESENTED : Verify.NOTHING;
        };
    }

    /** The enabled versions by their JDK names, oldest first and without gaps. */
    List<String> enabledProtocols() {
        Set<String> enabled = new HashSet<>();
        for (String word : words(protocols.isBlank() ? "secure" : protocols)) {
            boolean negated = word.startsWith("!");
            List<String> named = switch (word.substring(negated ? 1 : 0).toLowerCase(Locale.ROOT)) {
                case "all", "legacy", "tlsv1" -> ALL_PROTOCOLS;
                case "secure", "default" -> List.of("TLSv1.2", "TLSv1.3");
                case "tlsv1.0" -> List.of("TLSv1");
                case "tlsv1.1" -> List.of("TLSv1.1");
                case "tlsv1.2" -> List.of("TLSv1.2");
                case "tlsv1.3" -> List.of("TLSv1.3");
                default -> throw invalid("_protocols", word, "use tlsv1.0 to tlsv1.3, secure or all");
            };
            if (negated && enabled.isEmpty()) {
                enabled.addAll(ALL_PROTOCOLS);
            }
            if (negated) {
                enabled.removeAll(named);
            } else {
                enabled.addAll(named);
            }
        }
        List<String> ordered = ALL_PROTOCOLS.stream().filter(enabled::contains).toList();
        if (ordered.isEmpty() || Collections.indexOfSubList(ALL_PROTOCOLS, ordered) < 0) {
            throw invalid("_protocols", protocols, "enable at least one version, and skip none in between");
        }
        return ordered;
    }

    /** The cipher list for TLS 1.2 and older in OpenSSL's syntax, or null for the default. */
    @Nullable
    String cipherList() {
        return switch (ciphers.toLowerCase(Locale.ROOT)) {
            case "", "default", "secure", "fast", "normal" -> null;
            case "all" -> "ALL";
            default -> ciphers;
        };
    }

    List<String> tls13Suites() {
        if (tls13Ciphers.isBlank()) {
            return TLS13_DEFAULTS;
        }
        List<String> suites = new ArrayList<>(new LinkedHashSet<>(words(tls13Ciphers)));
        suites.removeAll(TLS13_UNAVAILABLE);
        if (suites.isEmpty() || !TLS13_DEFAULTS.containsAll(suites)) {
            throw invalid(
                    "13_ciphers",
                    tls13Ciphers,
                    "failed to set the TLSv1.3 cipher suites; choose from " + TLS13_DEFAULTS);
        }
        return suites;
    }

    boolean restrictsTls13Suites() {
        return tls13Suites().size() < TLS13_DEFAULTS.size()
                && enabledProtocols().contains("TLSv1.3");
    }

    /** The key exchange groups, best first. */
    List<Curve> curves() {
        if (curve.isBlank() || curve.equalsIgnoreCase("auto") || curve.equalsIgnoreCase("none")) {
            // Before version 18 PostgreSQL takes only P-256, and opening with another costs a round trip.
            return accepts ? List.of(Curve.values()) : List.of(Curve.P256, Curve.X25519, Curve.P384, Curve.P521);
        }
        for (Curve known : Curve.values()) {
            if (known.isCalled(curve)) {
                return List.of(known);
            }
        }
        throw invalid("_ecdhcurve", curve, "use auto, X25519, prime256v1, secp384r1 or secp521r1");
    }

    ConfigException invalid(String suffix, String value, String advice) {
        return new ConfigException("invalid " + name(suffix) + " \"" + value + "\": " + advice);
    }

    static List<String> words(String list) {
        return Arrays.stream(list.split("[,:\\s]+"))
                .filter(word -> !word.isEmpty())
                .toList();
    }
}
