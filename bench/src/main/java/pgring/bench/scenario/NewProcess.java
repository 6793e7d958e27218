package pgring.bench.scenario;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import pgring.bench.load.Pgbench;
import pgring.bench.load.Tick;
import pgring.bench.load.Workload;
import pgring.bench.report.Experiment;
import pgring.bench.report.Metric;
import pgring.bench.rig.Instance;
import pgring.bench.rig.Target;

/** Seconds 2 to 5 of a process that has just started, against the same seconds of load on a warm one right afterwards. */
final class NewProcess implements Trial {
    private static final int LAST_SECOND = 5;

    private final Session session;
    private final Driver driver;

    private NewProcess(Session session, Driver driver) {
        this.session = session;
        this.driver = driver;
    }

    static Experiment run(Session session, Target target, int clients) throws IOException, InterruptedException {
        Driver driver = new Driver(session, Workload.SIMPLE, clients);
        String question =
                "How much of its peak throughput does a new process give in seconds 2 to 5 of its first load?";
        Study study = new Study(session, "start", question, List.of(target));
        study.measure(
                Driver.point(Workload.SIMPLE, clients),
                List.of(target),
                driver.setup(),
                new NewProcess(session, driver));
        return study.finish();
    }

    @Override
    public boolean warmUp(Instance instance) throws IOException, InterruptedException {
        return driver.warmUp(instance);
    }

    @Override
    public void round(Instance warm, Sample sample) throws IOException, InterruptedException {
        List<Tick> early;
        try (Instance fresh = session.lab().fresh(warm.target(), driver.setup())) {
            sample.put(Metric.START_TIME, fresh.startTimeNs() / 1e6);
            early = load(fresh);
        }
        double peak = Tick.tpsAcross(load(warm));
        sample.put(Metric.FIRST_SECOND_TPS, early.getFirst().tps());
        sample.put(Metric.EARLY_TPS, Tick.tpsAcross(early));
        sample.put(Metric.TPS, peak);
        sample.put(Metric.EARLY_SHARE, Tick.tpsAcross(early) / peak);
    }

    private List<Tick> load(Instance instance) throws IOException, InterruptedException {
        List<Tick> ticks = new ArrayList<>();
        try (Pgbench pgbench = driver.start(instance)) {
            while (ticks.size() < (session.plan().isSmoke() ? 2 : LAST_SECOND)) {
                ticks.add(pgbench.nextTick());
            }
            pgbench.finish();
        }
        return ticks;
    }
}
