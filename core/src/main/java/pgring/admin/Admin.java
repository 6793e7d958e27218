package pgring.admin;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import pgring.admin.console.AdminConsole;
import pgring.admin.http.HttpApi;
import pgring.admin.ops.Observer;
import pgring.admin.ops.Operations;
import pgring.admin.ops.StatsPeriod;
import pgring.control.Console;
import pgring.control.Control;
import pgring.control.Lifecycle;

/** Everything that an operator talks to. Hand {@link #console} to the pooler, then {@link #start}, then accept. */
public final class Admin implements AutoCloseable {
    private final Observer observer;
    private final Operations operations;
    private @Nullable Thread statsThread;
    private volatile @Nullable HttpApi http;
    private boolean closed;

    public Admin(Lifecycle lifecycle) {
        observer = new Observer(lifecycle);
        operations = new Operations(observer);
    }

    public Console console() {
        return new AdminConsole(observer, operations);
    }

    /** Starts the statistics. */
    public void start(Control control) {
        observer.attach(control);
        statsThread = Thread.ofVirtual().name("pgring-stats").start(new StatsPeriod(observer));
    }

    /** Starts or stops the HTTP API, if admin_listen is set. Its classes load only then. */
    public synchronized void serveHttpIf(BooleanSupplier wanted) throws IOException {
        HttpApi running = http;
        if (closed || !wanted.getAsBoolean()) {
            stopHttp();
        } else if (running == null && observer.config().adminAddress() != null) {
            http = HttpApi.start(observer, operations);
        }
    }

    /** Where the HTTP API listens, or null if it is off. */
    public @Nullable InetSocketAddress httpAddress() {
        HttpApi running = http;
        return running == null ? null : running.address();
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (statsThread != null) {
            statsThread.interrupt();
        }
        stopHttp();
    }

    private void stopHttp() {
        HttpApi running = http;
        http = null;
        if (running != null) {
            running.close();
        }
    }
}
