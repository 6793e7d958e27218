package pgring.config;

import java.net.InetAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One complete, checked and immutable configuration. Any thread may read it. */
public final class Config {
    /** The database name of the console. */
    public static final String CONSOLE_DATABASE = "pgbouncer";

    /** What came from the ini file or URL, apart from the global keys. */
    record Origin(Sections sections, List<Path> files, List<String> notices) {}

    /** A freshly read configuration that is fit to apply, and the keys whose new values must wait for a restart. */
    public record Reloaded(Config config, List<Key<?>> needRestart) {}

    private final Settings settings;
    private final Origin origin;
    private final Userlist userlist;
    private final AccessRules access;
    private final SortedMap<String, DatabaseConfig> databases = new TreeMap<>();
    private final @Nullable DatabaseConfig fallback;
    private final SortedMap<String, UserConfig> users = new TreeMap<>();
    private final SortedMap<Integer, PeerConfig> peers = new TreeMap<>();

    Config(Settings settings, Origin origin, Userlist userlist, AccessRules access) {
        settings.checkCombinations();
        this.settings = settings;
        this.origin = origin;
        this.userlist = userlist;
        this.access = access;
        Sections sections = origin.sections();
        String socketDir = settings.get(Keys.UNIX_SOCKET_DIR);
        int poolSize = settings.get(Keys.DEFAULT_POOL_SIZE);
        int peerPoolSize = poolSize > 0 ? poolSize : settings.get(Keys.MAX_CLIENT_CONN);
        sections.databases()
                .forEach((name, line) -> databases.put(
                        name,
                        ConfigException.at(line.place(), () -> DatabaseConfig.of(name, line.options(), socketDir))));
        sections.users()
                .forEach((name, line) ->
                        users.put(name, ConfigException.at(line.place(), () -> new UserConfig(name, line.options()))));
        sections.peers()
                .forEach((id, line) -> peers.put(
                        id, ConfigException.at(line.place(), () -> PeerConfig.of(id, line.options(), peerPoolSize))));
        this.fallback = databases.remove(DatabaseConfig.FALLBACK_NAME);
    }

    /** Reads a configuration from text, for tests and the simulator. {@code userlist} stands in for {@code auth_file}. */
    public static Config parse(String ini, String userlist) {
        Reading reading = new Reading();
        IniReader reader = new IniReader(reading, Settings.DEFAULTS);
        reader.read(Line.split("ini", ini));
        Origin origin = new Origin(reader.sections(), reading.files(), reading.notices());
        Userlist users = Userlist.parse(Line.split("userlist", userlist), List.of());
        return new Config(reader.settings(), origin, users, AccessRules.load(reader.settings()));
    }

    public <T> T get(Key<T> key) {
        return settings.get(key);
    }

    /** The database's value, else the global one. */
    public <T> T get(Key<T> key, DatabaseConfig database) {
        T own = database.override(key);
        return own != null ? own : get(key);
    }

    /** The user's value, else the global one. */
    public <T> T get(Key<T> key, UserConfig user) {
        T own = user.override(key);
        return own != null ? own : get(key);
    }

    /** The user's value, else the database's, else the global one. */
    public <T> T get(Key<T> key, DatabaseConfig database, UserConfig user) {
        T own = user.override(key);
        return own != null ? own : get(key, database);
    }

    /** The value as {@code SHOW CONFIG} prints it, with a secret masked. */
    public String text(Key<?> key) {
        return settings.text(key);
    }

    /** Whether the key was given a value, even its default one. */
    public boolean isSet(Key<?> key) {
        return settings.isSet(key);
    }

    /** The entry of that name, else one made from {@code *}. The console is never one. */
    public @Nullable DatabaseConfig database(String name) {
        DatabaseConfig listed = databases.get(name);
        if (listed != null || fallback == null || name.equals(CONSOLE_DATABASE)) {
            return listed;
        }
        return fallback.named(name);
    }

    /** The entries of {@code [databases]} by name, without {@code *}. */
    public List<DatabaseConfig> databases() {
        return List.copyOf(databases.values());
    }

    /** The {@code *} entry. */
    public @Nullable DatabaseConfig fallbackDatabase() {
        return fallback;
    }

    /** The entries, {@code *} among them, that set a {@code server_tls_} key themselves. */
    public List<DatabaseConfig> databasesWithOwnTls() {
        return Stream.concat(databases.values().stream(), Stream.ofNullable(fallback))
                .filter(DatabaseConfig::hasOwnTls)
                .toList();
    }

    /** The entries of {@code [users]} by name. */
    public List<UserConfig> users() {
        return List.copyOf(users.values());
    }

    /** The user's entry, or one that overrides nothing. */
    public UserConfig user(String name) {
        UserConfig listed = users.get(name);
        return listed != null ? listed : new UserConfig(name, Options.NONE);
    }

    /** Whether {@code [users]} has an entry of that name. */
    public boolean hasUser(String name) {
        return users.containsKey(name);
    }

    /** Everyone in the userlist or in {@code [users]}. */
    public SortedSet<String> userNames() {
        TreeSet<String> names = new TreeSet<>(users.keySet());
        userlist.names().forEach(names::add);
        return names;
    }

    /** The size of {@link #userNames}, without making it. */
    public int userCount() {
        return userlist.size()
                + (int) users.keySet().stream()
                        .filter(name -> secret(name) == null)
                        .count();
    }

    Settings settings() {
        return settings;
    }

    Origin origin() {
        return origin;
    }

    AccessRules access() {
        return access;
    }

    Userlist userlist() {
        return userlist;
    }

    /** The userlist's secret as written. It is empty for a user who is listed without one and so has no password. */
    public @Nullable String secret(String user) {
        List<String> secrets = secrets(user);
        return secrets.isEmpty() ? null : secrets.getFirst();
    }

    /** The same, followed by the second secret of a user who has one. None for a user who is not listed. */
    public List<String> secrets(String user) {
        return userlist.secrets(user);
    }

    /** Whether at least half of the userlist's secrets are SCRAM verifiers. */
    public boolean secretsAreMostlyVerifiers() {
        return userlist.mostlyVerifiers();
    }

    /** The entries of {@code [peers]} by id, which may include this instance's own. */
    public List<PeerConfig> peers() {
        return List.copyOf(peers.values());
    }

    public @Nullable PeerConfig peer(int id) {
        return peers.get(id);
    }

    /** Empty unless {@code auth_type} is {@code hba}. */
    public Hba hba() {
        return access.hba();
    }

    public Ident ident() {
        return access.ident();
    }

    /** How a client must authenticate, by {@code auth_type} or the hba file. The parameters are {@link Hba#match}'s. */
    public AuthRule authRule(
            String database, String user, @Nullable InetAddress address, boolean tls, boolean physicalReplication) {
        AuthRule forAll = access.forAll();
        return forAll != null ? forAll : hba().match(database, user, address, tls, physicalReplication);
    }

    /** Every rule that a client may meet. */
    public List<AuthRule> authRules() {
        return access.rules();
    }

    /** Whether a rule lets the proven name, such as a Unix account or a certificate's, log in as {@code user}. */
    public boolean permits(AuthRule rule, String systemName, String user) {
        String map = rule.map();
        return map == null ? systemName.equals(user) : ident().permits(map, systemName, user);
    }

    public PoolSettings poolSettings(DatabaseConfig database, String serverUser) {
        return PoolSettings.resolve(this, database, user(serverUser));
    }

    /** The SQL of a health check, which may be the empty query, or null when checks are off. */
    public @Nullable String serverCheckQuery() {
        String query = get(Keys.SERVER_CHECK_QUERY);
        if (query.isEmpty()) {
            return null;
        }
        return query.equals(Keys.SERVER_CHECK_QUERY.defaultText()) ? "" : query;
    }

    /** {@code admin_listen}, or null when the HTTP API is off. */
    public @Nullable Endpoint adminAddress() {
        String text = get(Keys.ADMIN_LISTEN);
        return text.isEmpty() ? null : Endpoint.parseListenAddress(text);
    }

    /** This configuration after the console's SET. It reads files if the key decides which ones hold users or rules. */
    public Config with(String name, String value) {
        Key<?> key = Keys.require(name);
        if (!key.reloadable()) {
            throw new ConfigException(key + " cannot be changed without a restart");
        }
        Settings changed = settings.with(key, value, Settings.CONSOLE);
        return new Config(
                changed,
                origin,
                key.equals(Keys.AUTH_FILE) ? Userlist.load(changed, userlist) : userlist,
                AccessRules.KEYS.contains(key) ? AccessRules.load(changed) : access);
    }

    /** This configuration, with every key that cannot change while running put back to its running value. */
    public Reloaded keepingStartupKeysOf(Config running) {
        Settings merged = settings;
        List<Key<?>> needRestart = new ArrayList<>();
        for (Key<?> key : Keys.all()) {
            if (!key.reloadable() && !get(key).equals(running.get(key))) {
                merged = merged.withValueOf(key, running.settings);
                if (!key.has(Key.Trait.NO_MEANING)) {
                    needRestart.add(key);
                }
            }
        }
        return new Reloaded(new Config(merged, origin, userlist, access), List.copyOf(needRestart));
    }

    /** What the operator should be told once: settings that load but do not do what they seem to. */
    public List<String> notices() {
        List<String> emptyUserlist = userlist.size() == 0 && !userlist.files().isEmpty()
                ? List.of(settings.describe(Keys.AUTH_FILE) + " lists no users")
                : List.of();
        return Stream.of(settings.notices(), origin.notices(), emptyUserlist, access.notices())
                .flatMap(List::stream)
                .toList();
    }

    /** The files that were read, as absolute paths with their links unresolved. */
    public List<Path> files() {
        return Stream.of(origin.files(), userlist.files(), access.files())
                .flatMap(List::stream)
                .distinct()
                .toList();
    }

    /** {@link #files()} and the certificates and keys that the configuration names: all that a reload would read. */
    public List<Path> watchedFiles() {
        List<DatabaseConfig> withOwnTls = databasesWithOwnTls();
        Stream<Path> tls = Stream.of(
                        Keys.CLIENT_TLS_CERT_FILE,
                        Keys.CLIENT_TLS_KEY_FILE,
                        Keys.CLIENT_TLS_CA_FILE,
                        Keys.SERVER_TLS_CERT_FILE,
                        Keys.SERVER_TLS_KEY_FILE,
                        Keys.SERVER_TLS_CA_FILE)
                .flatMap(key ->
                        Stream.concat(Stream.of(get(key)), withOwnTls.stream().map(entry -> get(key, entry))))
                .filter(name -> !name.isEmpty())
                .map(name -> Path.of(name).toAbsolutePath());
        return Stream.concat(files().stream(), tls).distinct().toList();
    }
}
