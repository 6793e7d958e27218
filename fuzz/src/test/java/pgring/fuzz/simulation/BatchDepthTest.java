package pgring.fuzz.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.fuzz.simulation.Scheduler.US;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The model server sleeps instead of computing, as if PostgreSQL had a core for every backend. */
class BatchDepthTest {
    @ParameterizedTest
    @ValueSource(longs = {30, 200, 5000})
    void readsAreNotSerialisedWhileServersAndCoresAreIdle(long queryUs) {
        Scenario scenario = reads(16, 25, queryUs, 25);
        assertThat((double) transactions(scenario, 16)).isGreaterThan(0.97 * transactions(scenario, 1));
    }

    @Test
    void fewDistantServersServeSeveralTimesAsMany() {
        Scenario scenario = reads(256, 5, 20, 500);
        assertThat(transactions(scenario, 16)).isGreaterThan(5 * transactions(scenario, 1));
    }

    private static Scenario reads(int clients, int servers, long queryUs, long latencyUs) {
        Scenario scenario = new Scenario(1).sized(1, clients, servers).with(Habit.PLAIN_READS);
        scenario.queryNs = queryUs * US;
        scenario.latencyNs = latencyUs * US;
        return scenario;
    }

    private static long transactions(Scenario scenario, int depth) {
        return Measurement.of(scenario.copy().set("max_batch_depth", depth), 100, 100 + scenario.queryNs / (10 * US))
                .transactions();
    }
}
