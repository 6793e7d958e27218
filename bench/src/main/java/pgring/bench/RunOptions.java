package pgring.bench;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgring.bench.report.Series;
import pgring.bench.rig.Kind;
import pgring.bench.rig.Lab;
import pgring.bench.rig.Machine;
import pgring.bench.rig.Target;
import pgring.bench.scenario.Plan;
import pgring.bench.scenario.Session;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The options of every command that measures, and the run that they describe. */
final class RunOptions {
    @Spec(Spec.Target.MIXEE)
    private @Nullable CommandSpec spec;

    @Option(
            names = {"-t", "--target"},
            paramLabel = "KIND[:KEY=VALUE,...]",
            description = {
                "A target, in place of the defaults; may be repeated. KIND is direct, io_uring, nio, pgbouncer, pg_doorman,"
                        + " odyssey or pgdog. KEY is name, bin, jvm, a setting of the pooler, or db.SETTING for its database."
            })
    private List<Target> chosen = new ArrayList<>();

    @Option(names = "--pgbouncer", paramLabel = "PROGRAM", description = "Adds this PgBouncer as a target.")
    private @Nullable Path pgbouncer;

    @Option(names = "--pg-doorman", paramLabel = "PROGRAM", description = "Adds this pg_doorman as a target.")
    private @Nullable Path doorman;

    @Option(names = "--odyssey", paramLabel = "PROGRAM", description = "Adds this Odyssey as a target.")
    private @Nullable Path odyssey;

    @Option(names = "--pgdog", paramLabel = "PROGRAM", description = "Adds this PgDog as a target.")
    private @Nullable Path pgdog;

    @Option(names = "--rounds", paramLabel = "N", description = "Interleaved rounds, at least 3. Usually 5.")
    private @Nullable Integer rounds;

    @Option(names = "--seconds", paramLabel = "N", description = "The measured part of a round. Usually 10.")
    private @Nullable Integer seconds;

    @Option(names = "--warm-up", paramLabel = "SECONDS", description = "The most that a warm-up may take. Usually 30.")
    private @Nullable Integer warmUpSeconds;

    @Option(
            names = "--retries",
            paramLabel = "N",
            description =
                    "Repeats a round up to N times if a virtual machine's host took over 1%% of its CPU time (0).")
    private int retries;

    @Option(names = "--pool-size", paramLabel = "N", description = "Servers in every pooler's pool (${DEFAULT-VALUE}).")
    private int poolSize = 25;

    @Option(names = "--scale", paramLabel = "N", description = "pgbench's scale factor (10).")
    private @Nullable Integer scale;

    @Option(names = "--jobs", paramLabel = "N", description = "pgbench's threads (half the cores, at least 2).")
    private int jobs = Math.max(2, Machine.CORES / 2);

    @Option(
            names = "--direct-limit",
            paramLabel = "N",
            description = "Leaves direct out above this many clients (${DEFAULT-VALUE}).")
    private int directLimit = 2048;

    @Option(names = "--script", paramLabel = "FILE", description = "The pgbench script of the workload \"script\".")
    private @Nullable Path script;

    @Option(names = "--flame", description = "Profiles pgring in an extra round, and writes flame graphs.")
    private boolean flame;

    @Option(names = "--smoke", description = "One round of one second, to see that it works. Its figures mean nothing.")
    private boolean smoke;

    @Option(
            names = {"-o", "--out"},
            paramLabel = "DIRECTORY",
            description = "Where to write (target/bench/TIME).")
    private @Nullable Path out;

    private boolean scriptUsed;

    /** A command's own defaults. */
    record Pace(int rounds, int seconds, int warmUpSeconds) {
        static final Pace FULL = new Pace(5, 10, 30);
        static final Pace SHORT = new Pace(3, 3, 15);
        static final Pace BRISK = new Pace(3, 2, 12);
        static final Pace SMOKE = new Pace(1, 1, 1);
    }

    /** What a command does once everything has started. */
    interface Scenario {
        void run(Session session) throws IOException, InterruptedException;
    }

    /** The peers, and then the targets that were chosen, or else these. */
    List<Target> targets(Kind... defaults) {
        List<Target> targets = new ArrayList<>();
        addPeer(targets, Kind.PGBOUNCER, pgbouncer);
        addPeer(targets, Kind.PG_DOORMAN, doorman);
        addPeer(targets, Kind.ODYSSEY, odyssey);
        addPeer(targets, Kind.PGDOG, pgdog);
        targets.addAll(
                chosen.isEmpty()
                        ? Arrays.stream(defaults)
                                .map(kind -> Target.of(kind, null))
                                .toList()
                        : chosen);
        return targets;
    }

    private static void addPeer(List<Target> targets, Kind kind, @Nullable Path program) {
        if (program != null) {
            targets.add(Target.of(kind, program));
        }
    }

    /** Whether there is a script. A command that never asks has no use for one, and so refuses it. */
    boolean useScript() {
        scriptUsed = true;
        return script != null;
    }

    /** For a command that reads none of pgbench's tables, and so need not wait for large ones to load. */
    void useSmallTables() {
        scale = requireNonNullElse(scale, 1);
    }

    int run(Scenario scenario) throws IOException, InterruptedException {
        return run(Pace.FULL, targets(Kind.DIRECT, Kind.IO_URING, Kind.NIO), scenario);
    }

    /** Returns the exit status. */
    int run(Pace usual, List<Target> targets, Scenario scenario) throws IOException, InterruptedException {
        if (!System.getProperty("os.name").equals("Linux")) {
            throw new IllegalArgumentException("measuring needs Linux, for /proc and for other processes' CPU clocks");
        }
        if (targets.stream().map(Target::name).distinct().count() < targets.size()) {
            throw new IllegalArgumentException("two targets have the same name; tell them apart with KIND:name=NAME");
        }
        Plan plan = plan(smoke ? Pace.SMOKE : usual);
        Lab.Options options = new Lab.Options(
                positive("--scale", scale, smoke ? 1 : 10),
                positive("--pool-size", poolSize, 0),
                positive("--direct-limit", directLimit, 0),
                flame);
        Session.Output output = output();
        try (Lab lab = new Lab(targets, options)) {
            Session session = new Session(lab, targets, plan, output);
            session.begin();
            scenario.run(session);
            return session.end() ? 0 : 1;
        }
    }

    private Plan plan(Pace pace) {
        if (rounds != null && rounds < Series.LEAST_ROUNDS) {
            throw new IllegalArgumentException("--rounds must be at least 3, or ranges mean nothing; see also --smoke");
        }
        if (script != null && !scriptUsed) {
            throw new IllegalArgumentException("--script applies only to throughput, latency and ab");
        }
        if (script != null && !Files.isRegularFile(script)) {
            throw new IllegalArgumentException("--script: there is no file " + script);
        }
        if (retries < 0) {
            throw new IllegalArgumentException("--retries must not be negative");
        }
        return new Plan(
                positive("--rounds", rounds, pace.rounds),
                positive("--seconds", seconds, pace.seconds),
                positive("--warm-up", warmUpSeconds, pace.warmUpSeconds),
                retries,
                positive("--jobs", jobs, 0),
                script);
    }

    private Session.Output output() {
        CommandLine commandLine = requireNonNull(spec).root().commandLine();
        String command = commandLine.getParseResult().originalArgs().stream()
                .map(word -> word.matches("[\\w/.,:=+-]+") ? word : "'" + word.replace("'", "'\\''") + "'")
                .collect(Collectors.joining(" ", "bin/bench ", ""));
        String time = DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss").format(LocalDateTime.now(ZoneOffset.UTC));
        Path directory = out != null ? out : Path.of(System.getProperty("pgring.root", "."), "target", "bench", time);
        return new Session.Output(command, directory, commandLine.getOut(), commandLine.getErr());
    }

    private static int positive(String option, @Nullable Integer given, int otherwise) {
        if (given != null && given < 1) {
            throw new IllegalArgumentException(option + " must be at least 1");
        }
        return given == null ? otherwise : given;
    }
}
