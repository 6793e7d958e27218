package pgring.drivers.runner;

import static java.util.stream.Collectors.joining;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.stream.Stream;
import pgring.testkit.Pgring;

/** What the command line chose. */
record Options(List<Driver> drivers, List<Scenario> scenarios, List<Setup> setups) {
    private static final List<String> MODES = List.of(Setup.TRANSACTION, Setup.SESSION);
    private static final List<Integer> VERSIONS = List.of(14, 15, 16, 17, 18);
    private static final List<Setup> USUAL = List.of(
            new Setup(Setup.TRANSACTION, Pgring.ENGINES.getFirst(), 18),
            new Setup(Setup.SESSION, Pgring.ENGINES.getLast(), 14));
    private static final Map<String, List<?>> CHOICES = Map.of(
            "--driver",
            Stream.concat(Driver.ALL.stream(), Stream.of(Language.values())).toList(),
            "--scenario",
            List.of(Scenario.values()),
            "--mode",
            MODES,
            "--engine",
            Pgring.ENGINES,
            "--postgres",
            VERSIONS);

    static String usage() {
        return """
                bin/verify drivers [OPTION]...
                Runs real drivers through pgring. There are two runs by default: transaction mode on io_uring and
                PostgreSQL 18, and session mode on nio and 14. An option replaces its part of both. A LIST is
                separated by commas. The drivers for PHP, Ruby and Rust run only with --all, or when --driver names them.

                  --all            every driver, mode and engine on PostgreSQL 14 to 18
                  --direct         no pgring: a control that shows whether a failure is the pooler's
                  --mode LIST      %s
                  --engine LIST    %s
                  --postgres LIST  %s
                  --scenario LIST  %s
                  --driver LIST    drivers or languages: %s
                """.formatted(Stream.of("--mode", "--engine", "--postgres", "--scenario", "--driver")
                .map(Options::choices)
                .toArray());
    }

    static Options parse(List<String> arguments) {
        Map<String, List<String>> given = new HashMap<>();
        Queue<String> words = new ArrayDeque<>(arguments);
        while (!words.isEmpty()) {
            String flag = words.remove();
            List<String> values = given.computeIfAbsent(flag, _ -> new ArrayList<>());
            if (CHOICES.containsKey(flag)) {
                values.addAll(values(flag, words));
            } else if (!flag.equals("--all") && !flag.equals("--direct")) {
                throw new IllegalArgumentException("unknown option " + flag + "; --help lists them");
            }
        }
        List<String> names = given.getOrDefault("--driver", List.of());
        List<Driver> drivers = Driver.ALL.stream()
                .filter(driver -> names.isEmpty()
                        ? given.containsKey("--all") || driver.language().runsByDefault()
                        : names.contains(driver.name())
                                || names.contains(driver.language().toString()))
                .toList();
        return new Options(drivers, chosen(given, "--scenario", List.of(Scenario.values())), setups(given));
    }

    private static List<Setup> setups(Map<String, List<String>> given) {
        boolean direct = given.containsKey("--direct");
        if (direct && (given.containsKey("--mode") || given.containsKey("--engine"))) {
            throw new IllegalArgumentException("--direct runs no pgring, so it takes no --mode or --engine");
        }
        Set<Setup> setups = new LinkedHashSet<>();
        for (Setup usual : USUAL) {
            for (int version : varied(given, "--postgres", VERSIONS, usual.version())) {
                for (String mode : varied(given, "--mode", MODES, usual.mode())) {
                    for (String engine : varied(given, "--engine", Pgring.ENGINES, usual.engine())) {
                        setups.add(direct ? Setup.direct(version) : new Setup(mode, engine, version));
                    }
                }
            }
        }
        return List.copyOf(setups);
    }

    private static <T> List<T> varied(Map<String, List<String>> given, String flag, List<T> all, T usual) {
        return given.containsKey(flag) || given.containsKey("--all") ? chosen(given, flag, all) : List.of(usual);
    }

    private static <T> List<T> chosen(Map<String, List<String>> given, String flag, List<T> all) {
        List<String> names = given.get(flag);
        return all.stream()
                .filter(item -> names == null || names.contains(String.valueOf(item)))
                .toList();
    }

    private static List<String> values(String flag, Queue<String> words) {
        if (words.isEmpty()) {
            throw new IllegalArgumentException(flag + " needs a value: " + choices(flag));
        }
        List<String> values = List.of(words.remove().split(",", -1));
        for (String value : values) {
            if (names(flag).noneMatch(value::equals)) {
                throw new IllegalArgumentException(flag + " takes " + choices(flag) + ", not \"" + value + '"');
            }
        }
        return values;
    }

    private static String choices(String flag) {
        return names(flag).collect(joining(", "));
    }

    private static Stream<String> names(String flag) {
        return CHOICES.getOrDefault(flag, List.of()).stream().map(String::valueOf);
    }
}
