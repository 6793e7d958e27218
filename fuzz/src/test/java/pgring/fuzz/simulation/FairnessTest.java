package pgring.fuzz.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.fuzz.simulation.Scheduler.US;

import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FairnessTest {
    @ParameterizedTest
    @CsvSource({
        "adaptive, 4, 32, 100",
        "spread, 4, 32, 100",
        "spread, 4, 32, 5",
        "spread, 4, 32, 3000",
        "spread, 64, 100, 100"
    })
    void clientsShareOneServerEvenly(String placement, int shards, int clients, long queryUs) {
        Scenario scenario = new Scenario(1).sized(shards, clients, 1).set("shard_placement", placement);
        scenario.queryNs = queryUs * US;
        Measurement run = Measurement.of(scenario, 100, 300 + queryUs);
        System.out.printf(
                "fairness, %s, %d shards, %d clients, %d µs: %.2f%n",
                placement, shards, clients, queryUs, run.fairness());
        assertThat(run.logins()).isZero();
        assertThat(run.fairness()).isGreaterThanOrEqualTo(0.7);
    }

    /** A shard may keep a server for 2 ms, which favours those with more clients when each has only one or two. */
    @Test
    void aClientAloneOnItsShardGetsATurnEveryFewMilliseconds() {
        Measurement run = Measurement.of(new Scenario(1).sized(4, 6, 1).set("shard_placement", "spread"), 100, 400);
        System.out.printf("fairness, spread, 4 shards, 6 clients, 100 µs: %.2f%n", run.fairness());
        assertThat(Arrays.stream(run.served()).min().orElseThrow()).isGreaterThan(400 / 5);
    }

    @Test
    void aQuietRouteDoesNotQueueBehindAFloodOnOtherShards() {
        Scenario scenario = new Scenario(1).sized(4, 100, 1).set("shard_placement", "spread");
        scenario.queryNs = 1000 * US;
        scenario.bystanders = 1;
        Measurement run = Measurement.of(scenario, 300, 2000);
        assertThat(run.perTransaction(run.served()[0])).isGreaterThan(0.1);
    }

    @Test
    void busyUsersShareTheirDatabasesCapWithoutChurn() {
        Scenario scenario = new Scenario(1).sized(4, 24, 10).set("max_db_connections", 6);
        scenario.users = 3;
        scenario.queryNs = 2000 * US;
        Measurement run = Measurement.of(scenario, 1000, 2000);
        assertThat(run.fairness()).isGreaterThanOrEqualTo(0.7);
        assertThat(run.logins()).isZero();
    }

    @Test
    void moreUsersThanTheCapHasServersTakeTurns() {
        Scenario scenario = new Scenario(1).sized(4, 12, 10).set("max_db_connections", 2);
        scenario.users = 3;
        scenario.queryNs = 2000 * US;
        Measurement run = Measurement.of(scenario, 1000, 5000);
        assertThat(run.fairness()).isGreaterThanOrEqualTo(0.7);
        assertThat(run.logins()).isLessThan(100);
    }
}
