package pgring.bench.report;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** Lays reports out for a terminal or as Markdown. */
public final class Printer {
    private static final String LEGEND = "Figures are the median [least to greatest] of the rounds. A ratio is against"
            + " the baseline; in parentheses it is no result, because the ranges overlap or there were under three"
            + " rounds.";

    private final boolean markdown;
    private final boolean headlinesOnly;

    public Printer(boolean markdown, boolean headlinesOnly) {
        this.markdown = markdown;
        this.headlinesOnly = headlinesOnly;
    }

    public String report(Report report) {
        StringBuilder out = new StringBuilder(preamble(report));
        if (!report.goals().isEmpty()) {
            out.append(goals(report.goals()));
        }
        report.experiments().forEach(experiment -> out.append(experiment(experiment)));
        return out.toString();
    }

    public String preamble(Report report) {
        Table table = new Table(List.of("Run", report.startedAt()));
        table.add(List.of("command", report.command()));
        report.machine().forEach((name, value) -> table.add(List.of(name, value)));
        for (Report.Contender target : report.targets()) {
            String settings = target.settings().isEmpty() ? "" : " " + target.settings();
            table.add(List.of(target.name(), target.version() + settings));
        }
        return render(table) + "\n" + LEGEND + "\n" + warnings(report.warnings());
    }

    public String experiment(Experiment experiment) {
        List<String> header = new ArrayList<>(List.of("Case", "Measure"));
        for (String target : experiment.targets()) {
            header.add(target.equals(experiment.baseline()) ? target + " (baseline)" : target);
        }
        Table table = new Table(header);
        List<Series> shown = shown(experiment);
        for (String point : shown.stream().map(Series::point).distinct().toList()) {
            Set<String> metrics = new HashSet<>();
            for (Series row : shown) {
                if (row.point().equals(point) && metrics.add(row.metric())) {
                    List<String> cells = new ArrayList<>(List.of(metrics.size() == 1 ? point : "", row.title()));
                    experiment.targets().forEach(target -> cells.add(cell(experiment, row, target)));
                    table.add(cells);
                }
            }
        }
        return heading(experiment.id()) + text(experiment.question()) + "\n\n" + render(table)
                + warnings(experiment.warnings());
    }

    private List<Series> shown(Experiment experiment) {
        return experiment.series().stream()
                .filter(series -> series.headline() || !headlinesOnly)
                .sorted(Comparator.comparing(series -> !series.headline()))
                .toList();
    }

    private static String cell(Experiment experiment, Series row, String target) {
        Optional<Series> own = experiment.find(row.point(), target, row.metric());
        if (own.isEmpty()) {
            return "-";
        }
        String figure = own.get().range().format();
        if (target.equals(experiment.baseline()) || row.better() == Better.NEITHER) {
            return figure;
        }
        return experiment
                .find(row.point(), experiment.baseline(), row.metric())
                .map(baseline -> figure + ratio(own.get(), baseline))
                .orElse(figure);
    }

    private static String ratio(Series own, Series baseline) {
        boolean isResult = !own.range().overlaps(baseline.range())
                && Math.min(own.rounds().size(), baseline.rounds().size()) >= Series.LEAST_ROUNDS;
        return own.range()
                .over(baseline.range())
                .map(ratio -> String.format(Locale.ROOT, isResult ? " %.2fx" : " (%.2fx)", ratio.median()))
                .orElse("");
    }

    public String goals(List<Goal> goals) {
        Table table = new Table(List.of("Row", "Measure", "Must", "Aim", "Measured", "Verdict"));
        for (Goal goal : goals) {
            String verdict = switch (goal.verdict()) {
                case MISSED -> "MISSED";
                case MUST_MET -> goal.must() == Goal.NO_MUST ? "aim not met" : "must met";
                case AIM_MET -> "aim met";
            };
            String sign = goal.better() == Better.HIGHER ? "at least " : "at most ";
            table.add(List.of(
                    goal.row(),
                    goal.unit().isEmpty() ? goal.measure() : goal.measure() + " (" + goal.unit() + ")",
                    goal.must() == Goal.NO_MUST ? "" : sign + Numbers.format(goal.must()),
                    goal.hasAim() ? sign + Numbers.format(goal.aim()) : "",
                    goal.measured().format(),
                    goal.holdsInEveryRound() ? verdict : verdict + ", within noise"));
        }
        return heading("targets") + render(table);
    }

    public String comparison(Comparison comparison) {
        Table table = new Table(List.of("Figure", "Old", "New", "Outcome"));
        for (Comparison.Change change : comparison.changes()) {
            table.add(List.of(
                    change.what(),
                    change.before(),
                    change.after(),
                    change.outcome().name()));
        }
        return render(table) + warnings(comparison.notes());
    }

    private String heading(String title) {
        return (markdown ? "\n### " : "\n== ") + text(title) + (markdown ? "\n\n" : "\n");
    }

    private String warnings(List<String> warnings) {
        StringBuilder out = new StringBuilder(warnings.isEmpty() ? "" : "\n");
        warnings.forEach(warning ->
                out.append(markdown ? "- " : "  ! ").append(text(warning)).append('\n'));
        return out.toString();
    }

    private String text(String text) {
        return markdown ? Table.escape(text) : text;
    }

    private String render(Table table) {
        return markdown ? table.markdown() : table.text();
    }
}
