package pgring.boot;

import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;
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
    private static final long RELAY_POLL_MS = 200;

    private volatile boolean handedOver;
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

    /** A successor has everything but the connections that this process relays. */
    void onHandedOver() {
        handedOver = true;
        requested.release();
    }

    /** Returns true after a request, and false after a hand-over. */
    boolean awaitRequest() {
        requested.acquireUninterruptibly();
        return !handedOver;
    }

    /** After a request: lets a hand-over that is under way end, since clients are in transit. Returns whether it has. */
    boolean awaitHandOver(BooleanSupplier underWay, Config config) throws InterruptedException {
        long startNs = System.nanoTime();
        while (!handedOver
                && underWay.getAsBoolean()
                && mode.get() != ShutdownMode.IMMEDIATE
                && !hasPassed(startNs, config.get(Keys.SHUTDOWN_TIMEOUT))) {
            var _ = requested.tryAcquire(POLL_MS, TimeUnit.MILLISECONDS);
        }
        return handedOver;
    }

    /** Returns when the last relayed connection has closed. After a request it waits no longer than for clients. */
    void awaitRelays(IntSupplier openSockets, Config config) throws InterruptedException {
        long lastCalmNs = System.nanoTime();
        boolean told = false;
        for (int looks = 0; openSockets.getAsInt() > 0 && mode.get() != ShutdownMode.IMMEDIATE; looks++) {
            if (!begun()) {
                lastCalmNs = System.nanoTime();
            } else if (hasPassed(lastCalmNs, config.get(Keys.SHUTDOWN_TIMEOUT))) {
                Log.warn("shutdown_timeout has passed, exiting with relayed connections open");
                return;
            }
            if (looks > 0 && !told) {
                told = true;
                Log.info("upgrade: this process stays to relay its TLS connections, until the last has closed");
            }
            var _ = requested.tryAcquire(RELAY_POLL_MS, TimeUnit.MILLISECONDS);
        }
        Log.info("upgrade: nothing is left here, exiting");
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
