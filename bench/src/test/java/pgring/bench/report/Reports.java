package pgring.bench.report;

import java.util.List;
import java.util.Map;

/** Made-up reports of one experiment, with pgring as "ours" and a peer as the baseline. */
final class Reports {
    static final String POINT = "64 clients";

    private Reports() {}

    static Series tps(String target, Double... rounds) {
        return Metric.TPS.series(POINT, target, List.of(rounds));
    }

    static Report of(List<String> warnings, Series... series) {
        return new Report(
                Report.FORMAT_VERSION,
                "2026-01-01T00:00:00Z",
                "bin/bench throughput",
                Map.of("cores", "2"),
                List.of(
                        new Report.Contender("ours", true, "1", Map.of()),
                        new Report.Contender("peer", false, "1", Map.of())),
                List.of(),
                List.of(new Experiment("throughput", "How fast?", "peer", List.of(series), warnings)),
                List.of());
    }

    static Report of(Series... series) {
        return of(List.of(), series);
    }
}
