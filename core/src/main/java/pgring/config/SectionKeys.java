package pgring.config;

import static pgring.config.Option.overriding;
import static pgring.config.ValueTypes.COUNT;
import static pgring.config.ValueTypes.NAME;
import static pgring.config.ValueTypes.PATH;
import static pgring.config.ValueTypes.SECRET;
import static pgring.config.ValueTypes.SQL;
import static pgring.config.ValueTypes.integer;
import static pgring.config.ValueTypes.keyword;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import pgring.config.Key.Trait;
import pgring.config.ValueType.Form;

/**
 * The keys that lines of {@code [databases]}, {@code [users]} and {@code [peers]} may hold: those declared here, and the
 * global keys whose {@link Trait traits} say so.
 */
final class SectionKeys {
    private static final ValueType<List<Integer>> PORTS = new ValueType<>(
            "port",
            Form.WORD,
            text -> Arrays.stream(text.split(",", -1))
                    .map(port -> Numbers.integer(Text.trim(port), 1, 65_535))
                    .toList(),
            null);

    private static final ValueType<List<Integer>> WEIGHTS = new ValueType<>(
            "numbers",
            Form.WORD,
            text -> Arrays.stream(text.split(",", -1))
                    .map(weight -> Numbers.integer(Text.trim(weight), 0, 1000))
                    .toList(),
            null);

    static final Option<String> HOST = Option.of(
            "host",
            NAME,
            "A host name, IP address, socket directory (`/dir`) or abstract socket (`@name`), or several with commas. Each may end in `:port`, with an IPv6 address in brackets. Without it, the socket in `unix_socket_dir`.");
    static final Option<List<Integer>> PORT =
            Option.of("port", PORTS, "One port for all hosts, or one for each. The default is 5432.");
    static final Option<String> DBNAME =
            Option.of("dbname", NAME, "The database on the server. The default is the name that the client asked for.");
    static final Option<String> USER = Option.of(
            "user",
            NAME,
            "Logs in to the server as this user whoever the client is, so that all clients share one pool.");
    static final Option<String> PASSWORD =
            Option.of("password", SECRET, "The password of `user`. The default is its secret in the userlist.");
    static final Option<String> PASSWORD_COMMAND = Option.of(
            "password_command",
            SECRET,
            "A shell command that prints the user's [password for servers](authentication.md#passwords-that-change).");
    static final Option<String> PASSWORD_FILE = Option.of("password_file", PATH, "A file that holds that password.");
    static final Option<String> PASSWORD_ENV =
            Option.of("password_env", NAME, "An environment variable that holds that password.");
    static final Option<String> CONNECT_QUERY =
            Option.of("connect_query", SQL, "Runs on each new server connection before any client gets it.");
    static final Option<String> CLIENT_ENCODING = startupParameter("client_encoding");
    static final Option<String> DATESTYLE = startupParameter("datestyle");
    static final Option<String> TIMEZONE = startupParameter("timezone");
    static final Option<String> APPLICATION_NAME = startupParameter("application_name");
    static final Option<String> OPTIONS = startupParameter("options");
    static final Option<LoadBalanceHosts> LOAD_BALANCE_HOSTS = Option.of(
            "load_balance_hosts",
            keyword(LoadBalanceHosts.values()),
            "New connections go to each host in turn (the default), or with `disable` to one host until it fails.");
    static final Option<TargetSessionAttrs> TARGET_SESSION_ATTRS = Option.of(
            "target_session_attrs",
            keyword(TargetSessionAttrs.values()),
            "With `read-write`, only a host that accepts writes is used, so the pool follows a promotion. The default is `any`.");
    static final Option<String> REPLICAS =
            Option.of("replicas", NAME, "Standbys that may serve reads, written like `host`.");
    static final Option<List<Integer>> REPLICA_WEIGHTS = Option.of(
            "replica_weights",
            WEIGHTS,
            "Each replica's share of the reads, from 0 to 1000, in the order of `replicas`. The default is 1 for each.");

    static final List<Option<String>> STARTUP_PARAMETERS =
            List.of(CLIENT_ENCODING, DATESTYLE, TIMEZONE, APPLICATION_NAME, OPTIONS);

    static final List<Option<?>> OF_DATABASE = withOverrides(
            Trait.PER_DATABASE,
            HOST,
            PORT,
            DBNAME,
            USER,
            PASSWORD,
            PASSWORD_COMMAND,
            PASSWORD_FILE,
            PASSWORD_ENV,
            CONNECT_QUERY,
            CLIENT_ENCODING,
            DATESTYLE,
            TIMEZONE,
            APPLICATION_NAME,
            OPTIONS,
            LOAD_BALANCE_HOSTS,
            TARGET_SESSION_ATTRS,
            REPLICAS,
            REPLICA_WEIGHTS,
            overriding("reserve_pool", Keys.RESERVE_POOL_SIZE));

    static final List<Option<?>> OF_USER = withOverrides(Trait.PER_USER, PASSWORD_COMMAND, PASSWORD_FILE, PASSWORD_ENV);

    static final Option<String> PEER_HOST =
            Option.of("host", NAME, "The peer's host name, IP address or socket directory. Required.");
    static final Option<Integer> PEER_PORT =
            Option.of("port", integer(1, 65_535), "The peer's port. The default is 6432.");
    static final Option<Integer> PEER_POOL_SIZE = Option.of(
            "pool_size",
            COUNT,
            "Cancel requests that may be on their way to the peer at once. The default is `default_pool_size`.");

    static final List<Option<?>> OF_PEER = List.of(PEER_HOST, PEER_PORT, PEER_POOL_SIZE);

    private SectionKeys() {}

    private static List<Option<?>> withOverrides(Trait scope, Option<?>... own) {
        Stream<Option<?>> overrides = Keys.GROUPS.stream()
                .flatMap(group -> group.keys().stream())
                .filter(key -> key.has(scope))
                .map(SectionKeys::onALine);
        return Stream.concat(Stream.of(own), overrides).toList();
    }

    private static Option<?> onALine(Key<?> key) {
        if (key.equals(Keys.AUTH_DBNAME)) {
            // PgBouncer loads an entry that names the console here, and refuses its logins.
            return new Option<>(key.name(), NAME, Keys.AUTH_DBNAME, "");
        }
        return overriding(key.equals(Keys.DEFAULT_POOL_SIZE) ? "pool_size" : key.name(), key);
    }

    private static Option<String> startupParameter(String name) {
        return Option.of(name, NAME, "Sent to the server at login.");
    }
}
