package pgring.bench.report;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** An experiment together with the run that it was part of. */
record Finding(Report report, Experiment experiment) {
    private static final String USUAL_SUBJECT = "io_uring";

    List<Goal> goals() {
        return report.goals().stream()
                .filter(goal -> goal.row().equals(experiment.id()))
                .toList();
    }

    /** The target that stands for pgring: the usual one if it took part, and otherwise the first. */
    Optional<String> subject() {
        List<String> ours =
                experiment.targets().stream().filter(report::isPgring).toList();
        return ours.contains(USUAL_SUBJECT)
                ? Optional.of(USUAL_SUBJECT)
                : ours.stream().findFirst();
    }

    /** The same figure of the other targets. */
    Stream<Series> rivalsOf(Series ours) {
        return experiment.series().stream()
                .filter(theirs -> theirs.point().equals(ours.point())
                        && theirs.metric().equals(ours.metric())
                        && !theirs.target().equals(ours.target()));
    }
}
