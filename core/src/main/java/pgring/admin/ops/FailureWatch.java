package pgring.admin.ops;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.Endpoint;
import pgring.config.Keys;
import pgring.control.PoolId;
import pgring.wire.PgError;

/**
 * Tells which failures to open a server are over. A pool tries again only for a client, so a quiet one would show its last
 * failure for ever. A failure is over once its host takes connections again. If the host always did, as with a wrong
 * password, it is over when server_login_retry has passed without another. One thread reviews, and any may ask.
 */
final class FailureWatch {
    /** For the attempt itself, after the pause between two. */
    private static final long SLACK_NS = TimeUnit.SECONDS.toNanos(2);

    private record Sighting(PgError error, long sinceNs, boolean hostWasDown) {}

    private final Predicate<Endpoint> listens;

    /** The hosts of failing pools, longest unprobed first. */
    private final Set<Endpoint> queue = new LinkedHashSet<>();

    private final Map<Endpoint, Boolean> listening = new ConcurrentHashMap<>();
    private Map<PoolId, Sighting> sightings = Map.of();
    private volatile Set<PoolId> over = Set.of();

    FailureWatch(Predicate<Endpoint> listens) {
        this.listens = listens;
    }

    boolean isOver(PoolId pool) {
        return over.contains(pool);
    }

    /** Takes each pool's latest failure. Blocks while it probes. */
    @SuppressWarnings("ReferenceEquality") // Two attempts fail with equal errors, but not with the same one.
    void review(Map<PoolId, PgError> failures, Config config, long nowNs) {
        Set<Endpoint> hosts = new LinkedHashSet<>();
        failures.keySet().forEach(pool -> hosts.addAll(hostsOf(pool, config)));
        probeSome(hosts);
        Map<PoolId, Sighting> next = new HashMap<>();
        Set<PoolId> ended = new LinkedHashSet<>();
        failures.forEach((pool, error) -> {
            Sighting last = sightings.get(pool);
            Sighting seen = last != null && last.error == error ? last : new Sighting(error, nowNs, false);
            List<Endpoint> own = hostsOf(pool, config);
            boolean down = own.stream().allMatch(host -> Boolean.FALSE.equals(listening.get(host)));
            boolean up = own.isEmpty() || own.stream().anyMatch(host -> listening.getOrDefault(host, false));
            next.put(pool, down ? new Sighting(error, seen.sinceNs, true) : seen);
            if (up && (seen.hostWasDown || nowNs - seen.sinceNs > config.get(Keys.SERVER_LOGIN_RETRY) + SLACK_NS)) {
                ended.add(pool);
            }
        });
        sightings = next;
        over = ended;
    }

    private void probeSome(Set<Endpoint> hosts) {
        listening.keySet().retainAll(hosts);
        queue.retainAll(hosts);
        queue.addAll(hosts);
        List<Endpoint> due = queue.stream().limit(HostProbe.MAX_HOSTS).toList();
        due.forEach(queue::remove);
        queue.addAll(due);
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            due.forEach(host -> threads.execute(() -> listening.put(host, listens.test(host))));
        }
    }

    private static List<Endpoint> hostsOf(PoolId pool, Config config) {
        DatabaseConfig database = config.database(pool.database());
        return database == null ? List.of() : database.hosts();
    }
}
