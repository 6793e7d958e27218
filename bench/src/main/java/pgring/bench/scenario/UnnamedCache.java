package pgring.bench.scenario;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import pgring.bench.load.Pgbench;
import pgring.bench.load.TransactionLog;
import pgring.bench.load.Workload;
import pgring.bench.report.Metric;
import pgring.bench.rig.Instance;
import pgring.bench.rig.Target;

/** What {@code cache_unnamed_statements} gains on plain look-ups, and what its generic plan costs a tenant unlike the rest. */
final class UnnamedCache implements Trial {
    private static final String SKEWED_POINT = "skewed tenants";
    /** Low enough that the large tenant's slow queries do not queue behind each other. */
    private static final int SKEWED_RATE = 2000;

    private final Plan plan;
    private final Driver driver;

    private UnnamedCache(Plan plan, Driver driver) {
        this.plan = plan;
        this.driver = driver;
    }

    static void run(Session session, List<Target> targets, int clients) throws IOException, InterruptedException {
        String question =
                "What does caching unnamed statements gain, and what does it cost a tenant with a fifth of all rows?";
        Study study = new Study(session, "unnamed", question, targets);
        Driver plain = new Driver(session, Workload.EXTENDED, clients);
        study.measure(Driver.point(Workload.EXTENDED, clients), targets, plain.setup(), plain);
        Driver skewed = new Driver(session, Workload.SKEWED, clients);
        study.measure(SKEWED_POINT, targets, skewed.setup(), new UnnamedCache(session.plan(), skewed));
        study.finish();
    }

    @Override
    public boolean warmUp(Instance instance) throws IOException, InterruptedException {
        return driver.warmUp(instance);
    }

    @Override
    public void round(Instance instance, Sample sample) throws IOException, InterruptedException {
        try (Pgbench pgbench = driver.startLogged(instance, SKEWED_RATE)) {
            pgbench.letRun(plan.seconds());
            pgbench.finish();
        }
        TransactionLog log = driver.log();
        Instant from = log.start().plus(Latency.LEAD_IN);
        sample.put(
                Metric.SMALL_TENANTS_P50,
                log.ofScript(0).dueBetween(from, Instant.MAX).percentileMs(50));
        sample.put(
                Metric.LARGE_TENANT_P50,
                log.ofScript(1).dueBetween(from, Instant.MAX).percentileMs(50));
    }
}
