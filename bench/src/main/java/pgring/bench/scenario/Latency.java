package pgring.bench.scenario;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import pgring.bench.load.Pgbench;
import pgring.bench.load.TransactionLog;
import pgring.bench.load.Workload;
import pgring.bench.report.Experiment;
import pgring.bench.report.Metric;
import pgring.bench.rig.Instance;
import pgring.bench.rig.Target;

/** Latency at one rate for all targets, counted from when each transaction was due. */
public final class Latency implements Trial {
    static final Duration STALL = Duration.ofSeconds(2);
    /** Left out of the percentiles, while pools refill. */
    static final Duration LEAD_IN = Duration.ofMillis(500);

    private final Session session;
    private final Driver driver;
    private final long rate;
    private final boolean stalled;

    /** A rate, a percentage of the baseline's peak, or both if that peak is already known. 0 stands for not given. */
    public record Offer(Workload workload, int clients, long rate, int percentOfPeak) {}

    private Latency(Session session, Driver driver, long rate, boolean stalled) {
        this.session = session;
        this.driver = driver;
        this.rate = rate;
        this.stalled = stalled;
    }

    public static Experiment run(Session session, String id, List<Target> targets, Offer offer)
            throws IOException, InterruptedException {
        Driver driver = new Driver(session, offer.workload, offer.clients);
        long rate = rate(session, targets, driver, offer);
        String question = "What is the open-loop latency at " + describe(targets, offer, rate) + "?";
        Study study = new Study(session, id, question, targets);
        Latency trial = new Latency(session, driver, rate, false);
        study.measure(Driver.point(offer.workload, offer.clients), targets, driver.setup(), trial);
        return study.finish();
    }

    /** Shows how a closed loop hides a stall: its clients stop sending, so only one transaction each sees it. */
    public static Experiment stall(Session session, Offer offer) throws IOException, InterruptedException {
        List<Target> targets = session.targets();
        Driver driver = new Driver(session, offer.workload, offer.clients);
        long rate = rate(session, targets, driver, offer);
        String question = "What do %d clients see of a two-second exclusive lock, closed loop, and open loop at %s?"
                .formatted(offer.clients, describe(targets, offer, rate));
        Study study = new Study(session, "stall", question, targets);
        study.measure("closed loop", targets, driver.setup(), new Latency(session, driver, 0, true));
        study.measure("open loop", targets, driver.setup(), new Latency(session, driver, rate, true));
        return study.finish();
    }

    private static String describe(List<Target> targets, Offer offer, long rate) {
        String share = ", %d%% of the peak of %s"
                .formatted(offer.percentOfPeak, Study.baselineOf(targets).name());
        return rate + " transactions a second" + (offer.percentOfPeak > 0 ? share : "");
    }

    private static long rate(Session session, List<Target> targets, Driver driver, Offer offer)
            throws IOException, InterruptedException {
        if (offer.rate > 0) {
            return offer.rate;
        }
        Target baseline = Study.baselineOf(targets);
        session.progress("finding the peak of " + baseline.name());
        Instance instance = session.lab().kept(baseline, driver.setup());
        driver.warmUp(instance);
        Sample sample = new Sample();
        driver.round(instance, sample);
        return Math.max(1, Math.round(requireNonNull(sample.values().get(Metric.TPS)) * offer.percentOfPeak / 100));
    }

    @Override
    public boolean warmUp(Instance instance) throws IOException, InterruptedException {
        return driver.warmUp(instance);
    }

    @Override
    public void round(Instance instance, Sample sample) throws IOException, InterruptedException {
        try (Pgbench pgbench = driver.startLogged(instance, rate)) {
            if (stalled) {
                pgbench.letRun(1);
                instance.database().stall("pgbench_accounts", STALL);
                pgbench.letRun((int) STALL.toSeconds() + session.plan().seconds());
            } else {
                driver.watch(pgbench, instance, sample, Metric.ACHIEVED_RATE);
            }
            pgbench.finish();
        }
        TransactionLog log = driver.log();
        sample.putPercentiles(log.dueBetween(log.start().plus(LEAD_IN), Instant.MAX));
        if (!stalled && log.lagKeepsGrowing()) {
            sample.warn("the lag kept growing: it cannot keep this rate, and a longer run would show worse latency");
        }
        if (stalled && log.endsBehind()) {
            sample.warn("it had not caught up by the end, so the latency is understated; raise --seconds");
        }
        driver.settle(instance);
    }
}
