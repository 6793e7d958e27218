package pgring.admin.http;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import pgring.admin.ops.HostProbe;
import pgring.admin.ops.Observer;
import pgring.config.Config;
import pgring.config.Endpoint;
import pgring.control.ConnectionState;
import pgring.control.Snapshot;

/** The liveness and readiness probes. Their answers name no database, since they need no token. */
final class Health {
    private static final Duration PROBE_EVERY = Duration.ofSeconds(1);

    private final Observer observer;
    private final Readings readings;
    private final Recent<Boolean> anyHostListens = new Recent<>(PROBE_EVERY, this::probeHosts);

    Health(Observer observer, Readings readings) {
        this.observer = observer;
        this.readings = readings;
    }

    /** Taking a snapshot fails unless every shard's loop is turning. */
    void live(Call call) throws IOException {
        call.json(
                200,
                Map.of("status", "ok", "shards", readings.snapshot().shards().size()));
    }

    /** Readiness whatever the state of PostgreSQL, for an instance that is to hold queries through an outage. */
    void takesClients(Call call) throws IOException {
        refuseIfDraining();
        live(call);
    }

    void ready(Call call) throws IOException {
        refuseIfDraining();
        Snapshot now = readings.snapshot();
        // A pause is there so that clients can queue while PostgreSQL is away. Turning them away would defeat it.
        boolean ready = !now.pauses().isEmpty() || hasLiveServer(now) || anyHostListens.get();
        if (!ready) {
            throw new HttpError(503, "no PostgreSQL server can be reached");
        }
        call.json(200, Map.of("status", "ready"));
    }

    private void refuseIfDraining() {
        if (observer.lifecycle().draining()) {
            throw new HttpError(503, "draining");
        }
    }

    private static boolean hasLiveServer(Snapshot now) {
        return now.pools().stream()
                .anyMatch(pool -> pool.failure() == null && pool.servers() > pool.count(ConnectionState.SERVER_LOGIN));
    }

    /** An instance that is not ready gets no clients, so it cannot wait for one of them to find a server. */
    private boolean probeHosts() {
        Config config = observer.config();
        List<Endpoint> hosts = Stream.concat(config.databases().stream(), Stream.ofNullable(config.fallbackDatabase()))
                .flatMap(database -> database.hosts().stream())
                .distinct()
                .limit(HostProbe.MAX_HOSTS)
                .toList();
        CountDownLatch found = new CountDownLatch(1);
        for (Endpoint host : hosts) {
            Thread.ofVirtual().name("pgring-ready").start(() -> {
                if (HostProbe.listens(host)) {
                    found.countDown();
                }
            });
        }
        try {
            return !hosts.isEmpty() && found.await(HostProbe.TIMEOUT_MS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
