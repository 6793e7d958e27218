package pgring.boot;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgring.admin.Admin;
import pgring.boot.host.Capacity;
import pgring.boot.host.Engines;
import pgring.boot.host.Listeners;
import pgring.boot.host.StartupException;
import pgring.boot.os.Account;
import pgring.boot.os.Daemon;
import pgring.boot.os.Limits;
import pgring.boot.os.PassedListener;
import pgring.boot.os.PidFile;
import pgring.boot.os.ServiceManager;
import pgring.boot.os.Signal;
import pgring.boot.os.Signals;
import pgring.boot.os.TimeSlices;
import pgring.boot.tracing.SpanExport;
import pgring.boot.upgrade.Entrances;
import pgring.boot.upgrade.Predecessor;
import pgring.boot.upgrade.Upgrades;
import pgring.config.Config;
import pgring.config.ConfigException;
import pgring.config.ConfigSource;
import pgring.config.Endpoint;
import pgring.config.Keys;
import pgring.control.CertificateExpiry;
import pgring.control.Control;
import pgring.control.ControlException;
import pgring.control.Lifecycle;
import pgring.control.ReloadInfo;
import pgring.io.EngineProvider;
import pgring.log.Log;
import pgring.queries.TracedCall;
import pgring.runtime.Pooler;
import pgring.runtime.PoolerControl;

/** One running pooler, from its first file read to its exit. */
final class Instance implements Lifecycle, Upgrades.Outcomes {
    private static final int CORES = Runtime.getRuntime().availableProcessors();
    private static final int MAX_SHARDS = 64;

    private final Shutdown shutdown = new Shutdown();
    private final Logging logging;
    private final Reloader reloader;
    private final EngineProvider engine;
    private final int shards;
    private volatile boolean crashed;

    private Instance(ConfigSource source, Logging logging) {
        this.logging = logging;
        reloader = new Reloader(source, logging);
        Config config = reloader.config();
        // Keys that only root can read are loaded by now; every file from here on belongs to the new account.
        switchAccount(config.get(Keys.USER));
        logging.use(logging.open(config));
        // A daemon's standard output is its line to the parent, until it has detached.
        if (!Daemon.isChild()) {
            logging.captureJvmOutput();
        }
        engine = Engines.installed().choose(config.get(Keys.ENGINE));
        shards = config.get(Keys.SHARDS) > 0 ? config.get(Keys.SHARDS) : Math.min(MAX_SHARDS, CORES);
    }

    /** Serves until a shutdown has ended, and returns the exit status. */
    static int run(ConfigSource source, Start start, Logging logging) throws InterruptedException {
        Instance instance = new Instance(source, logging);
        Thread.setDefaultUncaughtExceptionHandler(instance::onCrash);
        Predecessor predecessor =
                start.takesOver() ? Predecessor.ask(requireNonNull(start.file()), start.changesKeys()) : null;
        if (predecessor != null && predecessor.replacement() != null) {
            Log.info("upgrade: " + predecessor.replacement());
        } else {
            instance.serve(start, predecessor);
        }
        return instance.crashed ? 1 : 0;
    }

    private void serve(Start start, @Nullable Predecessor predecessor) throws InterruptedException {
        Config config = config();
        try (PidFile pidFile = claimPidFile(config.get(Keys.PIDFILE), predecessor == null ? 0 : predecessor.pid());
                Listeners listeners = new Listeners(config, engine);
                Admin admin = new Admin(this);
                Pooler pooler = Pooler.start(
                        config,
                        reloader.tls(),
                        engine,
                        shards,
                        new VirtualOffload(CORES),
                        admin.console(),
                        predecessor != null);
                SpanExport _ = exportSpans(pooler.shared().commons().tracedCalls)) {
            Control control = new PoolerControl(pooler);
            reloader.deliverTo(pooler::apply);
            Entrances entrances = new Entrances(listeners, pooler, admin, pidFile);
            Upgrades upgrades =
                    new Upgrades(start.file(), start.successorCommand(), pooler.shared(), engine, entrances, this);
            try (SignalActions actions = new SignalActions(this, reloader, control)) {
                Set<Signal> missing = Signals.deliverTo(signal -> {
                    if (!upgrades.forward(signal)) {
                        actions.on(signal);
                    }
                });
                admin.start(control);
                if (predecessor == null) {
                    admin.serveHttpIf(() -> true);
                    listen(config, listeners);
                    entrances.accept();
                    upgrades.listen();
                    Thread.startVirtualThread(() -> prepareForLoad(config));
                } else {
                    // The old process's own port is free only once it has committed.
                    Endpoint http = config.adminAddress();
                    admin.serveHttpIf(() -> http != null && http.port() != predecessor.httpPort());
                    listeners.inherit(config, predecessor.listeners(), predecessor.isSocketActivated());
                    prepareForLoad(config);
                    upgrades.takeOver(predecessor);
                }
                announce(config, missing);
                // A successor is not yet the main process, so systemd would refuse this with a warning.
                if (predecessor == null) {
                    ServiceManager.ready();
                }
                HeapKeeper.start(() -> control.memory().usedBytes());

                if (!shutdown.awaitRequest() || shutdown.awaitHandOver(upgrades::hasGivenWay, config())) {
                    relay(pooler, admin, actions, upgrades);
                    return;
                }
                ServiceManager.stopping();
                pooler.beginShutdown();
                entrances.beginShutdown();
                upgrades.close();
                shutdown.drain(control, config(), pooler::closeClientsWhenIdle);
            }
        } catch (IOException e) {
            throw new StartupException("cannot start", e);
        }
    }

    private static void listen(Config config, Listeners listeners) {
        List<PassedListener> passed;
        try {
            passed = ServiceManager.passedListeners();
        } catch (IOException e) {
            throw new StartupException("cannot use the sockets from systemd", e);
        }
        if (passed.isEmpty()) {
            listeners.bind(config);
        } else {
            listeners.activate(passed);
        }
    }

    /** A first start does not wait for this. A successor does, since it gets the whole load at once. */
    private static void prepareForLoad(Config config) {
        Limits.reserveDescriptors(Capacity.descriptors(config));
        // Every query waits for its shard, and for the JVM's thread while that collects.
        TimeSlices.shorten(List.of(Pooler.SHARD_THREAD_PREFIX, "VM Thread"));
    }

    /** What is left of the process once a successor has taken over. */
    private void relay(Pooler pooler, Admin admin, SignalActions actions, Upgrades upgrades)
            throws InterruptedException {
        upgrades.close();
        actions.close();
        admin.close();
        shutdown.awaitRelays(pooler::openSockets, config());
    }

    @Override
    public void onHandedOver() {
        shutdown.onHandedOver();
    }

    @Override
    public void onTakeoverFailed() {
        crashed = true;
        shutdown.request(ShutdownMode.WAIT_FOR_CLIENTS);
    }

    private @Nullable SpanExport exportSpans(@Nullable Queue<TracedCall> calls) {
        return calls == null ? null : SpanExport.start(config(), version().replace("pgring ", ""), calls);
    }

    private void announce(Config config, Set<Signal> missing) throws IOException {
        Notices.atStart(config);
        if (!missing.isEmpty()) {
            Log.info("the JVM keeps " + missing + " for itself; the pgring launcher with GNU env frees all signals");
        }
        Log.info("process up: " + version() + ", engine " + engine.name() + ", " + shards + " shards");
        if (Daemon.isChild()) {
            Daemon.detach();
            logging.captureJvmOutput();
        }
    }

    /** A thread that died leaves its connections unserved, so the process ends and its supervisor starts another. */
    private void onCrash(Thread thread, Throwable failure) {
        Crash.report(thread.getName(), failure);
        if (!thread.isVirtual()) {
            Log.write(Log.Level.FATAL, "exiting, because thread " + thread.getName() + " failed: " + failure);
            crashed = true;
            shutdown.request(ShutdownMode.IMMEDIATE);
        }
    }

    private static void switchAccount(String name) {
        try {
            if (!name.isEmpty()) {
                Account.named(name).become();
            }
        } catch (IOException e) {
            throw new StartupException("cannot switch to user " + name, e);
        }
    }

    private static @Nullable PidFile claimPidFile(String file, long predecessor) {
        try {
            return file.isEmpty() ? null : PidFile.claim(Path.of(file), predecessor);
        } catch (IOException e) {
            throw new StartupException("cannot use pidfile " + file, e);
        }
    }

    @Override
    public Config config() {
        return reloader.config();
    }

    @Override
    public String version() {
        return Version.LINE;
    }

    @Override
    public Map<String, String> runtime() {
        Map<String, String> facts = new LinkedHashMap<>();
        facts.put("engine", engine.name());
        facts.put("shards", Integer.toString(shards));
        facts.putAll(engine.features());
        facts.put("tls_provider", reloader.tls().provider());
        facts.put("log_lines_dropped", Long.toString(logging.droppedLines()));
        return facts;
    }

    @Override
    public void reload() {
        try {
            reloader.reload();
        } catch (ConfigException e) {
            throw refusal(e);
        }
    }

    @Override
    public ReloadInfo lastReload() {
        return reloader.lastReload();
    }

    @Override
    public List<CertificateExpiry> certificates() {
        return reloader.tls().certificates().stream()
                .map(each -> new CertificateExpiry(each.setting(), each.subject(), each.notAfter()))
                .toList();
    }

    @Override
    public Optional<String> set(String key, String value) {
        try {
            return reloader.set(key, value);
        } catch (ConfigException e) {
            throw refusal(e);
        }
    }

    @Override
    public void shutdown(ShutdownMode mode) {
        shutdown.request(mode);
    }

    @Override
    public boolean draining() {
        return shutdown.begun();
    }

    private static ControlException refusal(ConfigException cause) {
        return new ControlException(ControlException.Kind.BAD_CONFIG, cause.getMessage());
    }
}
