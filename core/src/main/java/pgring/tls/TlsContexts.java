package pgring.tls;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.config.Config;
import pgring.config.ConfigException;
import pgring.config.DatabaseConfig;
import pgring.config.SslMode;

/** The TLS contexts of one configuration: towards clients, and towards the servers of each database. Immutable. */
public final class TlsContexts {
    /** Set to {@code jdk} to leave BoringSSL unused. */
    private static final String PROVIDER_PROPERTY = "pgring.tls.provider";

    private final @Nullable TlsContext forClients;
    private final TlsSettings serverDefaults;

    /** By the name of the entry. */
    private final Map<String, TlsSettings> ofDatabases;

    /** Databases with equal settings share a context. Settings that disable TLS have none. */
    private final Map<TlsSettings, TlsContext> forServers;

    private TlsContexts(
            @Nullable TlsContext forClients,
            TlsSettings serverDefaults,
            Map<String, TlsSettings> ofDatabases,
            Map<TlsSettings, TlsContext> forServers) {
        this.forClients = forClients;
        this.serverDefaults = serverDefaults;
        this.ofDatabases = ofDatabases;
        this.forServers = forServers;
    }

    /**
     * Reads and validates the files, so never on a shard. A side whose settings and file contents are unchanged keeps
     * its context, and if both do the result is {@code previous} itself.
     *
     * @throws ConfigException naming the setting, the file and the cause
     */
    public static TlsContexts load(Config config, @Nullable TlsContexts previous) {
        return load(config, previous, broken -> {
            throw broken;
        });
    }

    /** The same, except that a file in use that no longer loads is only reported, and keeps its old contents. */
    public static TlsContexts load(Config config, @Nullable TlsContexts previous, Consumer<ConfigException> onBroken) {
        String provider = System.getProperty(PROVIDER_PROPERTY, "auto");
        if (!provider.equals("auto") && !provider.equals("jdk")) {
            throw new ConfigException("invalid -D" + PROVIDER_PROPERTY + " \"" + provider + "\": use auto or jdk");
        }
        return load(config, previous, provider.equals("jdk"), onBroken);
    }

    static TlsContexts load(
            Config config, @Nullable TlsContexts previous, boolean jdkOnly, Consumer<ConfigException> onBroken) {
        TlsContext forClients = loadSide(
                TlsSettings.forClients(config), jdkOnly, previous == null ? null : previous.forClients, onBroken);
        TlsSettings defaults = TlsSettings.forServers(config, null);
        Map<String, TlsSettings> ofDatabases = new LinkedHashMap<>();
        Map<TlsSettings, TlsContext> forServers = new LinkedHashMap<>();
        Function<TlsSettings, @Nullable TlsContext> loader = settings ->
                loadSide(settings, jdkOnly, previous == null ? null : previous.forServers.get(settings), onBroken);
        forServers.computeIfAbsent(defaults, loader);
        for (DatabaseConfig database : config.databasesWithOwnTls()) {
            TlsSettings own = TlsSettings.forServers(config, database);
            ofDatabases.put(database.entryName(), own);
            try {
                forServers.computeIfAbsent(own, loader);
            } catch (ConfigException e) {
                throw new ConfigException("database " + database.name() + ": " + e.getMessage());
            }
        }
        return previous != null
                        && Objects.equals(forClients, previous.forClients)
                        && defaults.equals(previous.serverDefaults)
                        && ofDatabases.equals(previous.ofDatabases)
                        && forServers.equals(previous.forServers)
                ? previous
                : new TlsContexts(forClients, defaults, ofDatabases, forServers);
    }

    private static @Nullable TlsContext loadSide(
            TlsSettings settings, boolean jdkOnly, @Nullable TlsContext previous, Consumer<ConfigException> onBroken) {
        return settings.mode() == SslMode.DISABLE ? null : TlsContext.load(settings, jdkOnly, previous, onBroken);
    }

    /** For {@link TlsStream#accept}; null if {@code client_tls_sslmode} is {@code disable}. */
    public @Nullable TlsContext forClients() {
        return forClients;
    }

    /** For {@link TlsStream#connect}; null if {@code server_tls_sslmode} is {@code disable}. */
    public @Nullable TlsContext forServers() {
        return forServers.get(serverDefaults);
    }

    /** The same under a database's own keys. */
    public @Nullable TlsContext forServers(DatabaseConfig database) {
        return forServers.get(ofDatabases.getOrDefault(database.entryName(), serverDefaults));
    }

    /** False for a database whose own settings a reload has taken away, and which must not fall back to weaker ones. */
    public boolean covers(DatabaseConfig database) {
        return !database.hasOwnTls() || ofDatabases.containsKey(database.entryName());
    }

    /**
     * Whether server connections made under the other contexts should retire. As in PgBouncer that is so when a
     * global {@code server_tls_} setting has changed, but not when a file was merely renewed.
     */
    public boolean serverSettingsDifferFrom(TlsContexts other) {
        return !serverDefaults.equals(other.serverDefaults) && !(forServers.isEmpty() && other.forServers.isEmpty());
    }

    /** The files that were read. */
    public List<Path> files() {
        return sides().flatMap(side -> side.files().stream()).distinct().toList();
    }

    /** Every certificate in the configured files. One that has expired loads all the same. */
    public List<CertificateInfo> certificates() {
        return sides().flatMap(side -> side.certificates().stream()).distinct().toList();
    }

    /** The library in use: {@code BoringSSL}, {@code JDK}, both with the clients' first, or {@code none} so far. */
    public String provider() {
        List<String> names = sides().flatMap(side -> Stream.ofNullable(side.provider()))
                .distinct()
                .toList();
        return names.isEmpty() ? "none" : String.join(", ", names);
    }

    private Stream<TlsContext> sides() {
        return Stream.concat(Stream.ofNullable(forClients), forServers.values().stream());
    }
}
