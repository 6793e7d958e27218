package pgring.boot;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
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
 * Holds the configuration in force and replaces it. Each valid file takes effect, and a broken one keeps its old contents.
 * The ini file counts as valid only if every file that it names for the first time loads too. Thread-safe.
 */
final class Reloader {
    /** A reload can fail for a file that is not watched yet, so it is tried again after this many looks. */
    private static final int LOOKS_BETWEEN_RETRIES = 10;

    private enum Cause {
        /** Only this one forgets what the console's SET has changed. */
        REQUEST,
        CHANGE,
        /** It logs nothing unless the outcome is new. */
        RETRY
    }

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

    /** Throws {@link ConfigException}, which it has logged, if any file is broken. It always reopens the log file. */
    synchronized void reload() {
        ServiceManager.reloading();
        try {
            readAndApply(Cause.REQUEST);
        } finally {
            ServiceManager.ready();
        }
        if (failure != null) {
            throw new ConfigException(failure);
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
                TlsContexts.load(next, tls, Reloader::leaveToReload);
            } catch (ConfigException e) {
                return Optional.of(
                        "TLS settings could not be applied, still using old configuration: " + e.getMessage());
            }
            heldTls.clear();
        }
        apply(next, Reloader::leaveToReload);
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
        if (changed.isPresent()) {
            readAndApply(Cause.CHANGE);
        } else if (failure != null && ++looks % LOOKS_BETWEEN_RETRIES == 0) {
            readAndApply(Cause.RETRY);
        }
    }

    private void readAndApply(Cause cause) {
        Map<Path, String> before = watcher.look();
        Set<String> faults = new LinkedHashSet<>();
        Consumer<ConfigException> onBroken = e -> faults.add(e.getMessage());
        List<Key<?>> needRestart = List.of();
        try {
            Config.Reloaded next = source.reload(config, cause != Cause.REQUEST, onBroken);
            apply(next.config(), onBroken);
            needRestart = next.needRestart();
            if (cause == Cause.REQUEST) {
                heldTls.clear();
            }
        } catch (ConfigException e) {
            onBroken.accept(e);
            apply(source.reloadNamedFiles(config, onBroken), onBroken);
        } finally {
            watcher.watch(config.watchedFiles(), before);
        }
        String outcome = faults.isEmpty() ? null : String.join("; ", faults);
        if (cause != Cause.RETRY || !Objects.equals(outcome, failure)) {
            report(outcome, needRestart);
        }
    }

    /** Changes nothing if it throws, which it does only for a file that is not in use yet. */
    private void apply(Config next, Consumer<ConfigException> onBroken) {
        TlsContexts nextTls = TlsContexts.load(next, tls, onBroken);
        try {
            logging.use(logging.open(next));
        } catch (ConfigException e) {
            if (!next.get(Keys.LOGFILE).equals(config.get(Keys.LOGFILE))) {
                throw e;
            }
            onBroken.accept(e);
        }
        Config previous = config;
        config = next;
        tls = nextTls;
        pooler.accept(next, nextTls);
        Notices.ofChange(previous, next);
    }

    private void report(@Nullable String faults, List<Key<?>> needRestart) {
        failure = faults;
        needRestart.forEach(key -> Log.warn(key + " keeps its value until a restart"));
        if (faults == null) {
            lastReload =
                    lastReload.succeeded(needRestart.stream().map(Key::name).toList());
            Log.info("configuration reloaded");
        } else {
            lastReload = lastReload.failed(faults);
            Log.error("reload failed for a file, which keeps its old contents: " + faults);
        }
    }

    /** A file that has broken since it was loaded is no reason to refuse a SET. */
    private static void leaveToReload(ConfigException broken) {
        Log.debug("SET keeps the old contents of a file: " + broken.getMessage());
    }
}
