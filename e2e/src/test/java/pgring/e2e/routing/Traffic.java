package pgring.e2e.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.background;
import static pgring.e2e.rig.Checks.eventually;

import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.ServerError;
import pgring.testkit.wire.WireClient;

/** Clients that repeat a step until closed, and connect again after any failure. */
final class Traffic implements AutoCloseable {
    private static final int CLIENTS = 6;

    private final Queue<String> failures = new ConcurrentLinkedQueue<>();
    private final Map<String, Integer> outcomes = new ConcurrentHashMap<>();
    private final List<Supplier<Boolean>> clients;
    private volatile boolean stopping;

    /** The step returns a word for how it went. */
    Traffic(Login login, Function<WireClient, String> step) {
        clients = Stream.generate(() -> background(() -> work(login, step)))
                .limit(CLIENTS)
                .toList();
    }

    /** Waits until many more steps have had this outcome. */
    void awaitMore(String outcome) {
        int before = outcomes.getOrDefault(outcome, 0);
        eventually(() -> assertThat(outcomes.getOrDefault(outcome, 0))
                .as("%s among %s, with failures %s", outcome, outcomes, failures())
                .isGreaterThan(before + 5 * CLIENTS));
    }

    Set<String> outcomes() {
        return Set.copyOf(outcomes.keySet());
    }

    Set<String> failures() {
        return Set.copyOf(failures);
    }

    @Override
    public void close() {
        stopping = true;
        assertThat(clients).allMatch(Supplier::get);
    }

    private boolean work(Login login, Function<WireClient, String> step) {
        while (!stopping) {
            try (WireClient client = login.connect()) {
                while (!stopping) {
                    outcomes.merge(step.apply(client), 1, Integer::sum);
                    // Tests run side by side, and this one must leave the others some processor.
                    LockSupport.parkNanos(2_000_000);
                }
            } catch (ServerError | UncheckedIOException failure) {
                failures.add(failure.toString());
                LockSupport.parkNanos(20_000_000);
            }
        }
        return true;
    }
}
