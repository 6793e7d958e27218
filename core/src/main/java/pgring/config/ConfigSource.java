package pgring.config;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** Where a configuration comes from: an ini file or a URL, then the environment, then {@code --set}. Immutable. */
public final class ConfigSource {
    private static final String VARIABLE_PREFIX = "PGRING_";
    private static final int MAX_TYPO_EDITS = 2;

    private final String fileOrUrl;
    private final List<String> assignments;
    private final Map<String, String> environment;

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
        return load(Userlist.EMPTY);
    }

    /** Loads again, from the running {@code conffile}, and keeps the keys that only a restart can change. */
    public Config.Reloaded reload(Config running) {
        String file = running.get(Keys.CONFFILE);
        return (file.isEmpty() ? load(running.userlist()) : loadFile(file, running.userlist()))
                .keepingStartupKeysOf(running);
    }

    private Config load(Userlist previous) {
        return isUrl() ? loadUrl(previous) : loadFile(fileOrUrl, previous);
    }

    private Config loadFile(String file, Userlist previous) {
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
        return assemble(settings, reader.sections(), Userlist.load(settings, previous), reading);
    }

    private Config loadUrl(Userlist previous) {
        Reading reading = new Reading();
        ServerUrl url = ConfigException.at(ServerUrl.PLACE, () -> ServerUrl.parse(fileOrUrl, environment));
        Settings settings = overridden(ConfigException.at(ServerUrl.PLACE, url::settings), reading);
        Sections sections = ConfigException.at(ServerUrl.PLACE, url::sections);
        if (url.password().isEmpty() && settings.get(Keys.AUTH_TYPE) == AuthType.TRUST) {
            checkStaysLocal(settings);
            reading.notice("the URL has no password, so anyone on this machine can log in as " + url.user());
        }
        return assemble(
                settings, sections, Userlist.load(settings, previous).withDefault(url.user(), url.password()), reading);
    }

    /** Trust that the URL only implied must not be opened to the network by a change of address. */
    private static void checkStaysLocal(Settings settings) {
        boolean chosen = !settings.describe(Keys.AUTH_TYPE).startsWith(ServerUrl.PLACE);
        if (!chosen && !settings.get(Keys.LISTEN_ADDR).stream().allMatch(host -> new Endpoint(host, 0).isLoopback())) {
            throw new ConfigException(settings.describe(Keys.LISTEN_ADDR)
                    + " would admit the network without a password; put one in the URL, or set auth_type");
        }
    }

    private static Config assemble(Settings settings, Sections sections, Userlist userlist, Reading reading) {
        Config.Origin origin = new Config.Origin(sections, reading.files(), reading.notices());
        return new Config(settings, origin, userlist, AccessRules.load(settings));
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
        return ConfigException.at(place, () -> settings.with(key, Text.trim(value), place));
    }

    /** Leaves out a URL, which may hold a password. */
    @Override
    public String toString() {
        return isUrl() ? ServerUrl.PLACE : fileOrUrl;
    }
}
