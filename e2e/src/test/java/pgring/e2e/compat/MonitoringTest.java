package pgring.e2e.compat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.WireClient;

/** What monitoring that was written for PgBouncer reads from the console. */
class MonitoringTest {
    private static final Profile MONITORED =
            Profile.SPREAD.with("stats_users", "exporter").and(files -> files.user("exporter", "secret"));
    private static final Map<Integer, String> TYPES = Map.of(20, "int8", 23, "int4", 25, "text", 1700, "numeric");

    @OnEachEngine
    void viewsHavePgBouncersColumnsAndTypes(Rig rig) throws IOException {
        WireClient console = exporter(rig, rig.site(MONITORED, ""));
        List<String> views;
        try (var in = getClass().getResourceAsStream("views.txt")) {
            views = new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> !line.startsWith("#"))
                    .toList();
        }
        assertThat(views).isNotEmpty().allSatisfy(expected -> {
            String view = expected.substring(0, expected.indexOf(' '));
            String columns = console.query("SHOW " + view).orThrow().ofType('T').getFirst().columns().stream()
                    .map(column -> column.name() + ":" + TYPES.get(column.type()))
                    .collect(joining(" "));
            assertThat(view + " " + columns).isEqualTo(expected);
        });
    }

    /** Prometheus fails a whole scrape over two rows with the same labels, as one row for each shard would give. */
    @OnEachEngine
    void aPoolOnSeveralShardsIsOneRowOfNumbers(Rig rig) {
        Site site = rig.site(MONITORED, "pool_size=4");
        for (int i = 0; i < 4; i++) {
            site.holder();
        }
        WireClient console = exporter(rig, site);

        assertThat(rows(console, "pools", "database", site.name()))
                .singleElement()
                .satisfies(
                        row -> assertThat(row).containsEntry("cl_active", "4").containsEntry("sv_active", "4"));
        assertThat(rows(console, "databases", "name", site.name()))
                .singleElement()
                .satisfies(row ->
                        assertThat(row).containsEntry("pool_size", "4").containsEntry("current_connections", "4"));
        assertThat(rows(console, "stats_totals", "database", site.name()))
                .singleElement()
                .satisfies(row -> assertThat(row).containsEntry("server_assignment_count", "4"));
        assertThat(rows(console, "config", "key", "max_client_conn"))
                .singleElement()
                .satisfies(row -> assertThat(row).containsEntry("value", "10000"));
        assertThat(console.query("SHOW LISTS;").orThrow().records())
                .isNotEmpty()
                .allMatch(row -> row.get("items").matches("\\d+"));
    }

    @OnEachEngine
    void consoleIsReachedThroughAnotherPooler(Rig rig) {
        Site behind = rig.site(MONITORED, "");
        Site front = rig.site("dbname=pgbouncer port=" + behind.pgring().port());
        WireClient client = rig.connect(front.login().parameter("application_name", "exporter"));

        assertThat(rows(client, "databases", "name", behind.name())).hasSize(1);
    }

    /** Logs in with the parameters that Go's lib/pq always sends. */
    private static WireClient exporter(Rig rig, Site site) {
        return rig.connect(site.login()
                .database("pgbouncer")
                .user("exporter")
                .parameter("extra_float_digits", "2")
                .parameter("client_encoding", "UTF8")
                .parameter("datestyle", "ISO, MDY"));
    }

    private static List<Map<String, String>> rows(WireClient console, String view, String column, String value) {
        return console.query("SHOW " + view + ";").orThrow().records().stream()
                .filter(row -> row.get(column).equals(value))
                .toList();
    }
}
