package pgring.bench.report;

import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Where pgring missed a target, or did clearly worse than another. Losses of one kind share a line. */
final class Losses {
    private record Loss(Experiment experiment, Series ours, Series theirs) {
        String kind() {
            return ours.title() + " against " + theirs.target();
        }

        double size() {
            double a = ours.range().median();
            double b = theirs.range().median();
            return Math.abs(a - b) / Math.max(Math.abs(a), Math.abs(b));
        }
    }

    private Losses() {}

    static String markdown(Collection<Finding> findings) {
        Map<String, List<Loss>> kinds = findings.stream()
                .flatMap(Losses::of)
                .collect(Collectors.groupingBy(Loss::kind, LinkedHashMap::new, Collectors.toList()));
        String losses = kinds.isEmpty()
                ? "In these runs, in no figure whose ranges lie apart.\n"
                : bullets(kinds.values().stream().map(Losses::describe));
        return losses + missedTargets(findings);
    }

    private static Stream<Loss> of(Finding finding) {
        Report report = finding.report();
        Experiment experiment = finding.experiment();
        return experiment.series().stream()
                .filter(ours -> report.isPgring(ours.target()))
                // Memory is no headline under load, but it is where a JVM loses most.
                .filter(ours -> ours.headline() || ours.metric().equals(Metric.RSS.key()))
                .flatMap(ours -> finding.rivalsOf(ours)
                        .filter(theirs -> !report.isPgring(theirs.target())
                                || (ours.headline() && theirs.target().equals(experiment.baseline())))
                        .filter(theirs -> isWorse(ours, theirs))
                        .map(theirs -> new Loss(experiment, ours, theirs)));
    }

    private static boolean isWorse(Series ours, Series theirs) {
        return !Numbers.format(ours.range().median())
                        .equals(Numbers.format(theirs.range().median()))
                && switch (ours.better()) {
                    case HIGHER -> ours.range().max() < theirs.range().min();
                    case LOWER -> ours.range().min() > theirs.range().max();
                    case NEITHER -> false;
                };
    }

    private static String describe(List<Loss> alike) {
        Loss worst = alike.stream().max(Comparator.comparingDouble(Loss::size)).orElseThrow();
        return "%s: %s, %s: %s has %s and %s has %s.%s"
                .formatted(
                        Summary.title(worst.experiment),
                        worst.ours.point(),
                        worst.ours.title(),
                        worst.ours.target(),
                        Numbers.format(worst.ours.range().median()),
                        worst.theirs.target(),
                        Numbers.format(worst.theirs.range().median()),
                        alike.size() > 1 ? " That is the worst of " + alike.size() + " such cases." : "");
    }

    private static String missedTargets(Collection<Finding> findings) {
        List<Goal> musts = findings.stream()
                .flatMap(finding -> finding.goals().stream())
                .filter(goal -> goal.must() != Goal.NO_MUST)
                .toList();
        if (musts.isEmpty()) {
            return "";
        }
        List<Goal> missed = musts.stream()
                .filter(goal -> goal.verdict() == Goal.Verdict.MISSED)
                .toList();
        String count = "\npgring met %d of the %d targets that these runs judged."
                .formatted(musts.size() - missed.size(), musts.size());
        return missed.isEmpty()
                ? count + "\n"
                : count + " It missed these:\n\n" + bullets(missed.stream().map(Losses::describe));
    }

    private static String describe(Goal goal) {
        return "%s%s is %s, and must be at %s %s."
                .formatted(
                        goal.measure(),
                        goal.unit().isEmpty() ? "" : " (" + goal.unit() + ")",
                        goal.measured().format(),
                        goal.better() == Better.HIGHER ? "least" : "most",
                        Numbers.format(goal.must()));
    }

    static String bullets(Stream<String> lines) {
        return lines.map(line -> "- " + Table.escape(line) + "\n").collect(Collectors.joining());
    }
}
