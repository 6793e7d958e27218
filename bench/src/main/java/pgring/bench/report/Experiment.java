package pgring.bench.report;

import java.util.List;
import java.util.Optional;

/** The answer to one question. Ratios are taken against the target named by {@code baseline}. */
public record Experiment(String id, String question, String baseline, List<Series> series, List<String> warnings) {

    public Optional<Series> find(String point, String target, String metric) {
        return series.stream()
                .filter(s -> s.point().equals(point)
                        && s.target().equals(target)
                        && s.metric().equals(metric))
                .findFirst();
    }

    public Optional<Range> range(String point, String target, Metric metric) {
        return find(point, target, metric.key()).map(Series::range);
    }

    List<String> targets() {
        return series.stream().map(Series::target).distinct().toList();
    }
}
