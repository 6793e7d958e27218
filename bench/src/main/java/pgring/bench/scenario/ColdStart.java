package pgring.bench.scenario;

import java.io.IOException;
import pgring.bench.load.Pgbench;
import pgring.bench.load.Workload;
import pgring.bench.report.Metric;
import pgring.bench.rig.Instance;

/** What a pooler gives from the moment that it is started, with no warm-up. */
public final class ColdStart implements Trial {
    private final Driver driver;

    private ColdStart(Driver driver) {
        this.driver = driver;
    }

    public static void run(Session session, int clients) throws IOException, InterruptedException {
        Driver driver = new Driver(session, Workload.SIMPLE, clients);
        String question = "How soon does a pooler answer after it is started, and how fast is it in its first seconds?";
        Study study = new Study(session, "cold-start", question, session.targets());
        study.measure(Driver.point(Workload.SIMPLE, clients), session.targets(), driver.setup(), new ColdStart(driver));
        study.finish();
    }

    @Override
    public boolean needsFreshProcess() {
        return true;
    }

    @Override
    public void round(Instance instance, Sample sample) throws IOException, InterruptedException {
        sample.put(Metric.START_TIME, instance.startTimeNs() / 1e6);
        try (Pgbench pgbench = driver.start(instance)) {
            sample.put(
                    Metric.FIRST_SECOND_TPS,
                    driver.watch(pgbench, instance, sample, Metric.TPS)
                            .getFirst()
                            .tps());
            pgbench.finish();
        }
    }
}
