package pgring.config;

import static java.util.Map.entry;
import static java.util.Objects.requireNonNullElse;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/**
 * What psql would connect with: the URL's parameters, then the {@code PG} variables, then the files in
 * {@code ~/.postgresql}. Whatever pgring cannot honour is refused, so a URL gives no less protection here than there.
 */
final class LibpqParameters {
    private static final Map<String, String> VARIABLES = Map.ofEntries(
            entry("PGHOST", "host"),
            entry("PGHOSTADDR", "hostaddr"),
            entry("PGPORT", "port"),
            entry("PGDATABASE", "dbname"),
            entry("PGUSER", "user"),
            entry("PGPASSWORD", "password"),
            entry("PGPASSFILE", "passfile"),
            entry("PGSERVICE", "service"),
            entry("PGOPTIONS", "options"),
            entry("PGAPPNAME", "application_name"),
            entry("PGCLIENTENCODING", "client_encoding"),
            entry("PGDATESTYLE", "datestyle"),
            entry("PGTZ", "timezone"),
            entry("PGGEQO", "geqo"),
            entry("PGCONNECT_TIMEOUT", "connect_timeout"),
            entry("PGTARGETSESSIONATTRS", "target_session_attrs"),
            entry("PGLOADBALANCEHOSTS", "load_balance_hosts"),
            entry("PGCHANNELBINDING", "channel_binding"),
            entry("PGREQUIREAUTH", "require_auth"),
            entry("PGREQUIREPEER", "requirepeer"),
            entry("PGGSSENCMODE", "gssencmode"),
            entry("PGMINPROTOCOLVERSION", "min_protocol_version"),
            entry("PGMAXPROTOCOLVERSION", "max_protocol_version"),
            entry("PGSSLMODE", "sslmode"),
            entry("PGSSLNEGOTIATION", "sslnegotiation"),
            entry("PGSSLCERT", "sslcert"),
            entry("PGSSLKEY", "sslkey"),
            entry("PGSSLCERTMODE", "sslcertmode"),
            entry("PGSSLROOTCERT", "sslrootcert"),
            entry("PGSSLCRL", "sslcrl"),
            entry("PGSSLCRLDIR", "sslcrldir"),
            entry("PGSSLSNI", "sslsni"),
            entry("PGSSLCOMPRESSION", "sslcompression"),
            entry("PGSSLMINPROTOCOLVERSION", "ssl_min_protocol_version"),
            entry("PGSSLMAXPROTOCOLVERSION", "ssl_max_protocol_version"));

    /** Parameters that pgring has no setting for, with the values that describe what it does anyway. */
    private static final Map<String, List<String>> FIXED = Map.ofEntries(
            entry("channel_binding", List.of("prefer")),
            entry("gssencmode", List.of("disable", "prefer")),
            entry("sslnegotiation", List.of("postgres")),
            entry("sslcertmode", List.of("allow")),
            entry("sslsni", List.of("1")),
            entry("sslcompression", List.of("0")),
            entry("min_protocol_version", List.of("3.0")),
            entry("max_protocol_version", List.of("3.2", "latest")),
            entry("hostaddr", List.of()),
            entry("passfile", List.of()),
            entry("service", List.of()),
            entry("geqo", List.of()),
            entry("require_auth", List.of()),
            entry("requirepeer", List.of()),
            entry("sslcrl", List.of()),
            entry("sslcrldir", List.of()),
            entry("sslpassword", List.of()));

    private static final List<String> TLS_VERSIONS = List.of("tlsv1", "tlsv1.1", "tlsv1.2", "tlsv1.3");

    private final Map<String, String> values = new LinkedHashMap<>();

    /** The variable or file that a value came from, for errors. */
    private final Map<String, String> origins = new HashMap<>();

    LibpqParameters(String url, Map<String, String> environment) {
        values.putAll(UrlSyntax.parameters(Text.trim(Text.fromSystem(url))));
        VARIABLES.forEach((variable, name) -> {
            String value = environment.get(variable);
            if (value != null) {
                fillIn(name, value, variable);
            }
        });
        if (environment.getOrDefault("PGREQUIRESSL", "").startsWith("1")) {
            fillIn("sslmode", "require", "PGREQUIRESSL");
        }
        // An empty value has kept the variable out, and now stands for the default.
        values.values().removeIf(String::isEmpty);
        settleHosts();
        settleTls(environment.getOrDefault("HOME", System.getProperty("user.home", "")) + "/.postgresql/");
        // The locale of pgring's process says nothing about its clients.
        values.remove("client_encoding", "auto");
        if (values.containsKey("password")) {
            values.remove("passfile");
        }
        forEach(LibpqParameters::refuseIfUnsupported);
        values.keySet().removeAll(FIXED.keySet());
    }

    /** Removes a parameter, and returns its value. */
    String take(String name, String otherwise) {
        return requireNonNullElse(values.remove(name), otherwise);
    }

    /** Visits what has not been taken. A complaint gets the name of the variable that is to blame, if one is. */
    void forEach(BiConsumer<String, String> action) {
        values.forEach((name, value) -> {
            try {
                action.accept(name, value);
            } catch (ConfigException e) {
                String origin = origins.get(name);
                throw origin == null ? e : new ConfigException(origin + ": " + e.getMessage());
            }
        });
    }

    private void fillIn(String name, String value, String origin) {
        if (!values.containsKey(name)) {
            values.put(name, ConfigException.at(origin, () -> Text.fromSystem(value)));
            origins.put(name, origin);
        }
    }

    private void settleHosts() {
        values.put("host", withDefault(take("host", ""), "localhost"));
        values.put("port", withDefault(take("port", ""), "5432"));
        // libpq tries the hosts in the order given, where a line of [databases] takes them in turn.
        String order = take("load_balance_hosts", "disable");
        values.put("load_balance_hosts", order.equals("random") ? "round-robin" : order);
    }

    private void settleTls(String directory) {
        if (values.remove("sslrootcert", "system")) {
            if (!values.computeIfAbsent("sslmode", _ -> "verify-full").equalsIgnoreCase("verify-full")) {
                throw new ConfigException("sslrootcert=system needs sslmode=verify-full");
            }
        } else if (values.getOrDefault("sslmode", "").matches("(?i)require|verify.*")) {
            fillInIfPresent("sslrootcert", directory + "root.crt");
        }
        if (values.containsKey("sslrootcert") && "require".equalsIgnoreCase(values.get("sslmode"))) {
            values.put("sslmode", "verify-ca");
        }
        if (values.getOrDefault("sslmode", "").matches("(?i)verify.*")) {
            fillInIfPresent("sslcrl", directory + "root.crl");
        }
        fillInIfPresent("sslcert", directory + "postgresql.crt");
        if (values.containsKey("sslcert")) {
            fillInIfPresent("sslkey", directory + "postgresql.key");
        }
        int oldest = tlsVersion("ssl_min_protocol_version", "tlsv1.2");
        int newest = tlsVersion("ssl_max_protocol_version", "tlsv1.3");
        if (oldest > newest) {
            throw new ConfigException("ssl_min_protocol_version is above ssl_max_protocol_version");
        }
        String versions = String.join(",", TLS_VERSIONS.subList(oldest, newest + 1));
        if (!versions.equals("tlsv1.2,tlsv1.3")) {
            // To server_tls_protocols, a bare tlsv1 is every version.
            values.put("sslprotocols", versions.replaceFirst("^tlsv1(?!\\.)", "tlsv1.0"));
        }
    }

    private int tlsVersion(String name, String otherwise) {
        int index = TLS_VERSIONS.indexOf(take(name, otherwise).toLowerCase(Locale.ROOT));
        if (index < 0) {
            throw new ConfigException(
                    origins.getOrDefault(name, name) + " is not one of TLSv1, TLSv1.1, TLSv1.2, TLSv1.3");
        }
        return index;
    }

    private void fillInIfPresent(String name, String file) {
        if (Files.exists(Path.of(ConfigException.at("HOME", () -> ValueTypes.PATH.parse(file))))) {
            fillIn(name, file, file);
        }
    }

    private static void refuseIfUnsupported(String name, String value) {
        List<String> allowed = FIXED.get(name);
        if (allowed != null && !allowed.contains(value)) {
            throw new ConfigException(name
                    + (allowed.isEmpty() ? " is not supported" : " can only be " + String.join(" or ", allowed))
                    + (name.equals("channel_binding")
                            ? ": it is used whenever the server offers it. To be sure of the server, use sslmode=verify-full"
                            : ""));
        }
    }

    private static String withDefault(String list, String otherwise) {
        return Arrays.stream(list.split(",", -1))
                .map(item -> item.isEmpty() ? otherwise : item)
                .collect(Collectors.joining(","));
    }
}
