package pgring.bench.scenario;

import static pgring.bench.report.Metric.CPU_PER_TRANSACTION;
import static pgring.bench.report.Metric.TPS;

import java.io.IOException;
import java.util.Collection;
import java.util.List;
import pgring.bench.load.Login;
import pgring.bench.load.Transport;
import pgring.bench.load.Workload;
import pgring.bench.report.Experiment;
import pgring.bench.report.Goal;
import pgring.bench.report.Metric;
import pgring.bench.report.Range;
import pgring.bench.rig.Kind;
import pgring.bench.rig.Target;

/** What pgring must reach, and aims for, against PgBouncer in the same run. */
public final class Targets {
    private static final int CLIENTS = 64;
    private static final int FEW_CLIENTS = 10;
    private static final int PERCENT_OF_PEAK = 80;
    private static final int SMALL_STORM = 2048;
    private static final int LARGE_STORM = 16_384;
    private static final int IDLE_CLIENTS = 10_000;

    private final Session session;
    private final List<Integer> peakClients;
    private final Target peer;
    /** PgBouncer's peak if an earlier row found it, and otherwise 0. */
    private double peerPeak;

    /** The parts that can be run alone. */
    public enum Row {
        PEAK,
        LIGHT,
        NIO,
        LATENCY,
        STREAM,
        TLS,
        LOGINS,
        STORM,
        IDLE,
        OVERLOAD
    }

    public Targets(Session session, List<Integer> peakClients) {
        this.session = session;
        this.peakClients = peakClients;
        this.peer = target(Kind.PGBOUNCER);
    }

    public void run(Collection<Row> rows) throws IOException, InterruptedException {
        for (Row row : rows) {
            switch (row) {
                case PEAK -> peak();
                case LIGHT -> noWorse("light", Kind.IO_URING, FEW_CLIENTS);
                case NIO -> noWorse("nio", Kind.NIO, CLIENTS);
                case LATENCY -> latency();
                case STREAM -> cost("stream", Workload.LARGE, FEW_CLIENTS, Metric.CPU_PER_GB, 0.8);
                case TLS -> cost("tls", Workload.TLS, CLIENTS, CPU_PER_TRANSACTION, 0.6);
                case LOGINS -> logins();
                case STORM -> {
                    storm(Login.SCRAM, Transport.TCP);
                    storm(Login.TRUST, Transport.UNIX);
                }
                case IDLE -> idle();
                case OVERLOAD -> Overload.run(session, pair(Kind.IO_URING));
            }
            session.save();
        }
    }

    private void peak() throws IOException, InterruptedException {
        List<Workload> workloads = List.of(Workload.SIMPLE, Workload.PREPARED);
        Experiment result = Throughput.run(session, "peak", pair(Kind.IO_URING), workloads, peakClients);
        Judge judge = judge("peak", result);
        for (Workload workload : workloads) {
            for (int clients : peakClients) {
                judge.ratio(Driver.point(workload, clients), CPU_PER_TRANSACTION, 0.70, 0.60);
                judge.ratio(Driver.point(workload, clients), TPS, 1.15, 1.35);
            }
        }
        peerPeak = result.range(Driver.point(Workload.SIMPLE, CLIENTS), peer.name(), TPS)
                .map(Range::median)
                .orElse(0.0);
    }

    private void noWorse(String row, Kind engine, int clients) throws IOException, InterruptedException {
        Experiment result = Throughput.run(session, row, pair(engine), List.of(Workload.SIMPLE), List.of(clients));
        Judge judge = new Judge(session, row, result, target(engine));
        judge.ratio(Driver.point(Workload.SIMPLE, clients), CPU_PER_TRANSACTION, 1, 1);
        judge.ratio(Driver.point(Workload.SIMPLE, clients), TPS, 1, 1);
    }

    private void latency() throws IOException, InterruptedException {
        Latency.Offer offer = new Latency.Offer(
                Workload.SIMPLE, CLIENTS, Math.round(peerPeak * PERCENT_OF_PEAK / 100), PERCENT_OF_PEAK);
        Experiment result = Latency.run(session, pair(Kind.IO_URING), offer);
        judge("latency", result).ratio(Driver.point(Workload.SIMPLE, CLIENTS), Metric.P99, 1, 0.5);
    }

    private void cost(String row, Workload workload, int clients, Metric metric, double aim)
            throws IOException, InterruptedException {
        Experiment result = Throughput.run(session, row, pair(Kind.IO_URING), List.of(workload), List.of(clients));
        judge(row, result).ratio(Driver.point(workload, clients), metric, 1, aim);
    }

    private void logins() throws IOException, InterruptedException {
        List<Login> logins = List.of(Login.SCRAM, Login.TLS);
        Judge judge = judge("logins", Logins.run(session, pair(Kind.IO_URING), logins));
        logins.forEach(login -> judge.ratio(login.label(), Metric.CPU_PER_LOGIN, 1, 0.4));
    }

    private void storm(Login login, Transport transport) throws IOException, InterruptedException {
        Experiment result =
                Storm.run(session, pair(Kind.IO_URING), login, transport, List.of(SMALL_STORM, LARGE_STORM));
        Judge judge = judge(result.id(), result);
        String point = Storm.point(LARGE_STORM);
        judge.never(point, Metric.FAILURES);
        if (transport == Transport.TCP) {
            judge.never(point, Metric.ACCEPT_OVERFLOWS);
        }
        judge.value(Storm.GROWTH, Metric.PER_LOGIN_GROWTH, 1.5, 1);
        judge.ratio(point, Metric.STORM_TIME, Goal.NO_MUST, 1);
        judge.value(point, Metric.DISTURBANCE, 5, 2);
    }

    private void idle() throws IOException, InterruptedException {
        Judge judge = judge("idle", Idle.run(session, pair(Kind.IO_URING), Login.TRUST, IDLE_CLIENTS));
        String point = Idle.point(Login.TRUST, IDLE_CLIENTS);
        judge.value(point, Metric.BYTES_PER_CLIENT, 2, 1);
        judge.value(point, Metric.IDLE_RSS, 160, 100);
        judge.value(point, Metric.IDLE_CPU, 1, 1);
    }

    private Judge judge(String row, Experiment result) {
        return new Judge(session, row, result, target(Kind.IO_URING));
    }

    private List<Target> pair(Kind engine) {
        return List.of(peer, target(engine));
    }

    private Target target(Kind kind) {
        return session.targets().stream()
                .filter(target -> target.kind() == kind)
                .findFirst()
                .orElseThrow(
                        () -> new IllegalArgumentException("these rows need a target of the kind " + kind.label()));
    }
}
