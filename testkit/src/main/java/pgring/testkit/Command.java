package pgring.testkit;

import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A running program whose output and errors go to one file. Closing it kills it. */
public final class Command implements AutoCloseable {
    private static final Duration DEFAULT_LIMIT = Duration.ofMinutes(3);

    private final String name;
    private final Path directory = Scratch.directory("run");
    private final Process process;

    /** How a program ended. */
    public record Result(int status, String output) {}

    private Command(ProcessBuilder builder) {
        name = builder.command().getFirst();
        builder.redirectErrorStream(true)
                .redirectInput(new File("/dev/null"))
                .redirectOutput(directory.resolve("output").toFile());
        process = Scratch.spawn(builder, "KILL");
    }

    public static Command start(ProcessBuilder builder) {
        return new Command(builder);
    }

    public static Command start(List<String> words) {
        return new Command(new ProcessBuilder(words));
    }

    /** Runs a program that must succeed, and returns what it printed. */
    public static String run(List<String> words) {
        try (Command command = start(words)) {
            return command.awaitSuccess();
        }
    }

    public static String run(String... words) {
        return run(List.of(words));
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    /** What it has printed so far. */
    public String output() {
        return Io.read(directory.resolve("output"));
    }

    /** Sends a signal by its name without SIG, such as {@code HUP}. */
    public void signal(String signal) {
        signal(signal, List.of(process.toHandle()));
    }

    static void signal(String signal, List<ProcessHandle> targets) {
        List<String> words = new ArrayList<>(List.of("sh", "-c", "kill \"$@\"", "kill", "-" + signal));
        targets.stream().filter(ProcessHandle::isAlive).forEach(target -> words.add(Long.toString(target.pid())));
        try (Command kill = start(words)) {
            // A target that has just ended makes kill fail, which is no fault.
            kill.await();
        }
    }

    public Result await() {
        return await(DEFAULT_LIMIT);
    }

    public Result await(Duration limit) {
        if (!Io.get(() -> process.waitFor(limit))) {
            throw new IllegalStateException(name + " still runs after " + limit.toSeconds() + " s:\n" + output());
        }
        return new Result(process.exitValue(), output());
    }

    public String awaitSuccess() {
        Result result = await();
        if (result.status() != 0) {
            throw new IllegalStateException(name + " ended with status " + result.status() + ":\n" + result.output());
        }
        return result.output();
    }

    @Override
    public void close() {
        if (process.isAlive()) {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            Io.run(() -> process.destroyForcibly().waitFor());
        }
        Scratch.delete(directory);
    }
}
