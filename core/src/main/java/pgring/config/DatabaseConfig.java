package pgring.config;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One entry of {@code [databases]}, or a database made from the {@code *} entry. Immutable. */
public final class DatabaseConfig {
    static final String FALLBACK_NAME = "*";
    private static final List<Integer> DEFAULT_PORT = List.of(5432);
    private static final List<Key<?>> TLS_KEYS = List.of(
            Keys.SERVER_TLS_SSLMODE,
            Keys.SERVER_TLS_CA_FILE,
            Keys.SERVER_TLS_CERT_FILE,
            Keys.SERVER_TLS_KEY_FILE,
            Keys.SERVER_TLS_NAME);

    private final String name;
    private final boolean auto;
    private final Options options;
    private final List<Endpoint> hosts;
    private final List<Endpoint> replicas;

    private DatabaseConfig(String name, boolean auto, Options options, List<Endpoint> hosts, List<Endpoint> replicas) {
        this.name = name;
        this.auto = auto;
        this.options = options;
        this.hosts = hosts;
        this.replicas = replicas;
    }

    static DatabaseConfig of(String name, Options options, String unixSocketDir) {
        List<Integer> ports = requireNonNullElse(options.get(SectionKeys.PORT), DEFAULT_PORT);
        String host = options.get(SectionKeys.HOST);
        String replicas = options.get(SectionKeys.REPLICAS);
        PasswordSource source = PasswordSource.of(options);
        if (source != null && options.get(SectionKeys.USER) == null) {
            throw new ConfigException(source + " needs user=; or put it on that user's line in [users]");
        }
        List<Endpoint> standbys = replicas == null
                ? List.of()
                : ConfigException.at("replicas", () -> Endpoint.parseList(replicas, ports.subList(0, 1)));
        List<Integer> weights = options.get(SectionKeys.REPLICA_WEIGHTS);
        if (weights != null && weights.size() != standbys.size()) {
            throw new ConfigException(
                    "replica_weights has " + weights.size() + " numbers for " + standbys.size() + " replicas");
        }
        return new DatabaseConfig(
                name,
                false,
                options,
                host == null
                        ? localSocket(unixSocketDir, ports)
                        : ConfigException.at("host", () -> Endpoint.parseList(host, ports)),
                standbys);
    }

    private static List<Endpoint> localSocket(String directory, List<Integer> ports) {
        if (directory.isEmpty()) {
            throw new ConfigException("host is needed, since unix_socket_dir is empty");
        }
        String absolute = directory.startsWith("@")
                ? directory
                : Path.of(directory).toAbsolutePath().toString();
        return ports.stream().map(port -> new Endpoint(absolute, port)).toList();
    }

    /** This {@code *} entry, as the database that a client asked for. */
    DatabaseConfig named(String requested) {
        return new DatabaseConfig(requested, true, options, hosts, replicas);
    }

    /** The name that clients use. */
    public String name() {
        return name;
    }

    /** Whether it was made from the {@code *} entry. */
    public boolean auto() {
        return auto;
    }

    /** The name on the server. */
    public String dbname() {
        return requireNonNullElse(options.get(SectionKeys.DBNAME), name);
    }

    /** {@code host} as written, for SHOW DATABASES. */
    public @Nullable String host() {
        return options.get(SectionKeys.HOST);
    }

    /** The port of the first host. */
    public int port() {
        return hosts.getFirst().port();
    }

    /** Where to connect; never empty. */
    public List<Endpoint> hosts() {
        return hosts;
    }

    public List<Endpoint> replicas() {
        return replicas;
    }

    public boolean hasReplicaWeights() {
        return options.get(SectionKeys.REPLICA_WEIGHTS) != null;
    }

    /** The share of the reads for the replica at this index. */
    public int replicaWeight(int replica) {
        List<Integer> weights = options.get(SectionKeys.REPLICA_WEIGHTS);
        return weights == null || replica >= weights.size() ? 1 : weights.get(replica);
    }

    public @Nullable String forcedUser() {
        return options.get(SectionKeys.USER);
    }

    /** The user that a client's server connections log in as. */
    public String serverUser(String clientUser) {
        return requireNonNullElse(forcedUser(), clientUser);
    }

    /** The forced user's password, if the entry gives one. */
    public @Nullable String password() {
        return forcedUser() == null ? null : options.get(SectionKeys.PASSWORD);
    }

    @Nullable
    PasswordSource passwordSource() {
        return PasswordSource.of(options);
    }

    public @Nullable String connectQuery() {
        return options.get(SectionKeys.CONNECT_QUERY);
    }

    /** What the entry adds to a server's StartupMessage, besides user and database. */
    public Map<String, String> startupParameters() {
        Map<String, String> parameters = new LinkedHashMap<>();
        for (Option<String> option : SectionKeys.STARTUP_PARAMETERS) {
            String value = options.get(option);
            if (value != null) {
                parameters.put(option.name(), value);
            }
        }
        return parameters;
    }

    public LoadBalanceHosts loadBalanceHosts() {
        return requireNonNullElse(options.get(SectionKeys.LOAD_BALANCE_HOSTS), LoadBalanceHosts.ROUND_ROBIN);
    }

    public TargetSessionAttrs targetSessionAttrs() {
        return requireNonNullElse(options.get(SectionKeys.TARGET_SESSION_ATTRS), TargetSessionAttrs.ANY);
    }

    /** The entry's own value for a global key; {@code pool_size} is under {@code DEFAULT_POOL_SIZE}. */
    public <T> @Nullable T override(Key<T> key) {
        return options.override(key);
    }

    /** Whether the entry sets any {@code server_tls_} key itself. */
    public boolean hasOwnTls() {
        return TLS_KEYS.stream().anyMatch(key -> override(key) != null);
    }

    /** The name of its line in {@code [databases]}. */
    public String entryName() {
        return auto ? FALLBACK_NAME : name;
    }

    /** Whether server connections opened under one entry may go on under the other. A new password lets them. */
    public boolean sameServer(DatabaseConfig other) {
        return dbname().equals(other.dbname())
                && hosts.equals(other.hosts)
                && replicas.equals(other.replicas)
                && Objects.equals(forcedUser(), other.forcedUser())
                && Objects.equals(connectQuery(), other.connectQuery())
                && startupParameters().equals(other.startupParameters())
                && TLS_KEYS.stream().allMatch(key -> Objects.equals(override(key), other.override(key)))
                && loadBalanceHosts() == other.loadBalanceHosts()
                && targetSessionAttrs() == other.targetSessionAttrs();
    }

    @Override
    public String toString() {
        return name + " -> " + dbname() + " at " + hosts;
    }
}
