package pgring.fuzz.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import pgring.fuzz.simulation.SimulatedUpgrades.Kills;
import pgring.handover.Kind;

class UpgradeSimulationTest {
    private static final int SEEDS = Integer.getInteger("pgring.fuzz.upgrades", 16);
    private static final long FIRST = Long.getLong("pgring.fuzz.seed", 1);

    /** None of these excuses an error, so each one that a client gets fails the run. */
    private static final Set<Fault> HARMLESS = EnumSet.of(
            Fault.SHORT_WRITES,
            Fault.SPLIT_READS,
            Fault.BUFFER_SHORTAGE,
            Fault.LATE_COMPLETIONS,
            Fault.PREEMPTION,
            Fault.THREAD_STALL,
            Fault.LOAD_SWINGS,
            Fault.CLIENT_RESET,
            Fault.CLIENT_STALL,
            Fault.CLIENT_LEAVES,
            Fault.CANCEL,
            Fault.SERVER_STALL,
            Fault.SLOW_LOGINS);

    @Test
    void noClientNoticesUpgradesAndEveryCapHolds() {
        int finished = 0;
        for (long seed = FIRST; seed < FIRST + SEEDS; seed++) {
            finished += run(seed, Kills.NONE).finished;
        }
        assertThat(finished).isGreaterThanOrEqualTo(SEEDS);
    }

    @Test
    void theOldProcessServesOnWheneverTheNewOneDies() {
        int failed = 0;
        for (long seed = FIRST; seed < FIRST + SEEDS; seed++) {
            failed += run(seed, new Kills(true, null)).failed;
        }
        assertThat(failed).isGreaterThanOrEqualTo(SEEDS / 8);
    }

    /** Not every scenario has each record, so seeds are tried until one has. */
    @ParameterizedTest
    @EnumSource(
            names = {
                "PREPARED",
                "SHARED",
                "READY",
                "COMMITTED",
                "SERVING",
                "CLIENT",
                "LOGIN",
                "HUB",
                "TAKEN",
                "DORMANT",
                "WOKEN",
                "SERVER_GONE",
                "EMPTY"
            })
    void theOldProcessServesOnIfTheNewOneDiesRightAfter(Kind step) {
        SimulatedUpgrades killed = LongStream.range(FIRST, FIRST + 200)
                .mapToObj(seed -> run(seed, new Kills(false, step)))
                .filter(upgrades -> upgrades.failed > 0)
                .findFirst()
                .orElseThrow();
        if (step == Kind.DORMANT) {
            assertThat(killed.takenBack).isPositive();
        }
    }

    private static SimulatedUpgrades run(long seed, Kills kills) {
        Scenario scenario = Scenario.random(seed);
        scenario.faults.retainAll(HARMLESS);
        scenario.shards = Math.min(scenario.shards, 8);
        // Each process has its own count of a route's transactions.
        scenario.set("max_route_in_flight", 0);
        try (Simulation simulation = new Simulation(scenario);
                SimulatedUpgrades upgrades = new SimulatedUpgrades(simulation, kills)) {
            if (scenario.habits.contains(Habit.AUTH_QUERY)) {
                // A login that the old process has begun may look its user up on a server outside the pool's size.
                int size = Integer.parseInt(scenario.settings.get("default_pool_size"));
                simulation.postgres.caps.onConfig(
                        scenario.config(Map.of("default_pool_size", Integer.toString(size + 1))));
            }
            try {
                simulation.run();
            } catch (Violation violation) {
                throw new AssertionError(
                        "seed %d: %s%n%s%n%s"
                                .formatted(
                                        seed,
                                        violation.getMessage(),
                                        scenario,
                                        simulation.world.trace.about(violation.parties)),
                        violation.getCause());
            }
            assertThat(upgrades.isUnderWay())
                    .as("seed %d leaves an upgrade unfinished", seed)
                    .isFalse();
            return upgrades;
        }
    }
}
