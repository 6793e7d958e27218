package pgring.drivers.runner;

import static java.util.stream.Collectors.joining;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.stream.Stream;
import pgring.testkit.Pgring;

/** What the command line chose. */
record Options(List<Driver> drivers, List<Scenario> scenarios, List<Setup> setups) {
    private static final List<String> MODES = List.of(Setup.TRANSACTION, Setup.SESSION);
    private static final List<Integer> VERSIONS = List.of(14, 15, 16, 17, 18);
    private static final List<Integer> USUAL_VERSIONS = List.of(18, 14);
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
                Runs real drivers through pgring. By default each pool mode meets each engine, one on PostgreSQL 18
                and the other on 14. A LIST is separated by commas.

                  --all            every mode and engine on PostgreSQL 14 to 18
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
                        || names.contains(driver.name())
                        || names.contains(driver.language().toString()))
                .toList();
        return new Options(drivers, chosen(given, "--scenario", List.of(Scenario.values())), setups(given));
    }

    private static List<Setup> setups(Map<String, List<String>> given) {
        boolean everyVersion = given.containsKey("--all") || given.containsKey("--postgres");
        List<Integer> versions = everyVersion ? chosen(given, "--postgres", VERSIONS) : USUAL_VERSIONS;
        if (given.containsKey("--direct")) {
            if (given.containsKey("--mode") || given.containsKey("--engine")) {
                throw new IllegalArgumentException("--direct runs no pgring, so it takes no --mode or --engine");
            }
            return versions.stream().map(Setup::direct).toList();
        }
        List<Setup> setups = new ArrayList<>();
        for (int version : versions) {
            for (String mode : chosen(given, "--mode", MODES)) {
                for (String engine : chosen(given, "--engine", Pgring.ENGINES)) {
                    // Alternating gives each mode, and each engine, both of the usual versions.
                    int turn = (MODES.indexOf(mode) + Pgring.ENGINES.indexOf(engine)) % USUAL_VERSIONS.size();
                    if (everyVersion || USUAL_VERSIONS.get(turn) == version) {
                        setups.add(new Setup(mode, engine, version));
                    }
                }
            }
        }
        return setups;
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
