package pgring.fuzz.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.fuzz.simulation.Scheduler.US;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Prints the rows of the table in docs/simulation.md, and fails if one grows past its bound. */
class CrossShardCostTest {
    @ParameterizedTest
    @CsvSource({
        "light, adaptive, 2, 0.01",
        "light, adaptive, 16, 0.01",
        "light, adaptive, 64, 0.01",
        "light, spread, 2, 0.1",
        "light, spread, 16, 2",
        "light, spread, 64, 3",
        "saturated, adaptive, 2, 0.01",
        "saturated, adaptive, 16, 0.01",
        "saturated, adaptive, 64, 0.01",
        "saturated, spread, 2, 0.2",
        "saturated, spread, 16, 0.5",
        "saturated, spread, 64, 0.8",
        "large, spread, 2, 0.1",
        "large, spread, 16, 0.2",
        "large, spread, 64, 0.2"
    })
    void fewMessagesCrossShards(String load, String placement, int shards, double mostMessages) {
        Scenario scenario = new Scenario(1).set("shard_placement", placement);
        scenario.queryNs = 1000 * US;
        switch (load) {
            case "light" -> scenario.sized(shards, 256, 20).thinkNs = 50_000 * US;
            case "saturated" -> scenario.sized(shards, 256, 20);
            default -> scenario.sized(shards, 16 * shards, 4 * shards);
        }
        long warmUpMs = load.equals("light") ? 700 : 100;
        long durationMs = load.equals("light") ? 1000 : load.equals("large") ? 1600 / shards : 300;
        Measurement run = Measurement.of(scenario, warmUpMs, durationMs);
        System.out.printf(
                "| %s | %s | %d | %,d | %.3f | %.3f | %.3f |%n",
                load,
                placement,
                shards,
                run.transactions(),
                run.perTransaction(run.serverMoves()),
                run.perTransaction(run.clientMoves()),
                run.perTransaction(run.messages()));
        assertThat(run.perTransaction(run.messages())).isLessThanOrEqualTo(mostMessages);
    }
}
