package pgring.bench.scenario;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import pgring.bench.load.Login;
import pgring.bench.load.Pgbench;
import pgring.bench.load.Tick;
import pgring.bench.load.TransactionLog;
import pgring.bench.load.Workload;
import pgring.bench.report.Metric;
import pgring.bench.rig.Backend;
import pgring.bench.rig.Instance;
import pgring.bench.rig.Machine;
import pgring.bench.rig.Setup;
import pgring.testkit.Io;
import pgring.testkit.Scratch;

/** Drives a target with pgbench. As a trial it runs closed loop, for peak throughput. */
final class Driver implements Trial {
    /** Beyond anything planned, so that pgbench is still running when it is told to finish. */
    private static final Duration SLACK = Duration.ofMinutes(3);

    private final Session session;
    private final Workload workload;
    private final Login login;
    private final int clients;
    private final Path directory = Scratch.directory("pgbench");
    private final Path logs = Scratch.directory("log");

    Driver(Session session, Workload workload, int clients) {
        this(session, workload, workload.login(), clients);
    }

    Driver(Session session, Workload workload, Login login, int clients) {
        Machine.requireDescriptorsFor(clients);
        this.session = session;
        this.workload = workload;
        this.login = login;
        this.clients = clients;
    }

    static String point(Workload workload, int clients) {
        return workload.label() + ", " + clients + " clients";
    }

    Setup setup() {
        Setup setup = Setup.of(login, clients);
        return workload == Workload.TRIVIAL ? setup.withTrivialBackend() : setup;
    }

    Pgbench start(Instance instance) {
        return start(instance, List.of());
    }

    /** Starts a run that logs each transaction for {@link #log}. A rate of 0 means closed loop. */
    Pgbench startLogged(Instance instance, long rate) throws IOException {
        Scratch.delete(logs);
        Files.createDirectory(logs);
        List<String> arguments = new ArrayList<>(List.of("--log", "--log-prefix=" + logs.resolve("log")));
        if (rate > 0) {
            arguments.add("--rate=" + rate);
        }
        return start(instance, arguments);
    }

    TransactionLog log() throws IOException {
        return TransactionLog.consume(logs);
    }

    private Pgbench start(Instance instance, List<String> more) {
        List<String> command = new ArrayList<>(List.of(session.lab().pgbench().toString()));
        command.addAll(List.of("--client=" + clients, "--jobs=" + jobs()));
        command.addAll(workload.arguments());
        List<String> files = scriptFiles();
        files.forEach(file -> command.add("--file=" + file));
        if (!files.isEmpty()) {
            // pgbench looks the scale up only for its own scripts.
            command.add("--scale=" + session.lab().options().scale());
        }
        command.addAll(more);
        Plan plan = session.plan();
        return new Pgbench(
                command, instance.endpoint(), login, SLACK.plusSeconds((long) plan.seconds() + plan.warmUpSeconds()));
    }

    private List<String> scriptFiles() {
        if (workload == Workload.SCRIPT) {
            return List.of(requireNonNull(session.plan().script()).toString());
        }
        List<String> files = new ArrayList<>();
        for (Workload.Script script : workload.scripts()) {
            files.add(Io.write(directory.resolve(files.size() + ".sql"), script.text()) + "@" + script.weight());
        }
        return files;
    }

    private int jobs() {
        return Math.min(clients, session.plan().jobs());
    }

    @Override
    public boolean warmUp(Instance instance) throws IOException, InterruptedException {
        if (!workload.preparation().isEmpty()) {
            instance.database().run(workload.preparation());
        }
        boolean cold = instance.takeColdness(login == Login.TLS ? "encrypted queries" : "queries");
        if (!instance.takeNovelty(workload.label()) && !cold) {
            return true;
        }
        if (cold) {
            // Code that was compiled before any client came or went is thrown away when one does.
            try (Pgbench pgbench = start(instance)) {
                pgbench.letRun(Math.min(2, session.plan().warmUpSeconds()));
                pgbench.finish();
            }
        }
        try (Pgbench pgbench = start(instance)) {
            boolean flat = WarmUp.untilFlat(
                    instance,
                    cold,
                    session.plan().warmUpSeconds(),
                    () -> pgbench.nextTick().tps());
            pgbench.finish();
            settle(instance);
            return flat;
        }
    }

    @Override
    public void round(Instance instance, Sample sample) throws IOException, InterruptedException {
        run(instance, sample);
        settle(instance);
    }

    /** One closed-loop run. Returns its ticks, of which the first only marks the start. */
    List<Tick> run(Instance instance, Sample sample) throws IOException, InterruptedException {
        Backend.Work before = instance.backend().work();
        try (Pgbench pgbench = start(instance)) {
            List<Tick> ticks = watch(pgbench, instance, sample, Metric.TPS);
            long transactions = pgbench.finish();
            Backend.Work after = instance.backend().work();
            double calls = (double) (after.calls() - before.calls());
            sample.put(Metric.CALLS_PER_TRANSACTION, calls / transactions);
            if (after.blocks() > before.blocks()) {
                sample.put(Metric.BLOCKS_PER_CALL, (after.blocks() - before.blocks()) / calls);
            }
            return ticks;
        }
    }

    /** Lets the clients connect, and then measures rate and cost for the length of a round. */
    List<Tick> watch(Pgbench pgbench, Instance instance, Sample sample, Metric rateMetric)
            throws IOException, InterruptedException {
        // The first reading links native code, which must not delay one that counts.
        instance.cpuNs();
        List<Tick> ticks = new ArrayList<>(List.of(pgbench.nextTick()));
        long poolerNs = instance.cpuNs();
        Instant from = Instant.now();
        PauseMeter pauses = new PauseMeter(instance);
        GeneratorMeter generator = new GeneratorMeter(pgbench.pid(), jobs());
        while (ticks.size() <= session.plan().seconds()) {
            ticks.add(pgbench.nextTick());
        }
        double usedNs = (double) (instance.cpuNs() - poolerNs);
        Instant to = Instant.now();
        double poolerCores = usedNs / Duration.between(from, to).toNanos();
        if (instance.isPooler() && !Tick.spanMatches(ticks, from, to)) {
            sample.warn("CPU and throughput were read over different spans, so the CPU cost is unreliable");
        }
        sample.putGeneratorLoad(generator.load());
        double tps = Tick.tpsAcross(ticks);
        if (tps == 0) {
            throw new IOException("no transaction finished in " + session.plan().seconds() + " s");
        }
        sample.put(rateMetric, tps);
        if (instance.isPooler()) {
            sample.put(Metric.CPU_PER_TRANSACTION, poolerCores * 1e6 / tps);
            sample.put(Metric.RSS, instance.rssBytes() / Sample.MB);
            if (workload == Workload.LARGE) {
                sample.put(Metric.CPU_PER_GB, poolerCores * 1e3 / (tps * Workload.LARGE_RESULT_BYTES / 1e9));
            }
        }
        pauses.putInto(sample);
        return ticks;
    }

    void settle(Instance instance) {
        if (workload.mayWrite()) {
            instance.database().settle();
        }
    }
}
