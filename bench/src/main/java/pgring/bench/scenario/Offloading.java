package pgring.bench.scenario;

import java.io.IOException;
import java.util.List;
import pgring.bench.load.Workload;
import pgring.bench.report.Experiment;
import pgring.bench.report.Metric;
import pgring.bench.rig.Database;
import pgring.bench.rig.Instance;

/** The share of reads that a replica serves while the same pool writes. The two servers do the counting. */
public final class Offloading implements Trial {
    private final Driver driver;

    private Offloading(Driver driver) {
        this.driver = driver;
    }

    public static Experiment run(Session session, List<Integer> clientCounts) throws IOException, InterruptedException {
        Study study = new Study(
                session,
                "replicas",
                "What share of reads goes to the replica when one transaction in ten writes?",
                session.targets());
        for (int clients : clientCounts) {
            Driver driver = new Driver(session, Workload.MIXED, clients);
            study.measure(
                    Driver.point(Workload.MIXED, clients),
                    session.targets(),
                    driver.setup().withReplica(),
                    new Offloading(driver));
        }
        return study.finish();
    }

    @Override
    public boolean warmUp(Instance instance) throws IOException, InterruptedException {
        return driver.warmUp(instance);
    }

    @Override
    public void round(Instance instance, Sample sample) throws IOException, InterruptedException {
        Database primary = instance.database();
        long primaryBefore = primary.accountReads();
        long replicaBefore = primary.replica().accountReads();
        driver.round(instance, sample);
        long onPrimary = primary.accountReads() - primaryBefore;
        long onReplica = primary.replica().accountReads() - replicaBefore;
        sample.put(Metric.OFFLOADED, 100.0 * onReplica / (onPrimary + onReplica));
    }
}
