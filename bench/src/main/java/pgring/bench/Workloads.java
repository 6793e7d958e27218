package pgring.bench;

import java.util.ArrayList;
import java.util.List;
import pgring.bench.load.Workload;
import picocli.CommandLine.Option;

/** The options that choose what a closed loop runs. */
final class Workloads {
    @Option(
            names = {"-w", "--workload"},
            split = ",",
            paramLabel = "WORKLOAD",
            description = "Any of ${COMPLETION-CANDIDATES} (SIMPLE).")
    private List<Workload> workloads = new ArrayList<>();

    @Option(
            names = "--clients",
            split = ",",
            paramLabel = "N",
            converter = Count.class,
            description = "Numbers of clients.")
    private List<Integer> clients = new ArrayList<>();

    List<Workload> chosen(RunOptions options) {
        return resolve(workloads, options);
    }

    List<Integer> clients(List<Integer> otherwise) {
        return clients.isEmpty() ? otherwise : clients.stream().distinct().toList();
    }

    /** Applies the default, and checks that a script and its workload come together. */
    static List<Workload> resolve(List<Workload> named, RunOptions options) {
        boolean hasScript = options.useScript();
        if (named.isEmpty()) {
            return List.of(hasScript ? Workload.SCRIPT : Workload.SIMPLE);
        }
        if (named.contains(Workload.SCRIPT) != hasScript) {
            throw new IllegalArgumentException("the workload \"script\" and --script FILE need each other");
        }
        return named.stream().distinct().toList();
    }
}
