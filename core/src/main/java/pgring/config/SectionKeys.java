package pgring.config;

import static pgring.config.Option.overriding;
import static pgring.config.Option.overridingUnlessZero;
import static pgring.config.ValueTypes.COUNT;
import static pgring.config.ValueTypes.NAME;
import static pgring.config.ValueTypes.SECRET;
import static pgring.config.ValueTypes.SQL;
import static pgring.config.ValueTypes.integer;
import static pgring.config.ValueTypes.keyword;

import java.util.Arrays;
import java.util.List;
import pgring.config.ValueType.Form;

/** The keys that lines of {@code [databases]}, {@code [users]} and {@code [peers]} may hold. */
final class SectionKeys {
    private static final ValueType<List<Integer>> PORTS = new ValueType<>(
            "port",
            Form.WORD,
            text -> Arrays.stream(text.split(",", -1))
                    .map(port -> Numbers.integer(Text.trim(port), 1, 65_535))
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
    static final Option<String> CONNECT_QUERY =
            Option.of("connect_query", SQL, "Runs on each new server connection before any client gets it.");
    static final Option<String> CLIENT_ENCODING = startupParameter("client_encoding");
    static final Option<String> DATESTYLE = startupParameter("datestyle");
    static final Option<String> TIMEZONE = startupParameter("timezone");
    static final Option<String> APPLICATION_NAME = startupParameter("application_name");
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

    static final List<Option<String>> STARTUP_PARAMETERS =
            List.of(CLIENT_ENCODING, DATESTYLE, TIMEZONE, APPLICATION_NAME);

    static final List<Option<?>> OF_DATABASE = List.of(
            HOST,
            PORT,
            DBNAME,
            USER,
            PASSWORD,
            CONNECT_QUERY,
            CLIENT_ENCODING,
            DATESTYLE,
            TIMEZONE,
            APPLICATION_NAME,
            LOAD_BALANCE_HOSTS,
            TARGET_SESSION_ATTRS,
            REPLICAS,
            overriding(Keys.POOL_MODE),
            overriding("pool_size", Keys.DEFAULT_POOL_SIZE),
            overriding(Keys.MIN_POOL_SIZE),
            overriding(Keys.RESERVE_POOL_SIZE),
            overriding("reserve_pool", Keys.RESERVE_POOL_SIZE),
            overridingUnlessZero(Keys.MAX_DB_CONNECTIONS),
            overridingUnlessZero(Keys.MAX_DB_CLIENT_CONNECTIONS),
            overridingUnlessZero(Keys.SERVER_LIFETIME),
            overriding(Keys.QUERY_WAIT_TIMEOUT),
            overriding(Keys.AUTH_USER),
            overriding(Keys.AUTH_QUERY),
            // PgBouncer loads an entry that names the console here, and refuses its logins.
            new Option<>("auth_dbname", NAME, Keys.AUTH_DBNAME, false, ""),
            overriding(Keys.MAX_POOL_WAITERS),
            overriding(Keys.MAX_ROUTE_IN_FLIGHT),
            overriding(Keys.MAX_ROUTE_WAITERS),
            overriding(Keys.MAX_REPLICA_LAG),
            overriding(Keys.REPLICA_FALLBACK),
            overriding(Keys.READ_YOUR_WRITES),
            overriding(Keys.REPLICA_PROBE_INTERVAL));

    static final List<Option<?>> OF_USER = List.of(
            overriding(Keys.POOL_MODE),
            overriding("pool_size", Keys.DEFAULT_POOL_SIZE),
            overriding(Keys.RESERVE_POOL_SIZE),
            overridingUnlessZero(Keys.MAX_USER_CONNECTIONS),
            overridingUnlessZero(Keys.MAX_USER_CLIENT_CONNECTIONS),
            overridingUnlessZero(Keys.QUERY_TIMEOUT),
            overridingUnlessZero(Keys.TRANSACTION_TIMEOUT),
            overridingUnlessZero(Keys.IDLE_TRANSACTION_TIMEOUT),
            overridingUnlessZero(Keys.CLIENT_IDLE_TIMEOUT),
            overriding(Keys.QUERY_WAIT_TIMEOUT),
            overriding(Keys.MAX_POOL_WAITERS),
            overriding(Keys.MAX_ROUTE_IN_FLIGHT),
            overriding(Keys.MAX_ROUTE_WAITERS));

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

    private static Option<String> startupParameter(String name) {
        return Option.of(name, NAME, "Sent to the server at login.");
    }
}
