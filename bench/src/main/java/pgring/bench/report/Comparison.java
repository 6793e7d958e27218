package pgring.bench.report;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds the headline figures of pgring that changed between two reports. */
public record Comparison(List<Change> changes, List<String> notes) {
    private static final double WARN_AT = 0.05;
    private static final double FAIL_AT = 0.10;
    /** Keeps a change of exactly 10% from passing as 9.999...%. */
    private static final double ROUNDING = 1e-9;

    /** What a change amounts to. */
    public enum Outcome {
        UNCHANGED,
        IMPROVED,
        /** Worse by 5% or more, but the ranges overlap. */
        INCONCLUSIVE,
        WARN,
        FAIL
    }

    /** One figure in both reports. */
    public record Change(String what, String before, String after, Outcome outcome) {}

    public static Comparison of(Report before, Report after) {
        List<Change> changes = new ArrayList<>();
        List<String> notes = new ArrayList<>();
        if (!before.machine().equals(after.machine())) {
            notes.add("The reports come from different machines or versions: %s against %s."
                    .formatted(before.machine(), after.machine()));
        }
        for (Experiment old : before.experiments()) {
            after.experiment(old.id())
                    .ifPresentOrElse(
                            current -> compare(old, current, after.targets(), changes, notes),
                            () -> notes.add(old.id() + " is not in the new report."));
        }
        return new Comparison(changes, notes);
    }

    private static void compare(
            Experiment old,
            Experiment current,
            List<Report.Contender> targets,
            List<Change> changes,
            List<String> notes) {
        if (!old.question().equals(current.question())) {
            notes.add("%s asked \"%s\" and now asks \"%s\"".formatted(old.id(), old.question(), current.question()));
        }
        for (Series before : old.series()) {
            Optional<Report.Contender> target = targets.stream()
                    .filter(t -> t.name().equals(before.target()))
                    .findFirst();
            if (!before.headline() || target.isEmpty()) {
                continue;
            }
            String what = String.join(", ", old.id(), before.point(), before.target(), before.title());
            Optional<Series> after = current.find(before.point(), before.target(), before.metric());
            Outcome outcome = after.map(series -> judge(before.range(), series.range(), before.better()))
                    .orElse(Outcome.FAIL);
            if (after.isEmpty() && !failedAt(current, before)) {
                notes.add(what + " was not measured again.");
            } else if (target.get().pgring()) {
                String now = after.map(series -> series.range().format()).orElse("failed");
                changes.add(new Change(what, before.range().format(), now, outcome));
            } else if (outcome == Outcome.FAIL) {
                notes.add(what + " got worse too, so the machine may have been busy.");
            }
        }
    }

    private static boolean failedAt(Experiment experiment, Series series) {
        String prefix = failurePrefix(series.point(), series.target());
        return experiment.warnings().stream().anyMatch(warning -> warning.startsWith(prefix));
    }

    /** How the warning begins that stands in for the figures of a target that failed. */
    public static String failurePrefix(String point, String target) {
        return point + ", " + target + ": failed: ";
    }

    static Outcome judge(Range before, Range after, Better better) {
        double loss = better == Better.HIGHER ? before.median() - after.median() : after.median() - before.median();
        if (loss == 0) {
            return Outcome.UNCHANGED;
        }
        double share = Math.abs(loss / before.median()) + ROUNDING;
        if (share < WARN_AT) {
            return Outcome.UNCHANGED;
        }
        if (before.overlaps(after)) {
            return loss > 0 ? Outcome.INCONCLUSIVE : Outcome.UNCHANGED;
        }
        if (loss < 0) {
            return Outcome.IMPROVED;
        }
        return share >= FAIL_AT ? Outcome.FAIL : Outcome.WARN;
    }

    public boolean failed() {
        return changes.stream().anyMatch(change -> change.outcome() == Outcome.FAIL);
    }
}
