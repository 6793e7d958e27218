package pgring.fuzz.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.fuzz.simulation.Scheduler.MS;

import org.junit.jupiter.api.Test;

class LifetimeTest {
    @Test
    void noQueryWaitsForTheLoginThatReplacesItsServer() {
        Scenario scenario = new Scenario(1).sized(1, 1, 2).set("server_lifetime", 1);
        scenario.thinkNs = MS;
        scenario.loginNs = 100 * MS;

        Measurement run = Measurement.of(scenario, 500, 5000);

        assertThat(run.logins()).isBetween(4L, 8L);
        assertThat(run.longestGapNs()[0]).isLessThan(scenario.loginNs / 2);
    }
}
