package pgring.e2e.process;

import java.util.Map;
import java.util.stream.Stream;
import pgring.testkit.Command;

/** Runs {@code bin/pgring} to its end. */
final class Launcher {
    static final String PATH = System.getProperty("pgring.root") + "/bin/pgring";

    private Launcher() {}

    static Command.Result run(Object... arguments) {
        return run(Map.of(), arguments);
    }

    static Command.Result run(Map<String, String> environment, Object... arguments) {
        var builder = new ProcessBuilder(
                Stream.concat(Stream.of(PATH), Stream.of(arguments).map(String::valueOf))
                        .toList());
        builder.environment().putAll(environment);
        try (Command command = Command.start(builder)) {
            return command.await();
        }
    }
}
