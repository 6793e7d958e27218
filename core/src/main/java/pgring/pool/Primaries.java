package pgring.pool;

import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.Endpoint;
import pgring.handover.Fields;

/**
 * The last known primary of each list of hosts in the configuration. It outlasts probes and pools, so that an old primary
 * that comes back is known for what it is even while its successor is down. Any thread may use it.
 */
public final class Primaries {
    /** A host as it last answered while it was the primary. The cluster is its system identifier. */
    public record Primary(Endpoint host, String cluster, long timeline) {}

    private final ConcurrentSkipListMap<String, Primary> byHosts = new ConcurrentSkipListMap<>();

    public @Nullable Primary of(DatabaseConfig database) {
        return byHosts.get(keyOf(database));
    }

    /** Databases with the same hosts are probed separately, so a report may be older than what is known. */
    public void remember(DatabaseConfig database, Primary found) {
        remember(keyOf(database), found);
    }

    /** For the process that takes over, which would otherwise follow an old primary that has come back. */
    public Fields toFields() {
        Fields record = new Fields();
        byHosts.forEach((hosts, primary) -> record.put(
                "primary",
                new Fields()
                        .put("hosts", hosts)
                        .put("host", primary.host.host())
                        .put("port", primary.host.port())
                        .put("cluster", primary.cluster)
                        .put("timeline", primary.timeline)));
        return record;
    }

    public void adopt(Fields record) {
        for (Fields each : record.allNested("primary")) {
            Endpoint host = new Endpoint(each.text("host"), each.integer("port"));
            remember(each.text("hosts"), new Primary(host, each.text("cluster"), each.number("timeline")));
        }
    }

    private void remember(String hosts, Primary found) {
        byHosts.merge(hosts, found, (known, _) -> isDeposedBy(known, found) ? known : found);
    }

    void retainHostsOf(Config config) {
        if (!byHosts.isEmpty()) {
            Set<String> listed = Stream.concat(
                            config.databases().stream(), Stream.ofNullable(config.fallbackDatabase()))
                    .map(Primaries::keyOf)
                    .collect(Collectors.toSet());
            byHosts.keySet().retainAll(listed);
        }
    }

    private static boolean isDeposedBy(Primary known, Primary found) {
        return known.cluster.equals(found.cluster) && known.timeline > found.timeline && !known.host.equals(found.host);
    }

    private static String keyOf(DatabaseConfig database) {
        return database.hosts().stream().map(Endpoint::toString).sorted().collect(Collectors.joining(","));
    }
}
