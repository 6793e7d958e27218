package pgring.fuzz.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.fuzz.simulation.Scheduler.MS;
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
        Measurement run = Measurement.of(floods(1, 4, 100, MS), 300, 2000);
        assertThat(run.perTransaction(run.served()[0])).isGreaterThan(0.1);
    }

    /** Prints the rows of the table in docs/simulation.md. On one shard the turns are exact. */
    @ParameterizedTest
    @CsvSource({"1, 2", "1, 16", "3, 2", "3, 16", "12, 2", "12, 16"})
    void aQuietRouteIsNotHiddenByFloodsOnItsOwnShard(int routes, int shards) {
        long exactNs = Measurement.of(floods(routes, 1, 200, MS), 3000, 2000).longestGapNs()[0];
        Measurement run = Measurement.of(floods(routes, shards, 200, MS), 3000, 2000);
        long gapNs = run.longestGapNs()[0];
        System.out.printf(
                "| %d | %d | %d ms | %d ms | %.2f | %.2f |%n",
                routes,
                shards,
                gapNs / MS,
                exactNs / MS,
                run.perTransaction(run.serverMoves()),
                run.perTransaction(run.messages()));
        assertThat(gapNs).isLessThan(3 * exactNs);
    }

    /** With so few clients, some shards have waiters of one route only, which other shards keep serving. */
    @ParameterizedTest
    @CsvSource({"2, 8, 24", "2, 16, 40", "3, 16, 40"})
    void shardsWithSeveralRoutesDoNotKeepTheServerAmongThemselves(int routes, int shards, int clients) {
        long queryNs = 3 * MS;
        Measurement run = Measurement.of(floods(routes, shards, clients, queryNs), 1000, 2000);
        long onceForEveryClientNs = clients * queryNs;
        assertThat(Arrays.stream(run.longestGapNs()).max().orElseThrow()).isLessThan(3 * onceForEveryClientNs);
    }

    /** One server, a first client with a route to itself, and all the others in so many routes. */
    private static Scenario floods(int routes, int shards, int clients, long queryNs) {
        Scenario scenario = new Scenario(1).sized(shards, clients, 1).set("shard_placement", "spread");
        scenario.applications = routes;
        scenario.bystanders = 1;
        scenario.queryNs = queryNs;
        return scenario;
    }
}
