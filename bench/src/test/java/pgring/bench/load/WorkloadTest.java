package pgring.bench.load;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import pgring.testkit.Postgres;
import pgring.testkit.wire.WireClient;

class WorkloadTest {
    @Test
    void aCachedStatementOfTheSkewedWorkloadReadsAllOfTheLargeTenantsRows() {
        String query =
                Workload.SKEWED.scripts().getLast().text().lines().toList().getLast();
        try (Postgres postgres = Postgres.builder().start();
                WireClient client = postgres.login().connect()) {
            Workload.SKEWED.preparation().forEach(client::value);
            assertThat(plan(client, query.replace(":tenant", "0"))).doesNotContain("orders_tenant");
            client.value("PREPARE latest(int) AS " + query.replace(":tenant", "$1"));
            for (int tenant = 1; tenant <= 6; tenant++) {
                client.value("EXECUTE latest(" + tenant + ")");
            }
            assertThat(plan(client, "EXECUTE latest(0)")).contains("orders_tenant", "\"Actual Rows\": 30000");
        }
    }

    private static String plan(WireClient client, String statement) {
        return client.value("EXPLAIN (ANALYZE, FORMAT JSON) " + statement);
    }
}
