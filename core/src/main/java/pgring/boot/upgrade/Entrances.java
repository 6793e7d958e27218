package pgring.boot.upgrade;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import pgring.admin.Admin;
import pgring.boot.host.Listeners;
import pgring.boot.os.Causes;
import pgring.boot.os.PidFile;
import pgring.log.Log;
import pgring.runtime.Pooler;

/** What only one of an upgrade's two processes has at a time: new connections, the pid file and the HTTP port. Thread-safe. */
public final class Entrances {
    private static final Duration HTTP_RETRY = Duration.ofMillis(20);
    private static final int HTTP_ATTEMPTS = 500;

    final Listeners listeners;
    private final Pooler pooler;
    private final Admin admin;
    private final @Nullable PidFile pidFile;
    private volatile boolean open;
    private boolean shuttingDown;

    public Entrances(Listeners listeners, Pooler pooler, Admin admin, @Nullable PidFile pidFile) {
        this.listeners = listeners;
        this.pooler = pooler;
        this.admin = admin;
        this.pidFile = pidFile;
    }

    /** For the process's first start, when it has the pid file and the HTTP port already. */
    public synchronized void accept() {
        open = true;
        pooler.accept(listeners.all());
    }

    /** From now on only the console is let in, and only if no other process accepts from its socket. */
    public synchronized void beginShutdown() {
        shuttingDown = true;
        pooler.stopAccepting();
        listeners.closeTcp();
        pooler.accept(listeners.unix());
    }

    /** Takes them from the other process. */
    synchronized void take() throws IOException {
        if (!shuttingDown) {
            accept();
            Thread.ofVirtual().start(this::followWithHttp);
            if (pidFile != null) {
                pidFile.overwrite();
            }
        }
    }

    /** Leaves them to the other process. Connections wait in the kernel meanwhile. */
    synchronized void give() {
        open = false;
        listeners.setShared(true);
        pooler.stopAccepting();
        Thread.ofVirtual().start(this::followWithHttp);
    }

    int httpPort() {
        var address = admin.httpAddress();
        return address == null ? 0 : address.getPort();
    }

    /** The JDK's server cannot be given a socket, so one process closes the port and the other binds it as soon as it can. */
    private void followWithHttp() {
        for (int attempt = 1; ; attempt++) {
            try {
                admin.serveHttpIf(() -> open);
                return;
            } catch (IOException e) {
                if (attempt == HTTP_ATTEMPTS) {
                    Log.error("there is no HTTP API until the next upgrade or restart: " + Causes.of(e));
                    return;
                }
                LockSupport.parkNanos(HTTP_RETRY.toNanos());
            }
        }
    }
}
