package pgring.admin.http;

import java.time.Duration;
import java.util.List;
import pgring.admin.ops.Observer;
import pgring.control.ConnectionInfo;
import pgring.control.Snapshot;

/** What the API has lately read from the shards, so that no rate of requests can keep them busy. */
final class Readings {
    private static final Duration MAX_AGE = Duration.ofMillis(200);
    private static final long LONG_RUNNING_NS = 1_000_000_000L;
    private static final int MAX_HOLDERS = 10;

    private final Recent<Snapshot> snapshot;
    private final Recent<List<ConnectionInfo>> connections;
    private final Recent<List<ConnectionInfo>> holders;

    Readings(Observer observer) {
        snapshot = new Recent<>(MAX_AGE, observer::snapshot);
        connections = new Recent<>(MAX_AGE, () -> observer.control().connections());
        holders = new Recent<>(MAX_AGE, () -> observer.control().holders(LONG_RUNNING_NS, MAX_HOLDERS));
    }

    Snapshot snapshot() {
        return snapshot.get();
    }

    List<ConnectionInfo> connections() {
        return connections.get();
    }

    List<ConnectionInfo> holders() {
        return holders.get();
    }

    /** Lets a caller see the effect of its own command. */
    void forget() {
        snapshot.forget();
        connections.forget();
        holders.forget();
    }
}
