package pgring.bench.report;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;

/** The one table of a page: a few figures of each experiment, under the words that a reader knows them by. */
final class Summary {
    static final String LEGEND = "A figure is the median [least to greatest] of its rounds. In parentheses is pgring's"
            + " figure divided by the one before them; \"about\" means that their ranges overlap.";

    private record Topic(String id, String title, List<Metric> metrics) {
        Topic(String id, String title, Metric... metrics) {
            this(id, title, List.of(metrics));
        }
    }

    /** In the table's order. Of any other experiment, it shows every headline figure. */
    private static final List<Topic> TOPICS = List.of(
            new Topic("peak", "Reads", Metric.TPS, Metric.CPU_PER_TRANSACTION),
            new Topic("crowd", "Reads", Metric.TPS),
            new Topic("distant", "5 servers, 1 ms away", Metric.TPS),
            new Topic("tpcb", "Writes", Metric.TPS),
            new Topic("release", "Against the last release", Metric.TPS),
            new Topic("light-load", "At 20% load", Metric.P50, Metric.P99),
            new Topic("latency", "At 80% of PgBouncer's peak", Metric.P99),
            new Topic("lock", "Beside a 2 s lock", Metric.OTHERS_P99_9),
            new Topic("start", "A new process", Metric.EARLY_SHARE),
            new Topic("unnamed", "cache_unnamed_statements", Metric.TPS, Metric.LARGE_TENANT_P50),
            new Topic("tenants", "Row-level security", Metric.WRONG_READS),
            new Topic("catalog", "Watching the catalog", Metric.POSTGRES_CPU),
            new Topic("stream", "Results of 1 MB", Metric.CPU_PER_GB),
            new Topic("tls", "Encrypted reads", Metric.CPU_PER_TRANSACTION),
            new Topic("logins", "Logins", Metric.CPU_PER_LOGIN),
            new Topic("storm-scram-tcp", "SCRAM storm", Metric.STORM_TIME, Metric.DISTURBED_P99),
            new Topic("storm-trust-unix", "Storm on the Unix socket", Metric.STORM_TIME, Metric.DISTURBED_P99),
            new Topic("idle", "Idle", Metric.IDLE_RSS),
            new Topic("overload", "Overload", Metric.GOODPUT, Metric.DISTURBED_P99));

    private Summary() {}

    static String markdown(Collection<Finding> findings) {
        Table table = new Table(List.of("Case", "Measure", "pgring", "Others"));
        findings.stream()
                .sorted(Comparator.comparingInt(Summary::position))
                .forEach(finding -> addRows(table, finding));
        return table.markdown();
    }

    static String title(Experiment experiment) {
        return topic(experiment).map(Topic::title).orElse(experiment.id());
    }

    private static Optional<Topic> topic(Experiment experiment) {
        return TOPICS.stream().filter(topic -> topic.id.equals(experiment.id())).findFirst();
    }

    private static int position(Finding finding) {
        return topic(finding.experiment()).map(TOPICS::indexOf).orElse(TOPICS.size());
    }

    private static void addRows(Table table, Finding finding) {
        Experiment experiment = finding.experiment();
        String subject = finding.subject().orElse("");
        for (Series ours : experiment.series()) {
            boolean shown = topic(experiment)
                    .map(topic -> topic.metrics.stream()
                            .anyMatch(metric -> metric.key().equals(ours.metric())))
                    .orElse(ours.headline());
            if (shown && ours.target().equals(subject)) {
                String others =
                        finding.rivalsOf(ours).map(theirs -> cell(ours, theirs)).collect(Collectors.joining("; "));
                table.add(List.of(
                        title(experiment) + ": " + ours.point(),
                        ours.title(),
                        ours.range().format(),
                        others));
            }
        }
    }

    private static String cell(Series ours, Series theirs) {
        String about = ours.range().overlaps(theirs.range()) ? "about " : "";
        return theirs.target() + " " + Numbers.format(theirs.range().median())
                + ours.range()
                        .over(theirs.range())
                        .map(ratio -> String.format(Locale.ROOT, " (%s%.2fx)", about, ratio.median()))
                        .orElse("");
    }
}
