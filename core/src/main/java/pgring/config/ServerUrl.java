package pgring.config;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;

/** The configuration that pools a libpq connection URL on loopback. Its errors never show the password. */
final class ServerUrl {
    static final String PLACE = "the URL";

    private static final Map<String, Key<?>> GLOBAL_PARAMETERS = Map.of(
            "sslmode", Keys.SERVER_TLS_SSLMODE,
            "sslrootcert", Keys.SERVER_TLS_CA_FILE,
            "sslcert", Keys.SERVER_TLS_CERT_FILE,
            "sslkey", Keys.SERVER_TLS_KEY_FILE,
            "sslprotocols", Keys.SERVER_TLS_PROTOCOLS,
            "connect_timeout", Keys.SERVER_CONNECT_TIMEOUT);

    private final String user;
    private final String password;
    private final Map<String, String> ofDatabase = new LinkedHashMap<>();
    private Settings settings;

    private ServerUrl(LibpqParameters parameters) {
        user = parameters.take("user", System.getProperty("user.name", ""));
        password = parameters.take("password", "");
        settings = Settings.DEFAULTS
                .with(Keys.LISTEN_ADDR, "127.0.0.1", PLACE)
                .with(Keys.POOL_MODE, "transaction", PLACE)
                .with(Keys.MAX_CLIENT_CONN, "10000", PLACE)
                .with(Keys.AUTH_TYPE, password.isEmpty() ? "trust" : "scram-sha-256", PLACE)
                .with(Keys.STATS_USERS, user.matches("[\\w.@-]*") ? user : quotedUser(), PLACE)
                .with(Keys.ADMIN_LISTEN, "127.0.0.1:9930", PLACE);
        parameters.forEach(this::accept);
    }

    static ServerUrl parse(String url, Map<String, String> environment) {
        return new ServerUrl(new LibpqParameters(url, environment));
    }

    private void accept(String name, String value) {
        Key<?> key = GLOBAL_PARAMETERS.get(name);
        if (key != null) {
            settings = settings.with(key, value, PLACE);
        } else {
            // Checked here and alone, so that an error names the variable that it came from.
            var _ = Options.of(Map.of(name, value), SectionKeys.OF_DATABASE);
            ofDatabase.put(name, value);
        }
    }

    String user() {
        return user;
    }

    /** Empty if there is none. */
    String password() {
        return password;
    }

    /** Then the server may know pgring by its Unix account. */
    boolean usesUnixSocket() {
        return Stream.of("host", "replicas")
                .flatMap(name -> Stream.of(ofDatabase.getOrDefault(name, "").split(",", -1)))
                .anyMatch(host -> new Endpoint(Text.trim(host), 0).isUnix());
    }

    Settings settings() {
        return settings;
    }

    /** The URL's database, or every database of the server if it names none. */
    Sections sections() {
        String name = ofDatabase.getOrDefault("dbname", DatabaseConfig.FALLBACK_NAME);
        if (name.equals(Config.CONSOLE_DATABASE)) {
            throw new ConfigException("database name \"pgbouncer\" is reserved for the console");
        }
        Options options = Options.of(ofDatabase, SectionKeys.OF_DATABASE);
        return new Sections(Map.of(name, new Sections.Definition(PLACE, options)), Map.of(), Map.of());
    }

    private String quotedUser() {
        return '"' + user.replace("\"", "\"\"") + '"';
    }
}
