package pgring.e2e.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import pgring.testkit.Pgring;
import pgring.testkit.Postgres;
import pgring.testkit.Scratch;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.WireClient;

/** What the API reports must be what clients did. Each test has a pool of its own, with one server. */
class ReadingTest {
    private static final Postgres POSTGRES = Postgres.builder().start();
    private static final Pgring PGRING = start();
    private static final Api API = new Api(PGRING);

    private static Pgring start() {
        Pgring.Builder builder = Pgring.builder()
                .shards(2)
                .set("shard_placement", "spread")
                .set("admin_listen", "127.0.0.1:0")
                .set("default_pool_size", 1)
                .environment("DEPLOY_KEY", "hunter2");
        for (String name : List.of("counted", "full", "pinned", "paged", "streamed")) {
            builder.database(name, POSTGRES.target("postgres"));
        }
        return builder.start();
    }

    @AfterAll
    static void stop() {
        PGRING.close();
        POSTGRES.close();
    }

    @Test
    void metricsAndPoolsCountWhatClientsOnAllShardsDid() {
        try (WireClient one = PGRING.login("counted").connect();
                WireClient two = PGRING.login("counted").connect()) {
            one.query("begin; select 1").orThrow();
            one.query("select 1").orThrow();
            one.query("commit").orThrow();
            assertThat(two.query("select 1/0").sqlState()).isEqualTo("22012");
            two.batch(Frontend.parse("s", "select 2"), Frontend.run("s")).orThrow();
            two.batch(Frontend.run("s")).orThrow();

            String pool = "{database=\"counted\",user=\"postgres\"} ";
            await().untilAsserted(() -> assertThat(API.get("/metrics").body().lines())
                    .filteredOn(line -> line.contains("counted") && !line.contains("_bucket"))
                    .contains(
                            "pgring_transactions_total" + pool + "4.0",
                            "pgring_queries_total" + pool + "6.0",
                            "pgring_transaction_duration_seconds_count" + pool + "4",
                            "pgring_query_duration_seconds_count" + pool + "6",
                            "pgring_binds_total" + pool + "2.0",
                            "pgring_errors_total{database=\"counted\",sqlstate=\"22012\",user=\"postgres\"} 1.0",
                            "pgring_servers{database=\"counted\",state=\"idle\",user=\"postgres\"} 1.0")
                    .anyMatch(line -> line.matches("pgring_statement_cache_hits_total.* [1-9].*"))
                    .anyMatch(line -> line.matches("pgring_wait_duration_seconds_count.* [1-9].*"))
                    .anyMatch(line -> line.matches("pgring_received_bytes_total.* [1-9].*"))
                    .anyMatch(line -> line.matches("pgring_sent_bytes_total.* [1-9].*")));
            assertThat(pool("counted"))
                    .containsEntry("clients", 2)
                    .containsEntry("xact_total", 4)
                    .containsEntry("errors_total", 1);
        }
    }

    @Test
    void aFullPoolNamesItsCauseAndTheClientThatHoldsIt() {
        try (WireClient holder = PGRING.login("full")
                        .parameter("application_name", "<b>\"report\"")
                        .connect();
                WireClient waiter = PGRING.login("full").connect()) {
            String backend = holder.value("begin; select pg_backend_pid()");
            waiter.send(Frontend.query("select 1"));

            await().untilAsserted(() -> assertThat(pool("full"))
                    .containsEntry("cause", "pool_full")
                    .containsEntry("clients_waiting", 1)
                    .containsEntry("servers_active", 1));
            await().untilAsserted(() -> assertThat(Api.rows(API.get("/stats").json(), "held"))
                    .map(client -> client.get("application_name"))
                    .containsExactly("<b>\"report\""));
            assertThat(API.items("/servers?db=full"))
                    .map(server -> server.get("remote_pid") + " " + server.get("state"))
                    .containsExactly(backend + " active");

            holder.query("commit").orThrow();
            assertThat(waiter.ready().value()).isEqualTo("1");
        }
    }

    @Test
    void aPinnedClientIsListedAndCountedWithItsReason() {
        try (WireClient holder = PGRING.login("pinned").connect();
                WireClient waiter = PGRING.login("pinned").connect()) {
            holder.query("select pg_advisory_lock(1)").orThrow();
            waiter.send(Frontend.query("select 1"));

            await().untilAsserted(() -> assertThat(pool("pinned")).containsEntry("cause", "pinned"));
            await().untilAsserted(() -> assertThat(API.items("/clients?db=pinned"))
                    .map(client -> client.get("pinned_by"))
                    .containsExactly("advisory_lock", ""));
            assertThat(API.get("/metrics").body())
                    .contains("pgring_pins_total{database=\"pinned\",reason=\"advisory_lock\",user=\"postgres\"} 1.0");

            holder.query("select pg_advisory_unlock(1)").orThrow();
            assertThat(waiter.ready().value()).isEqualTo("1");
        }
    }

    @Test
    void pagesListEachClientOfEachShardOnce() {
        List<WireClient> clients =
                Stream.generate(PGRING.login("paged")::connect).limit(25).toList();
        try {
            await().until(() -> API.items("/clients?db=paged").size() == clients.size());
            List<Map<String, Object>> seen = new ArrayList<>();
            Object after = 0;
            while (after != null) {
                Map<String, Object> page =
                        API.get("/clients?db=paged&limit=10&after=" + after).json();
                assertThat(Api.rows(page, "items")).hasSizeLessThanOrEqualTo(10);
                seen.addAll(Api.rows(page, "items"));
                after = page.get("next");
            }
            assertThat(seen).map(client -> client.get("id")).hasSize(25).doesNotHaveDuplicates();
            assertThat(seen).map(client -> client.get("shard")).contains(0, 1);
        } finally {
            clients.forEach(WireClient::close);
        }
    }

    @Test
    void eventsFollowTheTraffic() {
        try (WireClient client = PGRING.login("streamed").connect();
                Stream<String> lines =
                        API.send("GET", "/events", BodyHandlers.ofLines()).body()) {
            client.query("select 1").orThrow();

            assertThat(lines.filter(line -> line.startsWith("data: "))
                            .limit(30)
                            .flatMap(line -> Api.rows(Api.parse(line.substring(6)), "pools").stream())
                            .anyMatch(pool -> pool.get("database").equals("streamed")
                                    && ((Number) pool.get("query_per_s")).doubleValue() > 0))
                    .isTrue();
        }
    }

    @Test
    void aProfileIsAFlightRecordingWithoutTheEnvironment() throws IOException {
        Path file = Scratch.directory("profile").resolve("pgring.jfr");
        API.send("GET", "/debug/profile?seconds=1", BodyHandlers.ofFile(file));

        assertThat(RecordingFile.readAllEvents(file)).isNotEmpty();
        assertThat(new String(Files.readAllBytes(file), ISO_8859_1)).doesNotContain("hunter2");
    }

    private static Map<String, Object> pool(String database) {
        List<Map<String, Object>> pools = API.items("/pools?db=" + database);
        assertThat(pools).hasSize(1);
        return pools.getFirst();
    }
}
