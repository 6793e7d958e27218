package pgring.admin;

import java.io.IOException;
import java.net.InetSocketAddress;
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
    private @Nullable HttpApi http;

    public Admin(Lifecycle lifecycle) {
        observer = new Observer(lifecycle);
        operations = new Operations(observer);
    }

    public Console console() {
        return new AdminConsole(observer, operations);
    }

    /** Starts the statistics and, if admin_listen is set, the HTTP API, whose classes load only then. */
    public void start(Control control) throws IOException {
        observer.attach(control);
        if (observer.config().adminAddress() != null) {
            http = HttpApi.start(observer, operations);
        }
        statsThread = Thread.ofVirtual().name("pgring-stats").start(new StatsPeriod(observer));
    }

    /** Where the HTTP API listens, or null if it is off. */
    public @Nullable InetSocketAddress httpAddress() {
        return http == null ? null : http.address();
    }

    @Override
    public void close() {
        if (statsThread != null) {
            statsThread.interrupt();
        }
        if (http != null) {
            http.close();
        }
    }
}
