package pgring.bench.scenario;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import pgring.bench.report.Chart;
import pgring.bench.report.Experiment;
import pgring.bench.report.Goal;
import pgring.bench.report.Printer;
import pgring.bench.report.Report;
import pgring.bench.report.ReportFile;
import pgring.bench.rig.Lab;
import pgring.bench.rig.Machine;
import pgring.bench.rig.Target;

/** One run of the tool. It saves its report after every step, so an interrupted run keeps what it found. */
public final class Session {
    private static final double QUIET_MACHINE = 0.15;

    private final Lab lab;
    private final List<Target> targets;
    private final Plan plan;
    private final Output output;
    private final Printer printer = new Printer(false, false);
    private final Instant start = Instant.now();
    private final Map<String, String> machine = new LinkedHashMap<>();
    private final List<Report.Contender> contenders = new ArrayList<>();
    private final List<String> warnings = new ArrayList<>();
    private final Map<String, Experiment> experiments = new LinkedHashMap<>();
    private final List<Goal> goals = new ArrayList<>();
    private boolean failed;

    /** Where results go, and the command that will have produced them. */
    public record Output(String command, Path directory, PrintWriter results, PrintWriter progress) {}

    public Session(Lab lab, List<Target> targets, Plan plan, Output output) {
        this.lab = lab;
        this.targets = targets;
        this.plan = plan;
        this.output = output;
    }

    public void begin() throws IOException, InterruptedException {
        Files.createDirectories(output.directory);
        double busy = Machine.busyShare();
        if (busy > QUIET_MACHINE) {
            warnings.add("The machine was already " + Math.round(100 * busy) + "% busy, which skews every figure.");
        }
        if (plan.isSmoke()) {
            warnings.add("This is a smoke run, with one round and no real warm-up. Its figures mean nothing.");
        }
        progress("starting PostgreSQL for each of "
                + targets.stream().map(Target::name).toList());
        for (Target target : targets) {
            Map<String, String> settings = new TreeMap<>(target.settings());
            if (!target.jvmFlags().isEmpty()) {
                settings.put("jvm", target.jvmFlags());
            }
            contenders.add(new Report.Contender(target.name(), target.isUnderTest(), lab.version(target), settings));
        }
        machine.putAll(Machine.describe());
        machine.putAll(lab.describe());
        print(printer.preamble(report()));
    }

    /** Prints the verdicts, and returns whether pgring completed every round and, smoke runs apart, met every must. */
    public boolean end() throws IOException {
        save();
        if (!goals.isEmpty()) {
            print(printer.goals(goals));
        }
        progress("wrote report.json, report.md and the charts to " + output.directory);
        boolean missed = goals.stream().anyMatch(goal -> goal.verdict() == Goal.Verdict.MISSED);
        return !failed && (!missed || plan.isSmoke());
    }

    Lab lab() {
        return lab;
    }

    Plan plan() {
        return plan;
    }

    public List<Target> targets() {
        return targets;
    }

    Path directory() {
        return output.directory;
    }

    void update(Experiment experiment) throws IOException {
        experiments.put(experiment.id(), experiment);
        save();
    }

    void show(Experiment experiment) {
        print(printer.experiment(experiment));
    }

    void add(Goal goal) {
        goals.add(goal);
    }

    void warn(String warning) {
        warnings.add(warning);
        progress(warning);
    }

    void markFailed() {
        failed = true;
    }

    void progress(String text) {
        Duration elapsed = Duration.between(start, Instant.now());
        output.progress.printf("[%2d:%02d] %s%n", elapsed.toMinutes(), elapsed.toSecondsPart(), text);
        output.progress.flush();
    }

    private void print(String text) {
        output.results.println(text);
        output.results.flush();
    }

    void save() throws IOException {
        Report report = report();
        ReportFile.write(report, output.directory.resolve("report.json"));
        Files.writeString(output.directory.resolve("report.md"), new Printer(true, false).report(report));
        Chart.writeAll(report, output.directory);
    }

    private Report report() {
        return new Report(
                Report.FORMAT_VERSION,
                start.truncatedTo(ChronoUnit.SECONDS).toString(),
                output.command,
                machine,
                contenders,
                warnings,
                List.copyOf(experiments.values()),
                goals);
    }
}
