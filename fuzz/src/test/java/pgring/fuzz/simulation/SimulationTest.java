package pgring.fuzz.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class SimulationTest {
    private static final int SEEDS_PER_ROUND = 100;

    @Test
    void everyPromiseHoldsInRandomScenarios() {
        long first = Long.getLong("pgring.fuzz.seed", 1);
        Duration limit = Duration.ofSeconds(Long.getLong("pgring.fuzz.seconds", 0));
        long startNs = System.nanoTime();
        long seed = first;
        for (; seed - first < SEEDS_PER_ROUND || System.nanoTime() - startNs < limit.toNanos(); seed++) {
            Verdict.check(Scenario.random(seed), "bin/fuzz --minutes 0 --seed " + seed + " simulation");
        }
        System.out.printf("simulation: seeds %d to %d passed%n", first, seed - 1);
    }

    @Test
    void aSeedAlwaysRunsTheSameWay() {
        long[] digests = digests();
        assertThat(digests).doesNotHaveDuplicates().isEqualTo(digests());
    }

    private static long[] digests() {
        return LongStream.rangeClosed(1, 4)
                .map(seed -> {
                    Scenario scenario = new Scenario(seed)
                            .sized(4, 12, 3)
                            .with(Fault.values())
                            .with(Habit.values());
                    try (Simulation simulation = new Simulation(scenario.set("shard_placement", "spread"))) {
                        simulation.run();
                        return simulation.world.trace.digest();
                    }
                })
                .toArray();
    }
}
