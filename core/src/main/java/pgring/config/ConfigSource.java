package pgring.config;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Where a configuration comes from: an ini file or a URL, then the environment, then {@code --set}. Thread-safe. */
public final class ConfigSource {
    private static final String VARIABLE_PREFIX = "PGRING_";
    private static final int MAX_TYPO_EDITS = 2;

    private final String fileOrUrl;
    private final List<String> assignments;
    private final Map<String, String> environment;
    private @Nullable ServerUrl parsedUrl;

    /** What the ini file or the URL says, without the files that it names. */
    private record Main(Settings settings, Config.Origin origin) {}

    private ConfigSource(String fileOrUrl, List<String> assignments, Map<String, String> environment) {
        this.fileOrUrl = fileOrUrl;
        this.assignments = List.copyOf(assignments);
        this.environment = new TreeMap<>(environment);
    }

    /**
     * Nothing is read or checked until {@link #load()}.
     *
     * @param fileOrUrl the path of an ini file, or a {@code postgres://} URL
     * @param assignments the {@code key=value} of each {@code --set}; a later one wins
     */
    public static ConfigSource of(String fileOrUrl, List<String> assignments, Map<String, String> environment) {
        return new ConfigSource(fileOrUrl, assignments, environment);
    }

    public static ConfigSource of(Path file) {
        return of(file.toString(), List.of(), Map.of());
    }

    public boolean isUrl() {
        return fileOrUrl.contains("://");
    }

    /** Reads and checks everything. It blocks on files, and throws {@link ConfigException} at the first fault. */
    public Config load() {
        Main main = isUrl() ? readUrl() : readFile(fileOrUrl);
        return new Config(
                main.settings(), main.origin(), users(main, Userlist.EMPTY), AccessRules.load(main.settings()));
    }

    /**
     * Loads again, from the running {@code conffile}, and keeps the keys that only a restart can change. It throws if the ini
     * file is broken, or a file that it names for the first time.
     *
     * @param keepConsoleValues whether a value from the console's SET stays, unless the file has changed that key
     * @param onBroken hears of each file that is in use already and no longer loads, and so keeps its old contents
     */
    public Config.Reloaded reload(Config running, boolean keepConsoleValues, Consumer<ConfigException> onBroken) {
        String file = running.get(Keys.CONFFILE);
        Main main = file.isEmpty() && isUrl() ? readUrl() : readFile(file.isEmpty() ? fileOrUrl : file);
        if (keepConsoleValues) {
            main = new Main(main.settings().withConsoleValuesOf(running.settings()), main.origin());
        }
        return withNamedFiles(main, running, onBroken).keepingStartupKeysOf(running);
    }

    /** Like {@link #reload}, for when that has failed: the ini file stays as it was, and the files that it names are read. */
    public Config reloadNamedFiles(Config running, Consumer<ConfigException> onBroken) {
        return withNamedFiles(new Main(running.settings(), running.origin()), running, onBroken);
    }

    private Config withNamedFiles(Main main, Config running, Consumer<ConfigException> onBroken) {
        Settings settings = main.settings();
        Userlist users = running.userlist();
        Predicate<Key<?>> unchanged = key -> settings.get(key).equals(running.get(key));
        // Under auth_type = any, a userlist that is not there has never been read.
        boolean sameUserlist =
                unchanged.test(Keys.AUTH_FILE) && (!users.files().isEmpty() || unchanged.test(Keys.AUTH_TYPE));
        users = sameUserlist
                ? ConfigException.orElse(users, onBroken, () -> users(main, running.userlist()))
                : users(main, users);
        boolean sameRules = AccessRules.KEYS.stream().allMatch(unchanged);
        AccessRules access = sameRules ? running.access().reload(settings, onBroken) : AccessRules.load(settings);
        return new Config(settings, main.origin(), users, access);
    }

    private Userlist users(Main main, Userlist previous) {
        Userlist listed = Userlist.load(main.settings(), previous);
        boolean fromUrl = main.origin().files().isEmpty();
        return fromUrl ? listed.withDefault(url().user(), url().password()) : listed;
    }

    private Main readFile(String file) {
        if (file.contains("password=")) {
            throw new ConfigException("expected an ini file or a postgres:// URL, not a key=value connection string");
        }
        Reading reading = new Reading();
        IniReader reader = new IniReader(reading, Settings.DEFAULTS.with(Keys.CONFFILE, file, "command line"));
        reader.read(reading.lines(Path.of(file), 0));
        // This also keeps a reload from applying a file that an editor has emptied and not yet written.
        if (!reader.sawMainSection()) {
            throw new ConfigException(file + ": there is no [pgbouncer] or [pgring] section");
        }
        Settings settings = overridden(reader.settings(), reading);
        return new Main(settings, new Config.Origin(reader.sections(), reading.files(), reading.notices()));
    }

    private Main readUrl() {
        Reading reading = new Reading();
        ServerUrl url = url();
        Settings settings = overridden(url.settings(), reading);
        Sections sections = ConfigException.at(ServerUrl.PLACE, url::sections);
        if (url.password().isEmpty() && settings.get(Keys.AUTH_TYPE) == AuthType.TRUST) {
            checkImpliedTrust(settings, url);
            reading.notice("the URL has no password, so anyone on this machine can log in as " + url.user());
        }
        // Anybody can get a certificate from one of the system's authorities, so libpq never settles for that.
        if (settings.get(Keys.SERVER_TLS_SSLMODE) == SslMode.VERIFY_CA
                && settings.get(Keys.SERVER_TLS_CA_FILE).isEmpty()) {
            throw new ConfigException(ServerUrl.PLACE + ": sslmode=verify-ca needs sslrootcert");
        }
        return new Main(settings, new Config.Origin(sections, List.of(), reading.notices()));
    }

    /** Read once: after a change of account, a root certificate that is out of reach would seem never to have been there. */
    private synchronized ServerUrl url() {
        if (parsedUrl == null) {
            parsedUrl = ConfigException.at(ServerUrl.PLACE, () -> ServerUrl.parse(fileOrUrl, environment));
        }
        return parsedUrl;
    }

    /** Trust that the URL only implied must give nobody a way into the server that they would not have without pgring. */
    private static void checkImpliedTrust(Settings settings, ServerUrl url) {
        if (!settings.describe(Keys.AUTH_TYPE).startsWith(ServerUrl.PLACE)) {
            return;
        }
        if (!settings.get(Keys.LISTEN_ADDR).stream().allMatch(host -> new Endpoint(host, 0).isLoopback())) {
            throw new ConfigException(settings.describe(Keys.LISTEN_ADDR)
                    + " would admit the network without a password; put one in the URL, or set auth_type");
        }
        if (url.usesUnixSocket() || !settings.get(Keys.SERVER_TLS_CERT_FILE).isEmpty()) {
            throw new ConfigException(ServerUrl.PLACE
                    + ": without a password, every account on this machine could log in as "
                    + url.user() + " with pgring's own account or certificate; choose one for clients in PGPASSWORD,"
                    + " or set auth_type");
        }
    }

    private Settings overridden(Settings start, Reading reading) {
        Settings settings = start;
        for (Map.Entry<String, String> variable : environment.entrySet()) {
            if (variable.getKey().startsWith(VARIABLE_PREFIX)) {
                settings = withVariable(settings, variable.getKey(), variable.getValue(), reading);
            }
        }
        for (String assignment : assignments) {
            int equals = assignment.indexOf('=');
            if (equals < 0) {
                throw new ConfigException("--set: expected key=value");
            }
            Key<?> key = ConfigException.at("--set", () -> Keys.require(Text.trim(assignment.substring(0, equals))));
            settings = set(settings, key, assignment.substring(equals + 1), "--set");
        }
        return settings;
    }

    /** The launcher and Kubernetes both define variables with our prefix, so one that names no key is no error. */
    private static Settings withVariable(Settings settings, String variable, String value, Reading reading) {
        String name = variable.substring(VARIABLE_PREFIX.length()).toLowerCase(Locale.ROOT);
        Key<?> key = Keys.find(name);
        if (key != null) {
            return set(settings, key, value, variable);
        }
        String nearest = Spelling.nearest(name, Keys.names());
        if (Spelling.distance(name, nearest) <= MAX_TYPO_EDITS) {
            reading.notice(variable + " names no key and is ignored; the nearest is " + VARIABLE_PREFIX
                    + nearest.toUpperCase(Locale.ROOT));
        }
        return settings;
    }

    private static Settings set(Settings settings, Key<?> key, String value, String place) {
        return ConfigException.at(place, () -> settings.with(key, Text.trim(Text.fromSystem(value)), place));
    }

    /** Leaves out a URL, which may hold a password. */
    @Override
    public String toString() {
        return isUrl() ? ServerUrl.PLACE : fileOrUrl;
    }
}
