package pgring.e2e.http;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import pgring.testkit.Pgring;
import pgring.testkit.Postgres;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.WireClient;

/** Looking at a pooler must not end it. In each test, all that is looked at would not fit the heap at once. */
class SmallHeapTest {
    private static final Postgres POSTGRES = Postgres.builder().start();
    private static final Pgring PGRING = Pgring.builder()
            .shards(2)
            .database("*", POSTGRES.target("postgres"))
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
    void statementsThatManyClientsShareAreListedOnce() {
        byte[][] parses = IntStream.range(0, 50)
                .mapToObj(i -> Frontend.parse("s" + i, "select /*" + "x".repeat(4000) + "*/ " + i))
                .toArray(byte[][]::new);
        List<WireClient> clients =
                Stream.generate(PGRING.login("prepared")::connect).limit(220).toList();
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
