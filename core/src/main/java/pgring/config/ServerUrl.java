package pgring.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A libpq connection URL, and the configuration that pools it on loopback. Its errors never show the password. */
final class ServerUrl {
    static final String PLACE = "the URL";

    private static final Pattern PARTS =
            Pattern.compile("(?i:postgres(?:ql)?)://(?:([^/?]*)@)?([^/?]*)(?:/([^?]*))?(?:\\?(.*))?");
    /** An @ after the host, other than in the value of a parameter that may hold one. */
    private static final Pattern STRAY_AT =
            Pattern.compile("(?:^|[?&])(?!(?:user|password|host|application_name)=)[^?&@]*@");

    private static final String ENCODING_HINT = "percent-encode any / ? @ or % in the password, as in %2F";

    private static final Map<String, Key<?>> GLOBAL_PARAMETERS = Map.of(
            "sslmode", Keys.SERVER_TLS_SSLMODE,
            "sslrootcert", Keys.SERVER_TLS_CA_FILE,
            "sslcert", Keys.SERVER_TLS_CERT_FILE,
            "sslkey", Keys.SERVER_TLS_KEY_FILE,
            "connect_timeout", Keys.SERVER_CONNECT_TIMEOUT);

    private final String user;
    private final String password;
    private final Map<String, String> parameters;

    private ServerUrl(String user, String password, Map<String, String> parameters) {
        this.user = user;
        this.password = password;
        this.parameters = parameters;
    }

    static ServerUrl parse(String url, Map<String, String> environment) {
        Matcher parts = PARTS.matcher(Text.trim(url));
        if (!parts.matches()) {
            throw new ConfigException("expected postgres://user:password@host:port/database");
        }
        // A password with a raw / or ? ends the authority early, and its pieces would be taken for other parts.
        if (STRAY_AT.matcher(Text.trim(url).substring(parts.end(2))).find()) {
            throw new ConfigException(ENCODING_HINT);
        }
        Map<String, String> parameters = new LinkedHashMap<>();
        String[] credentials = Objects.requireNonNullElse(parts.group(1), "").split(":", 2);
        putUnlessEmpty(parameters, "user", credentials[0]);
        putUnlessEmpty(parameters, "password", credentials.length > 1 ? credentials[1] : null);
        putUnlessEmpty(
                parameters, "host", parts.group(2).startsWith(":") ? "localhost" + parts.group(2) : parts.group(2));
        putUnlessEmpty(parameters, "dbname", parts.group(3));
        for (String pair : Objects.requireNonNullElse(parts.group(4), "").split("&", -1)) {
            int equals = pair.indexOf('=');
            if (equals > 0) {
                putUnlessEmpty(
                        parameters,
                        decode(pair.substring(0, equals)).toLowerCase(Locale.ROOT),
                        pair.substring(equals + 1));
            } else if (!pair.isEmpty()) {
                throw new ConfigException("expected name=value after ? and &; " + ENCODING_HINT);
            }
        }
        applyLibpqRules(parameters);
        String user = take(parameters, "user", environment.getOrDefault("PGUSER", System.getProperty("user.name", "")));
        return new ServerUrl(
                user, take(parameters, "password", environment.getOrDefault("PGPASSWORD", "")), parameters);
    }

    /** A URL must give no less protection here than it gives psql. */
    private static void applyLibpqRules(Map<String, String> parameters) {
        if (!take(parameters, "channel_binding", "prefer").equals("prefer")) {
            throw new ConfigException(
                    "channel_binding can only be prefer: it is used whenever the server offers it. To be sure of the server, use sslmode=verify-full");
        }
        if ("system".equals(parameters.get("sslrootcert"))) {
            parameters.remove("sslrootcert");
            parameters.put("sslmode", "verify-full");
        } else if (parameters.containsKey("sslrootcert") && "require".equalsIgnoreCase(parameters.get("sslmode"))) {
            parameters.put("sslmode", "verify-ca");
        }
    }

    String user() {
        return user;
    }

    /** Empty if there is none. */
    String password() {
        return password;
    }

    Settings settings() {
        Settings settings = Settings.DEFAULTS
                .with(Keys.LISTEN_ADDR, "127.0.0.1", PLACE)
                .with(Keys.POOL_MODE, "transaction", PLACE)
                .with(Keys.MAX_CLIENT_CONN, "10000", PLACE)
                .with(Keys.AUTH_TYPE, password.isEmpty() ? "trust" : "scram-sha-256", PLACE)
                .with(Keys.STATS_USERS, user.matches("[\\w.@-]*") ? user : quotedUser(), PLACE)
                .with(Keys.ADMIN_LISTEN, "127.0.0.1:9930", PLACE);
        for (Map.Entry<String, String> parameter : parameters.entrySet()) {
            Key<?> key = GLOBAL_PARAMETERS.get(parameter.getKey());
            if (key != null) {
                settings = settings.with(key, parameter.getValue(), PLACE);
            }
        }
        return settings;
    }

    /** The URL's database, or every database of the server if it names none. */
    Sections sections() {
        Map<String, String> pairs = new LinkedHashMap<>(parameters);
        pairs.keySet().removeAll(GLOBAL_PARAMETERS.keySet());
        pairs.putIfAbsent("host", "localhost");
        String name = pairs.getOrDefault("dbname", DatabaseConfig.FALLBACK_NAME);
        if (name.equals(Config.CONSOLE_DATABASE)) {
            throw new ConfigException("database name \"pgbouncer\" is reserved for the console");
        }
        Options options = Options.of(pairs, SectionKeys.OF_DATABASE);
        return new Sections(Map.of(name, new Sections.Definition(PLACE, options)), Map.of(), Map.of());
    }

    private String quotedUser() {
        return '"' + user.replace("\"", "\"\"") + '"';
    }

    private static String take(Map<String, String> parameters, String name, String otherwise) {
        return Objects.requireNonNullElse(parameters.remove(name), otherwise);
    }

    private static void putUnlessEmpty(Map<String, String> parameters, String name, @Nullable String encoded) {
        if (encoded != null && !encoded.isEmpty()) {
            parameters.put(name, decode(encoded));
        }
    }

    private static String decode(String encoded) {
        String decoded;
        try {
            // To libpq a plus is a plus, and only in a web form a space.
            decoded = URLDecoder.decode(encoded.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException e) {
            throw new ConfigException("a % is not followed by two hex digits; " + ENCODING_HINT);
        }
        if (decoded.indexOf('\0') >= 0 || decoded.indexOf('\ufffd') >= 0) {
            throw new ConfigException("its percent-encoded bytes are not UTF-8 text");
        }
        return decoded;
    }
}
