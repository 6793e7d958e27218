package pgring.bench.scenario;

import java.io.IOException;
import java.util.List;
import pgring.bench.load.Tick;
import pgring.bench.load.Workload;
import pgring.bench.report.Metric;
import pgring.bench.rig.Database;
import pgring.bench.rig.Instance;

/** TPC-B for long enough to include PostgreSQL's own housekeeping, which short rounds miss. */
public final class LongRun implements Trial {
    private final Driver driver;

    private LongRun(Driver driver) {
        this.driver = driver;
    }

    public static void run(Session session, int clients) throws IOException, InterruptedException {
        Driver driver = new Driver(session, Workload.TPCB, clients);
        String question = "What throughput holds up through checkpoints and autovacuum, and does the pooler grow?";
        Study study = new Study(session, "long-run", question, session.targets());
        study.measure(Driver.point(Workload.TPCB, clients), session.targets(), driver.setup(), new LongRun(driver));
        study.finish();
    }

    @Override
    public boolean warmUp(Instance instance) throws IOException, InterruptedException {
        instance.database().hastenMaintenance();
        return driver.warmUp(instance);
    }

    @Override
    public void round(Instance instance, Sample sample) throws IOException, InterruptedException {
        Database database = instance.database();
        long checkpoint = database.checkpointPosition();
        long earlierVacuums = database.autovacuums();
        long rss = instance.isPooler() ? instance.rssBytes() : 0;
        List<Tick> ticks = driver.run(instance, sample);
        boolean checkpointed = database.checkpointPosition() != checkpoint;
        long vacuums = database.autovacuums() - earlierVacuums;
        sample.put(
                Metric.WORST_SECOND_TPS,
                ticks.stream().skip(1).mapToDouble(Tick::tps).min().orElseThrow());
        sample.put(Metric.CHECKPOINTED, checkpointed ? 1 : 0);
        sample.put(Metric.AUTOVACUUMS, (double) vacuums);
        if (instance.isPooler()) {
            sample.put(Metric.RSS_GROWTH, (instance.rssBytes() - rss) / Sample.MB);
        }
        if (!checkpointed || vacuums == 0) {
            sample.warn("a round held no " + (checkpointed ? "autovacuum" : "checkpoint") + "; raise --seconds");
        }
        driver.settle(instance);
    }
}
