package pgring.admin.http;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.admin.ops.Baseline;
import pgring.admin.ops.Holder;
import pgring.admin.ops.Observer;
import pgring.control.ConnectionInfo;
import pgring.control.Snapshot;
import pgring.io.Clock;

/** What the API has lately read from the shards, so that no rate of requests can keep them busy. */
final class Readings {
    private static final Duration MAX_AGE = Duration.ofMillis(200);

    /** Just under a second, so that a caller who asks once a second gets a new one each time. */
    private static final Duration WINDOW = Duration.ofMillis(900);

    private static final Duration SHORTEST_WINDOW = Duration.ofMillis(300);
    private static final long LONG_RUNNING_NS = 1_000_000_000L;
    private static final int MAX_HOLDERS = 10;

    private final Observer observer;
    private final Recent<Snapshot> snapshot;
    private final Recent<Window> lastSecond;
    private final Recent<List<ConnectionInfo>> connections;
    private final Recent<List<Holder>> holders;

    Readings(Observer observer) {
        this.observer = observer;
        snapshot = new Recent<>(MAX_AGE, observer::snapshot);
        lastSecond = new Recent<>(WINDOW, this::windowAfter);
        connections = new Recent<>(MAX_AGE, () -> observer.control().connections());
        holders = new Recent<>(MAX_AGE, this::findHolders);
    }

    Snapshot snapshot() {
        return snapshot.get();
    }

    /** About the last second. All dashboards and event streams share it. */
    Window lastSecond() {
        return lastSecond.get();
    }

    /** The previous stats_period and the current one. */
    Window statsPeriods() {
        return new Window(observer.baseline(), snapshot(), Clock.SYSTEM.epochMs());
    }

    List<ConnectionInfo> connections() {
        return connections.get();
    }

    List<Holder> holders() {
        return holders.get();
    }

    /** Lets a caller see the effect of its own command. */
    void forget() {
        snapshot.forget();
        lastSecond.forget();
        connections.forget();
        holders.forget();
    }

    private List<Holder> findHolders() {
        Snapshot now = snapshot();
        return Holder.mostInTheWay(Holder.all(observer, now, LONG_RUNNING_NS), now, MAX_HOLDERS);
    }

    private Window windowAfter(@Nullable Window previous) {
        Baseline since;
        if (previous == null) {
            since = Baseline.of(snapshot());
            try {
                Thread.sleep(SHORTEST_WINDOW);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        } else {
            boolean tooShort = Clock.SYSTEM.nowNs() - previous.now().takenNs() < SHORTEST_WINDOW.toNanos();
            since = tooShort ? previous.since() : Baseline.of(previous.now());
        }
        return new Window(since, snapshot(), Clock.SYSTEM.epochMs());
    }
}
