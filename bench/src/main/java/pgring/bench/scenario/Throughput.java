package pgring.bench.scenario;

import java.io.IOException;
import java.util.List;
import pgring.bench.load.Workload;
import pgring.bench.report.Experiment;
import pgring.bench.rig.Kind;
import pgring.bench.rig.Target;

/** Peak throughput, closed loop, and what it costs the pooler. */
public final class Throughput {
    private Throughput() {}

    public static Experiment run(
            Session session, String id, List<Target> targets, List<Workload> workloads, List<Integer> clientCounts)
            throws IOException, InterruptedException {
        String question = workloads.equals(List.of(Workload.TRIVIAL))
                ? "What is the peak throughput when the backend does no work, and what CPU does the pooler spend on it?"
                : "What is the peak throughput, and what CPU does the pooler spend on it?";
        Study study = new Study(session, id, question, targets);
        for (Workload workload : workloads) {
            for (int clients : clientCounts) {
                Driver driver = new Driver(session, workload, clients);
                study.measure(Driver.point(workload, clients), able(session, targets, clients), driver.setup(), driver);
            }
        }
        return study.finish();
    }

    /** Leaves direct PostgreSQL out above the number of clients that it is set up to take. */
    static List<Target> able(Session session, List<Target> targets, int clients) {
        return targets.stream()
                .filter(target -> target.kind() != Kind.DIRECT
                        || clients <= session.lab().options().directLimit())
                .toList();
    }
}
