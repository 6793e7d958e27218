package pgring.boot;

import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import pgring.boot.os.Signal;
import pgring.config.ConfigException;
import pgring.control.Control;
import pgring.control.Lifecycle;
import pgring.control.Lifecycle.ShutdownMode;
import pgring.control.Scope;
import pgring.log.Log;

/**
 * What each signal does to a running pooler. Those that end the process act at once. The others, and the look at the
 * configuration's files, take turns on a thread of their own, so that a reload stuck on a disk cannot delay an exit.
 */
final class SignalActions implements AutoCloseable {
    private final ScheduledExecutorService turns = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().name("pgring-reload").daemon().factory());
    private final AtomicBoolean reloadQueued = new AtomicBoolean();
    private final Lifecycle lifecycle;
    private final Reloader reloader;
    private final Control control;
    private volatile boolean closed;

    SignalActions(Lifecycle lifecycle, Reloader reloader, Control control) {
        this.lifecycle = lifecycle;
        this.reloader = reloader;
        this.control = control;
        var _ = turns.scheduleWithFixedDelay(() -> attempt(reloader::reloadIfChanged), 1, 1, TimeUnit.SECONDS);
    }

    void on(Signal signal) {
        switch (signal) {
            case TERM -> stop(signal, ShutdownMode.WAIT_FOR_CLIENTS, "all clients disconnect");
            case INT -> stop(signal, ShutdownMode.WAIT_FOR_SERVERS, "all servers connections to be released");
            case QUIT -> {
                Log.info("got SIGQUIT, fast exit");
                lifecycle.shutdown(ShutdownMode.IMMEDIATE);
            }
            case HUP -> {
                if (!reloadQueued.getAndSet(true)) {
                    turns.execute(() -> attempt(this::reload));
                }
            }
            case USR1 -> turns.execute(() -> attempt(this::pause));
            case USR2 -> turns.execute(() -> attempt(this::resume));
        }
    }

    @Override
    public void close() {
        closed = true;
    }

    private void stop(Signal signal, ShutdownMode mode, String awaited) {
        if (lifecycle.draining()) {
            Log.info("got SIG" + signal + " while shutting down, fast exit");
            lifecycle.shutdown(ShutdownMode.IMMEDIATE);
        } else {
            Log.info("got SIG" + signal + ", shutting down, waiting for " + awaited);
            lifecycle.shutdown(mode);
        }
    }

    private void reload() {
        reloadQueued.set(false);
        Log.info("got SIGHUP, re-reading config");
        try {
            reloader.reload();
        } catch (ConfigException alreadyLogged) {
            // A signal has nobody to answer to.
        }
    }

    private void pause() {
        Log.info(
                "got SIGUSR1, " + (control.pause(Scope.ALL) ? "pausing all activity" : "but already paused/suspended"));
    }

    private void resume() {
        if (lifecycle.draining()) {
            Log.info("got SIGUSR2 while shutting down, ignoring");
        } else {
            Log.info("got SIGUSR2, "
                    + (control.resume(Scope.ALL) ? "continuing from PAUSE" : "but not paused/suspended"));
        }
    }

    private void attempt(Runnable step) {
        try {
            if (!closed) {
                step.run();
            }
        } catch (RuntimeException e) {
            Crash.report("a signal or reload", e);
        }
    }
}
