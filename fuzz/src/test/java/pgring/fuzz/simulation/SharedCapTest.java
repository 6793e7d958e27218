package pgring.fuzz.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.fuzz.simulation.Scheduler.MS;
import static pgring.fuzz.simulation.Scheduler.US;

import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The pools of several users under shared caps. */
class SharedCapTest {
    private static final long SECONDS = 5;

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

    @ParameterizedTest
    @CsvSource({"8, 0", "2, 100"})
    void poolsOfAllDatabasesAndUsersShareTheirHostsCap(int cap, int mostLogins) {
        Scenario scenario = new Scenario(1).sized(4, 24, 10).set("max_host_connections", cap);
        scenario.databases = 2;
        scenario.users = 2;
        scenario.queryNs = 2000 * US;

        Measurement run = Measurement.of(scenario, 1000, 5000);

        assertThat(run.fairness()).isGreaterThanOrEqualTo(0.6);
        assertThat(run.logins()).isLessThanOrEqualTo(mostLogins);
    }

    /** Prints the rows of the table in docs/simulation.md. */
    @ParameterizedTest
    @CsvSource({
        "3, 9, 2, 0, 2",
        "3, 9, 2, 10, 5",
        "3, 9, 2, 30, 30",
        "2, 2, 1, 0, 80",
        "10, 20, 4, 10, 30",
        "40, 40, 8, 0, 2",
        "40, 40, 8, 2, 5"
    })
    void everyBusyUserGetsTurnsThatAreWorthALogin(int users, int clients, int cap, long pauseMs, long loginMs) {
        Measurement run = measure(users, clients, cap, pauseMs, loginMs);
        long gapMs = Arrays.stream(run.longestGapNs()).max().orElseThrow() / MS;
        System.out.printf(
                "| %d | %d | %d | %d ms | %d ms | %d | %d | %d ms |%n",
                users, clients, cap, pauseMs, loginMs, transactions(run) / SECONDS, run.logins() / SECONDS, gapMs);
        long turnMs = Math.max(100, 4 * loginMs);
        assertThat(run.logins()).isLessThanOrEqualTo(cap * SECONDS * 1000 / (loginMs + turnMs));
        // The end of a turn is noticed at a tick.
        long roundMs = Math.ceilDiv(users, cap) * (loginMs + turnMs + 100);
        assertThat(gapMs).isLessThan(roundMs + 4 * pauseMs);
    }

    @Test
    void usersOfRareQueriesDoNotSitOutTheirTurns() {
        Measurement run = measure(40, 40, 8, 200, 5);
        long withoutWaiting = 40 * SECONDS * 1000 / (200 + 5 + 2);
        assertThat(transactions(run)).isGreaterThan(withoutWaiting * 8 / 10);
    }

    /** The first client's pool shares its database with one busy pool, and its user with another. */
    @ParameterizedTest
    @CsvSource({"1, 2", "4, 2", "4, 30"})
    void aPoolThatBothCapsBlockGetsItsTurns(int shards, long loginMs) {
        Scenario scenario = new Scenario(1).sized(shards, 3, 5);
        scenario.set("max_db_connections", 1).set("max_user_connections", 1);
        scenario.databases = 2;
        scenario.users = 2;
        scenario.queryNs = 2 * MS;
        scenario.loginNs = loginMs * MS;
        Measurement run = Measurement.of(scenario, 2000, SECONDS * 1000);
        assertThat(Arrays.stream(run.longestGapNs()).max().orElseThrow()).isLessThan(1000 * MS);
    }

    private static Measurement measure(int users, int clients, int cap, long pauseMs, long loginMs) {
        Scenario scenario = new Scenario(1).sized(4, clients, 5);
        scenario.set("max_db_connections", cap).set("shard_placement", "spread");
        scenario.users = users;
        scenario.queryNs = 2 * MS;
        scenario.thinkNs = pauseMs * MS;
        scenario.loginNs = loginMs * MS;
        return Measurement.of(scenario, 2000, SECONDS * 1000);
    }

    private static long transactions(Measurement run) {
        return Arrays.stream(run.served()).sum();
    }
}
