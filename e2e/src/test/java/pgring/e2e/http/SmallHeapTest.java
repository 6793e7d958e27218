package pgring.e2e.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.Postgres;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.WireClient;

/** Looking at a pooler must not end it. In each test, all that is looked at would not fit the heap at once. */
class SmallHeapTest {
    private static final Postgres POSTGRES = Postgres.builder().start();
    private static final Pgring PGRING = Pgring.builder()
            .shards(2)
            .database("*", "host=" + Io.LOOPBACK + " port=" + POSTGRES.port())
            .set("shard_placement", "spread")
            .set("admin_listen", "127.0.0.1:0")
            .set("default_pool_size", 1)
            .set("max_client_conn", 1000)
            .jvmOptions("-Xmx40m")
            .start();

    @AfterAll
    static void stop() {
        PGRING.close();
        POSTGRES.close();
    }

    @Test
    void scrapersThatKeepTheirConnectionsHoldNoPage() throws IOException {
        // Each database is unknown to PostgreSQL, which makes a pool with all its series and no server.
        for (int i = 0; i < 100; i++) {
            PGRING.login("missing_" + "x".repeat(40) + i).refusal();
        }
        URI origin = new Api(PGRING).origin();
        List<Socket> scrapers = new ArrayList<>();
        try {
            for (int i = 0; i < 40; i++) {
                Socket scraper = new Socket(origin.getHost(), origin.getPort());
                scrapers.add(scraper);
                scraper.getOutputStream().write("GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8));
            }
            for (Socket scraper : scrapers) {
                Stream<String> lines =
                        new BufferedReader(new InputStreamReader(scraper.getInputStream(), UTF_8)).lines();
                assertThat(lines.takeWhile(line -> !line.startsWith("process_cpu"))
                                .count())
                        .isGreaterThan(8000);
            }
            assertThat(new Api(PGRING).get("/metrics").body())
                    .contains("pgring_logins_refused_total{reason=\"no_such_database\"} 100.0");
        } finally {
            for (Socket scraper : scrapers) {
                scraper.close();
            }
        }
    }

    @Test
    void statementsThatManyClientsShareAreListedOnce() {
        byte[][] parses = IntStream.range(0, 50)
                .mapToObj(i -> Frontend.parse("s" + i, "select 1 as c" + i + ", 1 as padding".repeat(290)))
                .toArray(byte[][]::new);
        List<WireClient> clients =
                Stream.generate(PGRING.login("postgres")::connect).limit(220).toList();
        try {
            clients.forEach(client -> client.batch(parses).orThrow());

            assertThat(PGRING.admin("SHOW PREPARED")).hasSize(50).allSatisfy(row -> {
                assertThat(row).containsEntry("clients", "220").containsEntry("servers", "1");
                assertThat(row.get("statement")).hasSize(1027).endsWith("...");
            });
        } finally {
            clients.forEach(WireClient::close);
        }
    }
}
