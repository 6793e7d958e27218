package pgring.admin.http;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.admin.ops.Baseline;
import pgring.admin.ops.Holder;
import pgring.admin.ops.Observer;
import pgring.admin.ops.QueryTotals;
import pgring.admin.view.QueryViews;
import pgring.control.ConnectionInfo;
import pgring.control.Disconnect;
import pgring.control.QueryInfo;
import pgring.control.Snapshot;
import pgring.io.Clock;

/** What the API has lately read from the shards, so that no rate of requests can keep them busy. */
final class Readings {
    private static final Duration MAX_AGE = Duration.ofMillis(200);

    /** Just under a second, so that a caller who asks once a second gets a new one each time. */
    private static final Duration WINDOW = Duration.ofMillis(900);

    private static final Duration SHORTEST_WINDOW = Duration.ofMillis(300);
    private static final long LONG_RUNNING_NS = 1_000_000_000L;

    private final Observer observer;
    private final Recent<Snapshot> snapshot;
    private final Recent<Window> lastSecond;
    private final Recent<List<ConnectionInfo>> connections;
    private final Recent<List<Holder>> holders;
    private final Recent<List<QueryInfo>> queries;
    private final Recent<QueryWindow> recentQueries;
    private final Recent<List<Disconnect>> disconnects;

    Readings(Observer observer) {
        this.observer = observer;
        snapshot = new Recent<>(MAX_AGE, observer::snapshot);
        lastSecond = new Recent<>(WINDOW, this::windowAfter);
        connections = new Recent<>(MAX_AGE, () -> observer.control().connections());
        holders = new Recent<>(MAX_AGE, () -> Holder.all(observer, snapshot(), LONG_RUNNING_NS));
        queries = new Recent<>(MAX_AGE, () -> QueryViews.queries().rows(observer));
        recentQueries = new Recent<>(WINDOW, previous -> QueryWindow.after(previous, QueryTotals.read(observer)));
        disconnects = new Recent<>(MAX_AGE, () -> observer.control().disconnects());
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

    List<QueryInfo> queries() {
        return queries.get();
    }

    QueryWindow recentQueries() {
        return recentQueries.get();
    }

    List<Disconnect> disconnects() {
        return disconnects.get();
    }

    /** The clients that are pinned or have held a server for over a second. */
    List<Holder> holders() {
        return holders.get();
    }

    /** Lets a caller see the effect of its own command. */
    void forget() {
        snapshot.forget();
        lastSecond.forget();
        connections.forget();
        holders.forget();
        disconnects.forget();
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
