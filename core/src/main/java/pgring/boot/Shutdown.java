package pgring.boot;

import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import pgring.config.Config;
import pgring.config.Keys;
import pgring.control.Control;
import pgring.control.Lifecycle.ShutdownMode;
import pgring.control.PoolInfo;
import pgring.control.Scope;
import pgring.control.Snapshot;
import pgring.log.Log;

/** The wait between a request to shut down and the exit. Any thread may request; the main thread waits. */
final class Shutdown {
    private static final long POLL_MS = 50;

    private final Semaphore requested = new Semaphore(0);
    private final AtomicReference<@Nullable ShutdownMode> mode = new AtomicReference<>();

    /** A later request can only hasten an earlier one. */
    void request(ShutdownMode wanted) {
        mode.updateAndGet(present -> present == null || wanted.compareTo(present) < 0 ? wanted : present);
        requested.release();
    }

    boolean begun() {
        return mode.get() != null;
    }

    void awaitRequest() {
        requested.acquireUninterruptibly();
    }

    /** Returns when nothing is left to wait for. New clients must already be kept out. */
    void drain(Control control, Config config, Runnable closeClientsWhenIdle) throws InterruptedException {
        long startNs = System.nanoTime();
        boolean paused = false;
        boolean lastCall = false;
        for (ShutdownMode present; (present = mode.get()) != ShutdownMode.IMMEDIATE; ) {
            boolean forServers = present == ShutdownMode.WAIT_FOR_SERVERS;
            if (forServers && !paused) {
                control.pause(Scope.ALL);
                paused = true;
            }
            int left = left(control.snapshot(), forServers);
            String kind = forServers ? "server" : "client";
            if (left == 0) {
                Log.info(kind + " connections dropped, exiting");
                return;
            }
            if (hasPassed(startNs, config.get(Keys.SHUTDOWN_TIMEOUT))) {
                Log.warn("shutdown_timeout has passed, exiting with " + left + " " + kind + " connections open");
                return;
            }
            if (!lastCall && hasPassed(startNs, config.get(Keys.SHUTDOWN_GRACE))) {
                Log.info("shutdown_grace has passed, closing each client between transactions");
                closeClientsWhenIdle.run();
                lastCall = true;
            }
            var _ = requested.tryAcquire(POLL_MS, TimeUnit.MILLISECONDS);
        }
    }

    private static boolean hasPassed(long startNs, long limitNs) {
        return limitNs > 0 && System.nanoTime() - startNs >= limitNs;
    }

    private static int left(Snapshot snapshot, boolean servers) {
        int pooled = snapshot.applicationPools().stream()
                .mapToInt(servers ? PoolInfo::servers : PoolInfo::clients)
                .sum();
        return servers ? pooled : pooled + snapshot.loginClients();
    }
}
