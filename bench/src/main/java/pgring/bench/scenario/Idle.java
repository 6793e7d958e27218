package pgring.bench.scenario;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import pgring.bench.load.Clients;
import pgring.bench.load.Dialer;
import pgring.bench.load.Login;
import pgring.bench.report.Experiment;
import pgring.bench.report.Metric;
import pgring.bench.rig.Instance;
import pgring.bench.rig.Jvm;
import pgring.bench.rig.Machine;
import pgring.bench.rig.Setup;
import pgring.bench.rig.Target;

/** The memory and CPU that clients cost while they do nothing. */
public final class Idle implements Trial {
    private static final int FIRST_VISITORS = 100;
    private static final Duration SETTLING = Duration.ofSeconds(2);

    private final Plan plan;
    private final Login login;
    private final int count;

    private Idle(Plan plan, Login login, int count) {
        this.plan = plan;
        this.login = login;
        this.count = count;
    }

    public static Experiment run(Session session, List<Target> targets, Login login, int count)
            throws IOException, InterruptedException {
        Machine.requireDescriptorsFor(count);
        Study study = new Study(session, "idle", "What memory and CPU do idle clients cost the pooler?", targets);
        study.measure(point(login, count), targets, Setup.of(login, count), new Idle(session.plan(), login, count));
        return study.finish();
    }

    static String point(Login login, int count) {
        return login.label() + ", " + count + " clients";
    }

    @Override
    public boolean needsFreshProcess() {
        return true;
    }

    @Override
    public void round(Instance instance, Sample sample) throws IOException, InterruptedException {
        Dialer dialer = new Dialer(instance.endpoint(), login);
        Optional<Jvm> jvm = instance.jvm();
        Clients.passThrough(dialer, FIRST_VISITORS);
        long emptyHeap = jvm.isPresent() ? jvm.get().liveHeapBytes() : 0;
        // As many clients come and go first, so that compiling the login path is not charged to those that stay.
        Clients.passThrough(dialer, count);
        long emptyRss = instance.rssBytes();
        try (Clients clients = new Clients()) {
            clients.fill(dialer, count);
            Thread.sleep(SETTLING);
            long cpuNs = instance.cpuNs();
            Thread.sleep(Duration.ofSeconds(plan.seconds()));
            sample.put(Metric.IDLE_CPU, 100 * (instance.cpuNs() - cpuNs) / 1e9 / plan.seconds());
            long rss = instance.rssBytes();
            sample.put(Metric.IDLE_RSS, rss / Sample.MB);
            double perClient = (rss - emptyRss) / 1e3 / count;
            sample.put(Metric.RSS_PER_CLIENT, perClient);
            if (jvm.isPresent()) {
                // A heap can hide clients in pages that were already resident, so the greater figure counts.
                double heapPerClient = (jvm.get().liveHeapBytes() - emptyHeap) / 1e3 / count;
                sample.put(Metric.HEAP_PER_CLIENT, heapPerClient);
                perClient = Math.max(perClient, heapPerClient);
            }
            sample.put(Metric.BYTES_PER_CLIENT, perClient);
            clients.requireAlive();
        }
    }
}
