package pgring.boot;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import pgring.boot.os.ServiceManager;
import pgring.config.Config;
import pgring.config.ConfigException;
import pgring.config.ConfigSource;
import pgring.config.Key;
import pgring.config.Keys;
import pgring.control.ReloadInfo;
import pgring.log.Log;
import pgring.tls.TlsContexts;

/**
 * Holds the configuration in force and replaces it. Everything that can fail is done first: reading the files, loading
 * certificates, opening the log. Only then does anything change. Thread-safe.
 */
final class Reloader {
    /** A reload can fail for a file that is not watched yet, so it is tried again after this many looks. */
    private static final int LOOKS_BETWEEN_RETRIES = 10;

    private final Map<String, String> heldTls = new LinkedHashMap<>();
    private final FileWatcher watcher = new FileWatcher();
    private final ConfigSource source;
    private final Logging logging;
    private volatile Config config;
    private volatile TlsContexts tls;
    private volatile ReloadInfo lastReload = ReloadInfo.NONE;
    private BiConsumer<Config, TlsContexts> pooler = (_, _) -> {};
    private @Nullable String failure;
    private int looks;

    Reloader(ConfigSource source, Logging logging) {
        this.source = source;
        this.logging = logging;
        config = source.load();
        watcher.watch(config.watchedFiles(), Map.of());
        tls = TlsContexts.load(config, null);
    }

    Config config() {
        return config;
    }

    TlsContexts tls() {
        return tls;
    }

    ReloadInfo lastReload() {
        return lastReload;
    }

    /** Names who gets each new configuration. Called once, before any reload. */
    synchronized void deliverTo(BiConsumer<Config, TlsContexts> receiver) {
        pooler = receiver;
    }

    /** Throws {@link ConfigException}, which it has logged. The log file is reopened even then, for logrotate. */
    synchronized void reload() {
        ServiceManager.reloading();
        try {
            readAndApply();
        } catch (ConfigException e) {
            reopenLog();
            report(e);
            throw e;
        } finally {
            ServiceManager.ready();
        }
    }

    /**
     * Throws {@link ConfigException}. A key and its certificate can only be set one after the other, so TLS settings
     * that do not load are held back, with a warning, until a later one completes them.
     */
    synchronized Optional<String> set(String key, String value) {
        Config next = config.with(key, value);
        String name = key.toLowerCase(Locale.ROOT);
        if (name.startsWith("client_tls") || name.startsWith("server_tls")) {
            heldTls.put(name, value);
            for (var held : heldTls.entrySet()) {
                next = next.with(held.getKey(), held.getValue());
            }
            try {
                TlsContexts.load(next, tls);
            } catch (ConfigException e) {
                return Optional.of(
                        "TLS settings could not be applied, still using old configuration: " + e.getMessage());
            }
            heldTls.clear();
        }
        apply(next);
        watcher.alsoWatch(config.watchedFiles());
        return Optional.empty();
    }

    /** Called about once a second. */
    synchronized void reloadIfChanged() {
        if (!config.get(Keys.AUTO_RELOAD)) {
            return;
        }
        Optional<Path> changed = watcher.settledChange();
        changed.ifPresent(file -> Log.info(file + " changed, re-reading config"));
        if (changed.isPresent() || (failure != null && ++looks % LOOKS_BETWEEN_RETRIES == 0)) {
            try {
                readAndApply();
            } catch (ConfigException e) {
                if (changed.isPresent() || !e.getMessage().equals(failure)) {
                    report(e);
                }
            }
        }
    }

    private void readAndApply() {
        Map<Path, String> before = watcher.look();
        try {
            Config.Reloaded next = source.reload(config);
            apply(next.config());
            heldTls.clear();
            failure = null;
            lastReload = lastReload.succeeded(
                    next.needRestart().stream().map(Key::name).toList());
            next.needRestart().forEach(key -> Log.warn(key + " keeps its value until a restart"));
            Log.info("configuration reloaded");
        } finally {
            watcher.watch(config.watchedFiles(), before);
        }
    }

    private void apply(Config next) {
        TlsContexts nextTls = TlsContexts.load(next, tls);
        logging.use(logging.open(next));
        Config previous = config;
        config = next;
        tls = nextTls;
        pooler.accept(next, nextTls);
        Notices.ofChange(previous, next);
    }

    private void report(ConfigException e) {
        failure = e.getMessage();
        lastReload = lastReload.failed(failure);
        Log.error("reload failed, keeping the old configuration: " + failure);
    }

    private void reopenLog() {
        try {
            logging.use(logging.open(config));
        } catch (ConfigException e) {
            Log.warn("keeping the old logfile open: " + e.getMessage());
        }
    }
}
