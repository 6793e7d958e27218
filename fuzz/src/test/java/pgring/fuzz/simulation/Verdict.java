package pgring.fuzz.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Runs a scenario, and turns a violation into the smallest scenario and trace that still show it. */
final class Verdict {
    private static final int MAX_TRIES = 300;

    private record Failure(Scenario scenario, Violation violation, String trace) {}

    private Verdict() {}

    /** Throws if the scenario breaks a promise. */
    static void check(Scenario scenario, String replay) {
        failureOf(scenario).ifPresent(first -> {
            Failure least = shrink(first);
            throw new AssertionError(
                    "%s%nReplay with: %s%nShrunk to: %s%n%s"
                            .formatted(least.violation.getMessage(), replay, least.scenario, least.trace),
                    least.violation.getCause());
        });
    }

    private static Optional<Failure> failureOf(Scenario scenario) {
        try (Simulation simulation = new Simulation(scenario)) {
            try {
                simulation.run();
                return Optional.empty();
            } catch (Violation violation) {
                return Optional.of(new Failure(scenario, violation, simulation.world.trace.about(violation.parties)));
            }
        }
    }

    private static Failure shrink(Failure first) {
        Failure least = first;
        int tries = 0;
        for (Failure before = null; !least.equals(before) && tries < MAX_TRIES; ) {
            before = least;
            for (Consumer<Scenario> cut : cuts(least.scenario)) {
                Scenario smaller = least.scenario.copy();
                cut.accept(smaller);
                if (!smaller.toString().equals(least.scenario.toString()) && tries++ < MAX_TRIES) {
                    least = failureOf(smaller)
                            .filter(failure -> failure.violation.check == first.violation.check)
                            .orElse(least);
                }
            }
        }
        return least;
    }

    private static List<Consumer<Scenario>> cuts(Scenario scenario) {
        List<Consumer<Scenario>> cuts = new ArrayList<>();
        cuts.add(smaller -> smaller.faults.clear());
        cuts.add(smaller -> smaller.habits.clear());
        cuts.add(smaller -> smaller.clients = (smaller.clients + 1) / 2);
        cuts.add(smaller -> smaller.shards = (smaller.shards + 1) / 2);
        cuts.add(smaller -> smaller.rounds = (smaller.rounds + 1) / 2);
        cuts.add(smaller -> smaller.clients = Math.max(1, smaller.clients - 1));
        cuts.add(smaller -> smaller.databases = 1);
        cuts.add(smaller -> smaller.users = 1);
        cuts.add(smaller -> smaller.applications = 1);
        scenario.faults.forEach(fault -> cuts.add(smaller -> smaller.faults.remove(fault)));
        scenario.habits.forEach(habit -> cuts.add(smaller -> smaller.habits.remove(habit)));
        scenario.settings.keySet().stream()
                .filter(key -> !key.equals("pool_mode"))
                .forEach(key -> cuts.add(smaller -> smaller.settings.remove(key)));
        return cuts;
    }
}
