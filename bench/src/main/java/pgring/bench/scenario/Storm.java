package pgring.bench.scenario;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import pgring.bench.load.Clients;
import pgring.bench.load.Crowd;
import pgring.bench.load.Dialer;
import pgring.bench.load.Login;
import pgring.bench.load.Pgbench;
import pgring.bench.load.TransactionLog;
import pgring.bench.load.Transport;
import pgring.bench.load.Workload;
import pgring.bench.report.Experiment;
import pgring.bench.report.Metric;
import pgring.bench.report.Series;
import pgring.bench.report.Trends;
import pgring.bench.rig.Instance;
import pgring.bench.rig.Machine;
import pgring.bench.rig.Setup;
import pgring.bench.rig.Target;

/** Thousands of logins at one moment. During the largest storm, established clients in another process keep querying. */
public final class Storm implements Trial {
    static final String GROWTH = "all sizes";
    private static final int BYSTANDERS = 10;
    private static final int BYSTANDER_RATE = 1000;
    private static final int CALM_SECONDS = 2;

    private final Plan plan;
    private final Login login;
    private final Transport transport;
    private final int size;
    private final @Nullable Driver bystanders;

    interface Strike {
        Crowd run() throws IOException, InterruptedException;
    }

    private Storm(Plan plan, Login login, Transport transport, int size, @Nullable Driver bystanders) {
        this.plan = plan;
        this.login = login;
        this.transport = transport;
        this.size = size;
        this.bystanders = bystanders;
    }

    public static Experiment run(
            Session session, List<Target> targets, Login login, Transport transport, List<Integer> sizes)
            throws IOException, InterruptedException {
        List<Integer> ascending = sizes.stream().distinct().sorted().toList();
        int largest = ascending.getLast();
        Machine.requireDescriptorsFor(largest);
        String question = "How long do simultaneous %s logins over %s take, and what do established clients notice?"
                .formatted(login.label(), transport.label());
        Study study = new Study(session, "storm-" + login.label() + "-" + transport.label(), question, targets);
        for (int size : ascending) {
            Driver bystanders = size == largest ? new Driver(session, Workload.SIMPLE, login, BYSTANDERS) : null;
            Storm storm = new Storm(session.plan(), login, transport, size, bystanders);
            study.measure(point(size), Throughput.able(session, targets, size), Setup.of(login, largest), storm);
        }
        for (Target target : targets) {
            fitGrowth(study, target, ascending);
        }
        return study.finish();
    }

    static String point(int size) {
        return size + " logins";
    }

    /** Fits over the sizes at which no login failed, since only those have a time. */
    private static void fitGrowth(Study study, Target target, List<Integer> sizes) {
        NavigableMap<Integer, Series> times = new TreeMap<>();
        for (int size : sizes) {
            study.soFar()
                    .find(point(size), target.name(), Metric.STORM_TIME.key())
                    .ifPresent(s -> times.put(size, s));
        }
        if (times.size() < 2) {
            return;
        }
        if (times.size() < sizes.size()) {
            study.warn(GROWTH, target, "the fit covers only " + times.keySet());
        }
        List<Double> exponents = new ArrayList<>();
        List<Double> growths = new ArrayList<>();
        for (int i = 0; i < times.firstEntry().getValue().rounds().size(); i++) {
            int round = i;
            List<Double> costs =
                    times.values().stream().map(s -> s.rounds().get(round)).toList();
            exponents.add(Trends.growthExponent(List.copyOf(times.keySet()), costs));
            growths.add(costs.getLast() / times.lastKey() / (costs.getFirst() / times.firstKey()));
        }
        study.add(GROWTH, target, Metric.GROWTH_EXPONENT, exponents);
        if (times.size() == sizes.size()) {
            study.add(GROWTH, target, Metric.PER_LOGIN_GROWTH, growths);
        }
    }

    @Override
    public boolean warmUp(Instance instance) throws IOException, InterruptedException {
        // A cold small storm would make the growth look better than it is, so this warms the generator as well.
        boolean flat = bystanders == null ? new Logins(plan, login).warmUp(instance) : bystanders.warmUp(instance);
        try (Clients clients = new Clients()) {
            clients.storm(dialer(instance), size);
            clients.leave();
        }
        return flat;
    }

    @Override
    public void round(Instance instance, Sample sample) throws IOException, InterruptedException {
        // With its young generation empty, the generator does not stop to collect in the middle of the storm.
        System.gc();
        try (Clients clients = new Clients()) {
            if (bystanders == null) {
                strike(clients, instance, sample);
            } else {
                beside(bystanders, instance, sample, () -> strike(clients, instance, sample));
            }
            clients.leave();
        }
    }

    /** Records what the driver's clients notice of the storm. */
    static void beside(Driver driver, Instance instance, Sample sample, Strike storm)
            throws IOException, InterruptedException {
        Crowd crowd;
        Instant calmEnd;
        try (Pgbench pgbench = driver.startLogged(instance, BYSTANDER_RATE)) {
            pgbench.letRun(CALM_SECONDS);
            calmEnd = Instant.now();
            crowd = storm.run();
            PauseMeter aftermath = new PauseMeter(instance);
            // pgbench drops what is overdue when it finishes, so it first gets time to catch up.
            Thread.sleep(Latency.LEAD_IN);
            pgbench.finish();
            aftermath.awaitLateOnes(sample);
        }
        TransactionLog log = driver.log();
        sample.putDisturbance(
                log.dueBetween(log.start().plus(Latency.LEAD_IN), calmEnd),
                log.dueBetween(crowd.start(), crowd.start().plusNanos(crowd.elapsedNs())));
    }

    private Crowd strike(Clients clients, Instance instance, Sample sample) throws IOException, InterruptedException {
        long overflows = Machine.acceptOverflows();
        PauseMeter pauses = new PauseMeter(instance);
        long poolerNs = instance.cpuNs();
        GeneratorMeter generator = new GeneratorMeter();
        Crowd crowd = clients.storm(dialer(instance), size);
        sample.putGeneratorLoad(generator.load());
        sample.put(Metric.FAILURES, crowd.failures());
        if (transport == Transport.TCP) {
            sample.put(Metric.ACCEPT_OVERFLOWS, (double) (Machine.acceptOverflows() - overflows));
        }
        if (crowd.failures() > 0) {
            sample.warn("logins failed, so there is no time; most failed with: " + crowd.commonestFailure());
            return crowd;
        }
        sample.put(Metric.STORM_TIME, crowd.elapsedNs() / 1e6);
        sample.put(Metric.TIME_PER_LOGIN, crowd.elapsedNs() / 1e3 / size);
        if (instance.isPooler()) {
            sample.put(Metric.CPU_PER_LOGIN, (instance.cpuNs() - poolerNs) / 1e3 / size);
            sample.put(Metric.RSS, instance.rssBytes() / Sample.MB);
            pauses.putInto(sample);
        }
        return crowd;
    }

    private Dialer dialer(Instance instance) {
        return new Dialer(instance.endpoint(), login, transport, "bench");
    }
}
