package pgring.admin.http;

import java.io.IOException;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import pgring.admin.ops.Operations;
import pgring.admin.ops.Patience;
import pgring.admin.ops.Patience.Wish;
import pgring.control.Lifecycle.ShutdownMode;

/** The POST paths, each of which is a console command. */
final class Actions {
    private static final int DEFAULT_PAUSE_SECONDS = 60;
    private static final int MAX_PAUSE_SECONDS = 600;

    private final Operations operations;
    private final Readings readings;

    Actions(Operations operations, Readings readings) {
        this.operations = operations;
        this.readings = readings;
    }

    void pause(Call call) throws IOException {
        long timeoutNs = TimeUnit.SECONDS.toNanos(call.number("timeout", DEFAULT_PAUSE_SECONDS, 1, MAX_PAUSE_SECONDS));
        long startNs = System.nanoTime();
        Patience patience = () -> System.nanoTime() - startNs < timeoutNs ? Wish.KEEP_WAITING : Wish.TIME_OUT;
        run(call, 200, "paused", () -> operations.pause(call.scope(), patience));
    }

    void resume(Call call) throws IOException {
        run(call, 200, "resumed", () -> operations.resume(call.scope()));
    }

    void cancel(Call call) throws IOException {
        run(call, 200, "canceled", () -> operations.cancelClient(call.id()));
    }

    void disconnect(Call call) throws IOException {
        run(call, 200, "disconnected", () -> operations.killClient(call.id()));
    }

    void reload(Call call) throws IOException {
        try {
            call.json(200, Map.of("status", "reloaded", "need_restart", operations.reload()));
        } finally {
            readings.forget();
        }
    }

    void drain(Call call) throws IOException {
        run(call, 202, "draining", () -> operations.shutdown(ShutdownMode.WAIT_FOR_CLIENTS));
    }

    private void run(Call call, int status, String outcome, Runnable command) throws IOException {
        try {
            command.run();
        } finally {
            readings.forget();
        }
        call.json(status, Map.of("status", outcome));
    }
}
