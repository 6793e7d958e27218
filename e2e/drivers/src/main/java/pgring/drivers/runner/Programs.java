package pgring.drivers.runner;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import pgring.testkit.Command;

/** Installs what the chosen drivers need, and knows the command that runs each one's scenarios. */
final class Programs {
    static final Path HOME = Path.of(requireNonNull(System.getProperty("pgring.root")), "e2e", "drivers");

    /** The first psql with commands for named statements. It talks to older servers too. */
    private static final int PSQL_VERSION = 18;

    private static final Duration INSTALL_LIMIT = Duration.ofMinutes(10);

    private final Map<String, Path> installed = new LinkedHashMap<>();

    /** Runs all the installs at once. */
    Programs(Options options) {
        Map<String, Command> installs = new LinkedHashMap<>();
        for (Driver driver : options.drivers()) {
            for (Setup setup : options.setups()) {
                for (String part : parts(driver, setup)) {
                    installs.computeIfAbsent(part, _ -> Command.start(List.of(HOME + "/install", part)));
                }
            }
        }
        try {
            installs.forEach((part, install) -> installed.put(part, directoryFrom(part, install)));
        } finally {
            installs.values().forEach(Command::close);
        }
    }

    /** A process that takes scenario names as further arguments. */
    ProcessBuilder process(Driver driver, Setup setup) {
        List<Path> parts = parts(driver, setup).stream()
                .map(part -> requireNonNull(installed.get(part)))
                .toList();
        List<String> words = new ArrayList<>(
                switch (driver.language()) {
                    case JAVA ->
                        List.of(
                                System.getProperty("java.home") + "/bin/java",
                                "-XX:+UseSerialGC",
                                "-XX:TieredStopAtLevel=1",
                                "-Dslf4j.internal.verbosity=ERROR",
                                "-Xmn256m",
                                "-cp",
                                System.getProperty("java.class.path"),
                                "pgring.drivers.jdbc.Main");
                    case GO, RUST -> List.of(parts.getFirst() + "/scenarios");
                    case PYTHON, TOOLS -> List.of(parts.getFirst() + "/bin/python", "-B", HOME + "/python/main.py");
                    case TYPESCRIPT -> List.of("node", "--enable-source-maps", parts.getFirst() + "/out/main.js");
                    case PHP -> List.of(parts.getFirst() + "/php", HOME + "/php/main.php");
                    case RUBY -> List.of(parts.getFirst() + "/ruby", HOME + "/ruby/main.rb");
                });
        words.add(driver.name());
        var process = new ProcessBuilder(words);
        // The caller's own libpq settings would point the drivers elsewhere, or change their defaults.
        process.environment().keySet().removeIf(name -> name.startsWith("PG"));
        if (driver.language() == Language.TOOLS) {
            process.environment().put("DRIVERS_BIN", parts.getLast() + "/bin");
        }
        return process;
    }

    private static List<String> parts(Driver driver, Setup setup) {
        return switch (driver.language()) {
            case JAVA -> List.of();
            case GO, PYTHON, TYPESCRIPT, PHP, RUBY, RUST ->
                List.of(driver.language().toString());
            case TOOLS ->
                List.of("python", "postgres-" + (driver.name().equals("psql") ? PSQL_VERSION : setup.version()));
        };
    }

    private static Path directoryFrom(String part, Command install) {
        Command.Result result = install.await(INSTALL_LIMIT);
        if (result.status() != 0) {
            throw new IllegalStateException("could not install " + part + ":\n" + result.output());
        }
        return Path.of(result.output().lines().toList().getLast());
    }
}
