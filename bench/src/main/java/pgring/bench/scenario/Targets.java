package pgring.bench.scenario;

import static pgring.bench.report.Metric.CPU_PER_TRANSACTION;
import static pgring.bench.report.Metric.TPS;

import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import pgring.bench.load.Login;
import pgring.bench.load.Transport;
import pgring.bench.load.Workload;
import pgring.bench.report.Experiment;
import pgring.bench.report.Goal;
import pgring.bench.report.Metric;
import pgring.bench.rig.Target;
import pgring.bench.rig.Tenants;

/** What pgring must reach, and aims for, against others in the same run. */
public final class Targets {
    private static final List<Workload> PROTOCOLS = List.of(Workload.SIMPLE, Workload.EXTENDED, Workload.PREPARED);
    private static final int CLIENTS = 64;
    private static final int FEW_CLIENTS = 10;
    private static final int DISTANT_CLIENTS = 256;
    private static final int DISTANT_SERVERS = 5;
    private static final int SMALL_STORM = 2048;
    private static final int LARGE_STORM = 16_384;
    private static final int IDLE_CLIENTS = 10_000;

    private final Session session;
    private final Lineup lineup;
    private final List<Integer> crowds;
    private final int tables;

    public Targets(Session session, Lineup lineup, List<Integer> crowds, int tables) {
        this.session = session;
        this.lineup = lineup;
        this.crowds = crowds;
        this.tables = tables;
    }

    public void run(Collection<Row> rows) throws IOException, InterruptedException {
        for (Row row : rows) {
            List<Target> targets = lineup.targetsOf(List.of(row));
            switch (row) {
                case PEAK -> peak(targets);
                case RELEASE -> release(targets);
                case CROWD -> judgeReads(Throughput.run(session, "crowd", targets, PROTOCOLS, crowds), crowds);
                case DISTANT -> distant(targets);
                case TPCB -> writes(targets);
                case LIGHT -> light(targets);
                case LOCK ->
                    judge(LockedTable.run(session, targets)).excess(LockedTable.POINT, Metric.OTHERS_P99_9, 10, 2);
                case START -> start(targets.getFirst());
                case UNNAMED -> UnnamedCache.run(session, targets, CLIENTS);
                case TENANTS -> tenants(targets);
                case CATALOG -> catalog(targets.getFirst());
                case LATENCY -> latency(targets);
                case STREAM -> cost("stream", targets, Workload.LARGE, FEW_CLIENTS, Metric.CPU_PER_GB, 0.8);
                case TLS -> cost("tls", targets, Workload.TLS, CLIENTS, CPU_PER_TRANSACTION, 0.6);
                case LOGINS -> logins(targets);
                case STORM -> storm(targets, Login.SCRAM, Transport.TCP);
                case UNIX_STORM -> storm(targets, Login.TRUST, Transport.UNIX);
                case IDLE -> idle(targets);
                case OVERLOAD -> Overload.run(session, targets);
            }
            session.save();
        }
    }

    private void peak(List<Target> targets) throws IOException, InterruptedException {
        Experiment result = Throughput.run(session, "peak", targets, PROTOCOLS, List.of(CLIENTS));
        judgeReads(result, List.of(CLIENTS));
        Judge nio = judge(result, lineup.target(Role.NIO));
        for (Workload protocol : PROTOCOLS) {
            String point = Driver.point(protocol, CLIENTS);
            judge(result).ratioTo(lineup.target(Role.DIRECT).name(), point, TPS, 1.25, 1.6);
            nio.ratio(point, TPS, 1.5, 2);
            nio.ratio(point, CPU_PER_TRANSACTION, 0.75, 0.5);
        }
    }

    private void judgeReads(Experiment result, List<Integer> clientCounts) {
        for (Workload protocol : PROTOCOLS) {
            boolean prepared = protocol == Workload.PREPARED;
            for (int clients : clientCounts) {
                String point = Driver.point(protocol, clients);
                judge(result).ratio(point, TPS, prepared ? 2.2 : 1.7, prepared ? 3 : 2.2);
                judge(result).ratio(point, CPU_PER_TRANSACTION, 0.5, 0.35);
            }
        }
    }

    private void release(List<Target> targets) throws IOException, InterruptedException {
        List<Workload> workloads = List.of(Workload.SIMPLE, Workload.TPCB, Workload.INSERT);
        Judge judge = judge(Throughput.run(session, "release", targets, workloads, List.of(CLIENTS)));
        judge.ratio(Driver.point(Workload.SIMPLE, CLIENTS), TPS, 1, 1);
        judge.ratio(Driver.point(Workload.TPCB, CLIENTS), TPS, 0.95, 0.95);
        judge.ratio(Driver.point(Workload.INSERT, CLIENTS), TPS, 0.85, 0.85);
    }

    private void distant(List<Target> targets) throws IOException, InterruptedException {
        String question = "What is the peak throughput of %d servers that are a round trip of 1 ms away?"
                .formatted(DISTANT_SERVERS);
        Study study = new Study(session, "distant", question, targets);
        Driver driver = new Driver(session, Workload.SIMPLE, DISTANT_CLIENTS);
        Tenants smallPool =
                new Tenants(Map.of(), List.of(), Map.of("default_pool_size", Integer.toString(DISTANT_SERVERS)));
        String point = Driver.point(Workload.SIMPLE, DISTANT_CLIENTS);
        study.measure(
                point,
                targets,
                driver.setup().withRoundTrip(Duration.ofMillis(1)).withTenants(smallPool),
                driver);
        judge(study.finish()).ratio(point, TPS, 3, 6);
    }

    private void writes(List<Target> targets) throws IOException, InterruptedException {
        Experiment result = Throughput.run(session, "tpcb", targets, List.of(Workload.TPCB), List.of(CLIENTS));
        judge(result).ratio(Driver.point(Workload.TPCB, CLIENTS), TPS, 1, 1.2);
    }

    private void light(List<Target> targets) throws IOException, InterruptedException {
        Judge judge =
                judge(Latency.run(session, "light-load", targets, new Latency.Offer(Workload.SIMPLE, CLIENTS, 0, 20)));
        judge.ratio(Driver.point(Workload.SIMPLE, CLIENTS), Metric.P50, 1.05, 1.05);
        judge.ratio(Driver.point(Workload.SIMPLE, CLIENTS), Metric.P99, 1.05, 1.05);
    }

    private void start(Target target) throws IOException, InterruptedException {
        judge(NewProcess.run(session, target, CLIENTS))
                .value(Driver.point(Workload.SIMPLE, CLIENTS), Metric.EARLY_SHARE, 0.8, 0.95);
    }

    private void tenants(List<Target> targets) throws IOException, InterruptedException {
        Judge judge = judge(TenantRows.run(session, targets));
        judge.never(TenantRows.POINT, Metric.WRONG_READS);
        judge.never(TenantRows.POINT, Metric.EMPTY_READS);
    }

    private void catalog(Target target) throws IOException, InterruptedException {
        judge(LargeCatalog.run(session, target, tables), target)
                .value(LargeCatalog.point(tables), Metric.POSTGRES_CPU, 1, 1);
    }

    private void latency(List<Target> targets) throws IOException, InterruptedException {
        Experiment result =
                Latency.run(session, "latency", targets, new Latency.Offer(Workload.SIMPLE, CLIENTS, 0, 80));
        judge(result).ratio(Driver.point(Workload.SIMPLE, CLIENTS), Metric.P99, 1, 0.5);
    }

    private void cost(String row, List<Target> targets, Workload workload, int clients, Metric metric, double aim)
            throws IOException, InterruptedException {
        Experiment result = Throughput.run(session, row, targets, List.of(workload), List.of(clients));
        judge(result).ratio(Driver.point(workload, clients), metric, 1, aim);
    }

    private void logins(List<Target> targets) throws IOException, InterruptedException {
        List<Login> logins = List.of(Login.SCRAM, Login.TLS);
        Judge judge = judge(Logins.run(session, targets, logins));
        logins.forEach(login -> judge.ratio(login.label(), Metric.CPU_PER_LOGIN, 1, 0.4));
    }

    private void storm(List<Target> targets, Login login, Transport transport)
            throws IOException, InterruptedException {
        Experiment result = Storm.run(session, targets, login, transport, List.of(SMALL_STORM, LARGE_STORM));
        Judge judge = judge(result);
        String point = Storm.point(LARGE_STORM);
        judge.never(point, Metric.FAILURES);
        if (transport == Transport.TCP) {
            judge.never(point, Metric.ACCEPT_OVERFLOWS);
        }
        judge.value(Storm.GROWTH, Metric.PER_LOGIN_GROWTH, 1.5, 1);
        judge.ratio(point, Metric.STORM_TIME, Goal.NO_MUST, 1);
        judge.ratio(point, Metric.DISTURBED_P99, 0.25, 0.25);
    }

    private void idle(List<Target> targets) throws IOException, InterruptedException {
        Judge judge = judge(Idle.run(session, targets, Login.TRUST, IDLE_CLIENTS));
        String point = Idle.point(Login.TRUST, IDLE_CLIENTS);
        judge.value(point, Metric.BYTES_PER_CLIENT, 2, 1);
        judge.value(point, Metric.IDLE_RSS, 160, 100);
        judge.value(point, Metric.IDLE_CPU, 1, 1);
    }

    private Judge judge(Experiment result) {
        return judge(result, lineup.target(Role.PGRING));
    }

    private Judge judge(Experiment result, Target target) {
        return new Judge(session, result.id(), result, target);
    }
}
