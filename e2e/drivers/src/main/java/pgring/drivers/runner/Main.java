package pgring.drivers.runner;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import pgring.testkit.Io;
import pgring.testkit.Scratch;

/** {@code bin/verify drivers}. Exits with 1 if a scenario failed, and 2 if the run could not be made. */
public final class Main {
    /** Drivers at one time. Each may hold 200 of {@link Setup#MAX_CLIENTS} connections. */
    private static final int JOBS = 3;

    private static final Path LOGS = Programs.HOME.resolve("target/logs");

    private final Options options;
    private final Programs programs;
    private int passed;
    private int failed;

    private Main(Options options) {
        this.options = options;
        long startNs = System.nanoTime();
        programs = new Programs(options);
        System.out.printf("The drivers were ready after %.0f s.%n%n", (System.nanoTime() - startNs) / 1e9);
    }

    public static void main(String[] arguments) {
        List<String> words = List.of(arguments);
        if (words.contains("--help") || words.contains("-h")) {
            System.out.print(Options.usage());
            return;
        }
        try {
            System.exit(new Main(Options.parse(words)).runAll() ? 0 : 1);
        } catch (IllegalArgumentException | IllegalStateException failure) {
            System.err.println("drivers: " + failure.getMessage());
            System.exit(2);
        }
    }

    private boolean runAll() {
        Scratch.delete(LOGS);
        options.setups().forEach(this::run);
        System.out.print(Table.notes(options.drivers(), options.scenarios()));
        System.out.println("drivers: " + passed + " passed, " + failed + " failed");
        return failed == 0;
    }

    private void run(Setup setup) {
        System.out.println("== " + setup);
        try (Servers servers = new Servers(setup);
                ExecutorService jobs = Executors.newFixedThreadPool(JOBS)) {
            List<Callable<Row>> trials = options.drivers().stream()
                    .<Callable<Row>>map(driver -> () -> run(driver, setup, servers))
                    .toList();
            List<Row> rows = Io.get(() -> jobs.invokeAll(trials)).stream()
                    .map(row -> Io.get(row::get))
                    .toList();
            System.out.println(Table.results(options.scenarios(), rows));
            int failures = rows.stream().mapToInt(row -> row.failures().size()).sum();
            if (servers.poolerFaulted()) {
                System.out.println("FAIL pgring died or logged a stack trace");
                failures++;
            }
            if (failures > 0) {
                Path directory = LOGS.resolve(setup.toString().replaceAll("\\W+", "-"));
                servers.saveLogs(directory);
                System.out.println("The servers' logs are in " + directory + "\n");
            }
            passed += rows.stream().mapToInt(row -> row.passed().size()).sum();
            failed += failures;
        }
    }

    private Row run(Driver driver, Setup setup, Servers servers) {
        ProcessBuilder program = programs.process(driver, setup);
        program.environment().putAll(servers.admit(driver));
        return new Trial(driver, program, options.scenarios()).run();
    }
}
