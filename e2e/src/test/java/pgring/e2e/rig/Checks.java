package pgring.e2e.rig;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.net.ConnectException;
import java.net.SocketException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import pgring.testkit.Io;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.Message;
import pgring.testkit.wire.Reply;
import pgring.testkit.wire.WireClient;

/** Waiting, threads and assertions that many tests share. */
public final class Checks {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private Checks() {}

    public static void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(15))
                .atMost(PATIENCE)
                .untilAsserted(assertion);
    }

    public static <T> void eventuallyEquals(T expected, Supplier<T> actual) {
        eventually(() -> assertThat(actual.get()).isEqualTo(expected));
    }

    /** The connection ends with one FATAL error of this SQLSTATE and no ReadyForQuery after it. */
    public static Message assertFatal(WireClient client, String sqlState) {
        Reply last = client.untilClosed();
        assertThat(last.types()).as("the last messages, %s", last).endsWith("E");
        Message error = last.messages().getLast();
        assertThat(error.comparable()).as("%s", error).isEqualTo("E FATAL " + sqlState);
        return error;
    }

    /** No login gets through. One may still be reset rather than refused, as NIO closes a port at its selector's next turn. */
    public static void assertPortCloses(Login login) {
        Awaitility.await()
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .atMost(PATIENCE)
                .until(() -> {
                    Throwable failure = catchThrowable(login::connect);
                    assertThat(failure).hasRootCauseInstanceOf(SocketException.class);
                    return failure.getCause() instanceof ConnectException;
                });
    }

    /** Starts a step on a thread of its own. Asking for the result waits for it, and throws what the step threw. */
    public static <T> Supplier<T> background(Callable<T> step) {
        var task = new FutureTask<>(step);
        Thread.ofPlatform().daemon().start(task);
        return () -> Io.get(task::get);
    }

    /** Runs the step on this many threads, each with its number, and returns their results. */
    public static <T> List<T> inParallel(int threads, IntFunction<T> step) {
        List<Supplier<T>> running = IntStream.range(0, threads)
                .mapToObj(i -> background(() -> step.apply(i)))
                .toList();
        return running.stream().map(Supplier::get).toList();
    }
}
