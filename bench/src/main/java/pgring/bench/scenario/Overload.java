package pgring.bench.scenario;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import pgring.bench.load.Clients;
import pgring.bench.load.Dialer;
import pgring.bench.load.Login;
import pgring.bench.load.Route;
import pgring.bench.load.Transport;
import pgring.bench.report.Experiment;
import pgring.bench.report.Metric;
import pgring.bench.rig.Instance;
import pgring.bench.rig.Setup;
import pgring.bench.rig.Target;

/** One application offers twice what the pool can serve, while a quiet one shares that pool. */
public final class Overload implements Trial {
    private static final String POINT = "twice capacity";
    private static final int QUERY_MS = 10;
    /** A query that sleeps makes the pool the bottleneck, and not this machine's CPU. */
    private static final String QUERY = "SELECT pg_sleep(" + QUERY_MS / 1e3 + ")";

    private static final int FLOOD_CLIENTS_PER_SERVER = 16;
    private static final int WAITERS_PER_SERVER = 2;
    private static final int QUIET_CLIENTS = 16;
    private static final double QUIET_SHARE_OF_PEAK = 0.05;

    private final Plan plan;
    private final int poolSize;

    private Overload(Plan plan, int poolSize) {
        this.plan = plan;
        this.poolSize = poolSize;
    }

    public static void run(Session session, List<Target> targets) throws IOException, InterruptedException {
        int poolSize = session.lab().options().poolSize();
        String question = "At twice the pool's capacity, open loop, what gets done and what does a quiet route notice?";
        Study study = new Study(session, "overload", question, targets);
        Setup setup = Setup.PLAIN.withPgringSetting("max_route_waiters", WAITERS_PER_SERVER * poolSize);
        study.measure(POINT, targets, setup, new Overload(session.plan(), poolSize));
        Experiment result = study.finish();
        for (Target target : targets) {
            if (target.kind().isPgring()) {
                Judge judge = new Judge(session, "overload", result, target);
                judge.value(POINT, Metric.GOODPUT, 90, 90);
                judge.value(POINT, Metric.P99, 10 * QUERY_MS, 10 * QUERY_MS);
                judge.value(POINT, Metric.DISTURBANCE, 3, 3);
            }
        }
        session.save();
    }

    @Override
    public boolean warmUp(Instance instance) throws IOException, InterruptedException {
        try (Clients flood = connect(instance, "flood", FLOOD_CLIENTS_PER_SERVER * poolSize)) {
            double rate = 2 * poolSize * 1e3 / QUERY_MS;
            boolean flat = WarmUp.untilFlat(
                    instance,
                    false,
                    plan.warmUpSeconds(),
                    () -> Route.openLoop(flood, QUERY, Duration.ofSeconds(1), rate)
                            .completedPerSecond());
            flood.leave();
            return flat;
        }
    }

    @Override
    public void round(Instance instance, Sample sample) throws IOException, InterruptedException {
        Duration duration = Duration.ofSeconds(plan.seconds());
        double peak = peak(instance);
        double quietRate = QUIET_SHARE_OF_PEAK * peak;
        try (Clients quiet = connect(instance, "quiet", QUIET_CLIENTS);
                Clients flood = connect(instance, "flood", FLOOD_CLIENTS_PER_SERVER * poolSize)) {
            Route calm = Route.openLoop(quiet, QUERY, duration, quietRate);
            FutureTask<Route> beside = new FutureTask<>(() -> Route.openLoop(quiet, QUERY, duration, quietRate));
            Thread.startVirtualThread(beside);
            GeneratorMeter generator = new GeneratorMeter();
            Route flooding = Route.openLoop(flood, QUERY, duration, 2 * peak);
            sample.putGeneratorLoad(generator.load());
            Route disturbed = outcome(beside);
            sample.put(Metric.GOODPUT, 100 * (flooding.completedPerSecond() + disturbed.completedPerSecond()) / peak);
            sample.put(Metric.SHED, 100.0 * flooding.shed() / flooding.offered());
            sample.put(Metric.BACKLOG, 100 * flooding.unsent() / flooding.offered());
            sample.putPercentiles(flooding.latencies());
            sample.putDisturbance(calm.latencies(), disturbed.latencies());
            if (flooding.unsent() > flood.size()) {
                sample.warn("the lag kept growing, so its latency has no bound");
            }
            if (disturbed.shed() > 0) {
                throw new IOException(disturbed.shed() + " queries of the quiet route were shed");
            }
            quiet.leave();
            flood.leave();
        }
    }

    /** With enough clients to keep every server busy, and too few for any to be shed. */
    private double peak(Instance instance) throws IOException, InterruptedException {
        try (Clients clients = connect(instance, "flood", WAITERS_PER_SERVER * poolSize)) {
            double peak =
                    Route.closedLoop(clients, QUERY, Duration.ofSeconds(1)).completedPerSecond();
            clients.leave();
            return peak;
        }
    }

    private static Route outcome(FutureTask<Route> task) throws IOException, InterruptedException {
        try {
            return task.get();
        } catch (ExecutionException e) {
            throw new IOException("the quiet route failed: " + e.getMessage(), e);
        }
    }

    private static Clients connect(Instance instance, String application, int count)
            throws IOException, InterruptedException {
        Clients clients = new Clients();
        try {
            clients.fill(new Dialer(instance.endpoint(), Login.TRUST, Transport.TCP, application), count);
            return clients;
        } catch (IOException e) {
            clients.close();
            throw e;
        }
    }
}
