package pgring.bench.scenario;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import pgring.bench.load.Latencies;
import pgring.bench.load.Pgbench;
import pgring.bench.load.TransactionLog;
import pgring.bench.load.Workload;
import pgring.bench.report.Experiment;
import pgring.bench.report.Metric;
import pgring.bench.rig.Instance;
import pgring.bench.rig.Target;

/** One read in a thousand meets a lock that is held for two seconds. The reads of other tables should not notice. */
final class LockedTable implements Trial {
    static final String POINT = "one read in 1,000 locked";
    private static final int CLIENTS = 64;
    /** The waiters then take three fifths of the pool. Much faster, and they take all of it, whatever the pooler does. */
    private static final int RATE_PER_SERVER = 300;

    private final Driver driver;
    private final long rate;

    private LockedTable(Driver driver, long rate) {
        this.driver = driver;
        this.rate = rate;
    }

    static Experiment run(Session session, List<Target> targets) throws IOException, InterruptedException {
        int poolSize = session.lab().options().poolSize();
        long rate = (long) RATE_PER_SERVER * poolSize;
        Driver driver = new Driver(session, Workload.TWO_TABLES, Math.max(CLIENTS, 2 * poolSize));
        String question =
                "At %d reads a second, of which one in 1,000 waits for a two-second lock, what do the others see?"
                        .formatted(rate);
        Study study = new Study(session, "lock", question, targets);
        study.measure(POINT, targets, driver.setup(), new LockedTable(driver, rate));
        return study.finish();
    }

    @Override
    public boolean warmUp(Instance instance) throws IOException, InterruptedException {
        return driver.warmUp(instance);
    }

    @Override
    public void round(Instance instance, Sample sample) throws IOException, InterruptedException {
        Instant from;
        Instant to;
        try (Pgbench pgbench = driver.startLogged(instance, rate)) {
            pgbench.letRun(1);
            from = Instant.now();
            instance.database().stall(Workload.RARE_TABLE, Latency.STALL);
            to = Instant.now();
            // pgbench drops what is overdue when it finishes, so it first gets time to catch up.
            Thread.sleep(Latency.LEAD_IN);
            pgbench.finish();
        }
        TransactionLog log = driver.log();
        Latencies others = log.ofScript(0).dueBetween(from, to);
        sample.put(Metric.OTHERS_P99_9, others.percentileMs(99.9));
        sample.put(Metric.OTHERS_SLOWEST, others.percentileMs(100));
        sample.put(Metric.LOCK_WAITERS, (double)
                log.ofScript(1).dueBetween(from, to).count());
        if (log.endsBehind()) {
            sample.warn("it had not caught up by the end, so the latency is understated");
        }
    }
}
