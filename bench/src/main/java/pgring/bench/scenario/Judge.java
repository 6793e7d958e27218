package pgring.bench.scenario;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import pgring.bench.report.Experiment;
import pgring.bench.report.Goal;
import pgring.bench.report.Metric;
import pgring.bench.report.Range;
import pgring.bench.report.Series;
import pgring.bench.rig.Target;

/** Holds one target's results against goals. A goal that has no figure to judge fails the run. */
record Judge(Session session, String row, Experiment experiment, Target target) {

    void value(String point, Metric metric, double must, double aim) {
        judge(point, metric, null, must, aim, series -> Optional.of(series.range()));
    }

    /** For a count that must be zero in every round, and not only in most. */
    void never(String point, Metric metric) {
        judge(
                point,
                metric,
                "worst round",
                0,
                0,
                series -> Optional.of(Range.of(List.of(series.range().max()))));
    }

    void ratio(String point, Metric metric, double must, double aim) {
        ratioTo(experiment.baseline(), point, metric, must, aim);
    }

    void ratioTo(String other, String point, Metric metric, double must, double aim) {
        Optional<Range> theirs = experiment.range(point, other, metric);
        judge(point, metric, "x " + other, must, aim, series -> theirs.flatMap(series.range()::over));
    }

    /** For how much greater a figure is than the baseline's, in its own unit. */
    void excess(String point, Metric metric, double must, double aim) {
        Optional<Range> theirs = experiment.range(point, experiment.baseline(), metric);
        String unit = metric.unit() + " more than " + experiment.baseline();
        judge(point, metric, unit, must, aim, series -> theirs.map(series.range()::minus));
    }

    private void judge(
            String point,
            Metric metric,
            @Nullable String unit,
            double must,
            double aim,
            Function<Series, Optional<Range>> figure) {
        String measure = target.name() + ", " + point + ": " + metric.label();
        Optional<Goal> goal = experiment
                .find(point, target.name(), metric.key())
                .flatMap(series -> figure.apply(series)
                        .map(range -> new Goal(
                                row, measure, unit == null ? series.unit() : unit, series.better(), must, aim, range)));
        if (goal.isPresent()) {
            session.add(goal.get());
        } else {
            session.warn("No verdict in row %s on %s, because a figure is missing.".formatted(row, measure));
            if (must != Goal.NO_MUST) {
                session.markFailed();
            }
        }
    }
}
