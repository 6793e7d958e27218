package pgring.drivers.runner;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import pgring.testkit.Command;
import pgring.testkit.Io;

/**
 * Runs one driver's scenarios. Its program prints {@code passed NAME} after each, and exits at the first that fails; a
 * new process then takes the rest, so that no connection of a failed scenario is left to disturb them.
 */
final class Trial {
    private static final Duration SCENARIO_LIMIT = Duration.ofSeconds(90);

    /** A pooler that hangs everywhere would otherwise take hours to fail. */
    private static final int MAX_HANGS = 6;

    private static final AtomicInteger HANGS = new AtomicInteger();

    private final Driver driver;
    private final ProcessBuilder program;
    private final Deque<Scenario> remaining = new ArrayDeque<>();
    private final List<Scenario> passed = new ArrayList<>();

    Trial(Driver driver, ProcessBuilder program, List<Scenario> scenarios) {
        this.driver = driver;
        this.program = program;
        scenarios.stream().filter(s -> !driver.lacks().containsKey(s)).forEach(remaining::add);
    }

    Row run() {
        long startNs = System.nanoTime();
        List<String> words = List.copyOf(program.command());
        Map<Scenario, String> failures = new EnumMap<>(Scenario.class);
        while (!remaining.isEmpty() && HANGS.get() < MAX_HANGS) {
            program.command(new ArrayList<>(words));
            remaining.forEach(scenario -> program.command().add(scenario.toString()));
            try (Command process = Command.start(program)) {
                follow(process).ifPresent(why -> failures.put(remaining.remove(), why));
            }
        }
        remaining.forEach(scenario -> failures.put(scenario, "not run, since " + MAX_HANGS + " scenarios have hung"));
        return new Row(driver, passed, failures, (System.nanoTime() - startNs) / 1e9);
    }

    /** Takes scenarios off the queue as they pass, and returns why the first one left on it did not. */
    private Optional<String> follow(Command process) {
        long startNs = System.nanoTime();
        while (!remaining.isEmpty()) {
            boolean alive = process.isAlive();
            String output = process.output();
            if (output.lines().anyMatch(("passed " + remaining.element())::equals)) {
                passed.add(remaining.remove());
                startNs = System.nanoTime();
            } else if (!alive) {
                return Optional.of(withoutProgress(output) + "exit status "
                        + process.await().status());
            } else if (System.nanoTime() - startNs > SCENARIO_LIMIT.toNanos()) {
                HANGS.incrementAndGet();
                return Optional.of(withoutProgress(output) + "no result after " + SCENARIO_LIMIT.toSeconds() + " s");
            } else {
                Io.run(() -> Thread.sleep(50));
            }
        }
        return Optional.empty();
    }

    private static String withoutProgress(String output) {
        return output.replaceAll("(?m)^passed \\w+\\n", "");
    }
}
