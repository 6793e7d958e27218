package pgring.admin.view;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds a view by its name in SHOW. Each is built when asked for, so start-up pays for none. */
public final class Views {
    /** What drivers read or set when they connect, with the values that the console pretends to have. */
    public static final Map<String, String> DRIVER_SETTINGS = Map.of(
            "client_encoding", "UTF-8",
            "default_transaction_isolation", "read committed",
            "standard_conforming_strings", "on",
            "datestyle", "ISO",
            "timezone", "GMT",
            "extra_float_digits", "1",
            "application_name", "");

    private Views() {}

    /** The name is in lower case. */
    public static @Nullable View<?> find(String name) {
        return switch (name) {
            case "pools" -> PoolViews.pools();
            case "pauses" -> PoolViews.pauses();
            case "pinning" -> PoolViews.pinning();
            case "routines" -> PoolViews.routines();
            case "prepared" -> PoolViews.prepared();
            case "backpressure" -> RoutingViews.backpressure();
            case "routes" -> RoutingViews.routes();
            case "replicas" -> RoutingViews.replicas();
            case "clients" -> ConnectionViews.clients();
            case "holders" -> ConnectionViews.holders();
            case "disconnects" -> ConnectionViews.disconnects(true);
            case "queries" -> QueryViews.queries();
            case "servers" -> ConnectionViews.servers();
            case "sockets" -> ConnectionViews.sockets(false);
            case "active_sockets" -> ConnectionViews.sockets(true);
            case "stats" -> StatsViews.stats();
            case "stats_totals" -> StatsViews.statsTotals();
            case "stats_averages" -> StatsViews.statsAverages();
            case "totals" -> StatsViews.totals();
            case "latency" -> StatsViews.latency();
            case "config" -> ConfigViews.config();
            case "databases" -> ConfigViews.databases();
            case "users" -> ConfigViews.users();
            case "peers" -> ConfigViews.peers();
            case "peer_pools" -> ConfigViews.peerPools();
            case "lists" -> ConfigViews.lists();
            case "version" -> ProcessViews.version();
            case "state" -> ProcessViews.state();
            case "runtime" -> ProcessViews.runtime();
            case "shards" -> ProcessViews.shards();
            case "mem" -> ProcessViews.mem();
            case "memory" -> ProcessViews.memory();
            case "dns_hosts" -> ProcessViews.dnsHosts();
            case "dns_zones" -> ProcessViews.dnsZones();
            default -> driverSetting(name);
        };
    }

    private static @Nullable View<String> driverSetting(String name) {
        String value = DRIVER_SETTINGS.get(name);
        return value == null ? null : new View<String>(_ -> List.of(value)).text(name, row -> row);
    }
}
