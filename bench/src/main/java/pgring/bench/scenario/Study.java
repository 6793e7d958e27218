package pgring.bench.scenario;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import pgring.bench.report.Comparison;
import pgring.bench.report.Experiment;
import pgring.bench.report.Metric;
import pgring.bench.report.Series;
import pgring.bench.rig.CpuTicks;
import pgring.bench.rig.Instance;
import pgring.bench.rig.Jvm;
import pgring.bench.rig.Setup;
import pgring.bench.rig.Target;

/** An experiment under way. Targets take turns within each round, so that a drifting machine hits them all alike. */
final class Study {
    private final Session session;
    private final String id;
    private final String question;
    private final Target baseline;
    private final List<Series> series = new ArrayList<>();
    private final Set<String> warnings = new LinkedHashSet<>();
    private int repeats;

    private interface Step {
        void run(Instance instance) throws IOException, InterruptedException;
    }

    private interface Turn {
        void take(Target target) throws InterruptedException;
    }

    Study(Session session, String id, String question, List<Target> targets) {
        this.session = session;
        this.id = id;
        this.question = question;
        this.baseline = baselineOf(targets);
    }

    /** The first peer, or else the first target. */
    static Target baselineOf(List<Target> targets) {
        return targets.stream().filter(t -> t.kind().isPeer()).findFirst().orElse(targets.getFirst());
    }

    void measure(String point, List<Target> targets, Setup setup, Trial trial)
            throws IOException, InterruptedException {
        Map<Target, List<Sample>> results = new Point(point, targets, setup, trial).run();
        results.forEach((target, samples) -> {
            samples.forEach(sample -> sample.warnings().forEach(warning -> warn(point, target, warning)));
            for (Metric metric : Metric.values()) {
                List<Double> rounds = samples.stream()
                        .map(sample -> sample.values().get(metric))
                        .filter(Objects::nonNull)
                        .toList();
                // A figure that only the lucky rounds produced would flatter.
                if (rounds.size() == samples.size()) {
                    add(point, target, metric, rounds);
                }
            }
        });
        session.update(soFar());
    }

    void add(String point, Target target, Metric metric, List<Double> rounds) {
        series.add(metric.series(point, target.name(), rounds));
    }

    void warn(String point, Target target, String warning) {
        warnings.add(point + ", " + target.name() + ": " + warning);
    }

    Experiment soFar() {
        return new Experiment(id, question, baseline.name(), List.copyOf(series), List.copyOf(warnings));
    }

    Experiment finish() throws IOException {
        if (repeats > 0) {
            warnings.add("rounds repeated because the host disturbed them: " + repeats);
        }
        Experiment experiment = soFar();
        session.update(experiment);
        session.show(experiment);
        return experiment;
    }

    /** The rounds of one point. A target that fails drops out with no figures, and the others go on. */
    private final class Point {
        private final String name;
        private final Setup setup;
        private final Trial trial;
        private final Map<Target, List<Sample>> results = new LinkedHashMap<>();

        Point(String name, List<Target> targets, Setup setup, Trial trial) {
            this.name = name;
            this.setup = setup;
            this.trial = trial;
            for (Target target : targets) {
                results.put(target, new ArrayList<>());
            }
        }

        Map<Target, List<Sample>> run() throws InterruptedException {
            if (!trial.needsFreshProcess()) {
                forEachTarget(0, target -> attempt(target, this::warmUp));
            }
            for (int round = 0; round < session.plan().rounds(); round++) {
                forEachTarget(round, this::round);
            }
            if (session.lab().options().profiled()) {
                forEachTarget(0, target -> attempt(target, this::profile));
            }
            return results;
        }

        private void warmUp(Instance instance) throws IOException, InterruptedException {
            progress(instance.target(), "warming up");
            if (!trial.warmUp(instance) && !session.plan().isSmoke()) {
                warn(name, instance.target(), "it was not yet steady when the warm-up ended; raise --warm-up");
            }
        }

        private void round(Target target) throws InterruptedException {
            attempt(target, this::sample);
            for (int left = session.plan().retries(); left > 0 && dropIfDisturbed(target); left--) {
                attempt(target, this::sample);
            }
        }

        private boolean dropIfDisturbed(Target target) {
            List<Sample> samples = results.get(target);
            boolean disturbed = samples != null && samples.getLast().deservesRepeat();
            if (disturbed) {
                requireNonNull(samples).removeLast();
                repeats++;
            }
            return disturbed;
        }

        private void sample(Instance instance) throws IOException, InterruptedException {
            Sample sample = new Sample();
            CpuTicks before = CpuTicks.now();
            trial.round(instance, sample);
            sample.noteStolen(CpuTicks.now().since(before).stolenShare());
            List<Sample> samples = requireNonNull(results.get(instance.target()));
            samples.add(sample);
            progress(
                    instance.target(),
                    "round " + samples.size() + "/" + session.plan().rounds() + ": " + sample.summary());
        }

        /** An extra round, so that the profiler's cost is in no figure. */
        private void profile(Instance instance) throws IOException, InterruptedException {
            Optional<Jvm> jvm = instance.jvm();
            if (jvm.isPresent()) {
                String stem = String.join(
                                "-", "flame", id, name, instance.target().name())
                        .replaceAll("\\W+", "-");
                progress(instance.target(), "profiling into " + stem + ".html");
                jvm.get().startProfiling();
                trial.round(instance, new Sample());
                jvm.get().stopProfiling(session.directory().resolve(stem));
            }
        }

        private void forEachTarget(int rotation, Turn turn) throws InterruptedException {
            List<Target> order = new ArrayList<>(results.keySet());
            Collections.rotate(order, -rotation);
            for (Target target : order) {
                turn.take(target);
            }
        }

        private void attempt(Target target, Step step) throws InterruptedException {
            Instance instance = null;
            try {
                instance = trial.needsFreshProcess()
                        ? session.lab().fresh(target, setup)
                        : session.lab().kept(target, setup);
                step.run(instance);
            } catch (IOException | UncheckedIOException | IllegalStateException e) {
                fail(target, e.getMessage() + (instance == null ? "" : instance.logTail()));
            }
            if (instance != null && (trial.needsFreshProcess() || !results.containsKey(target))) {
                session.lab().discard(instance);
            }
        }

        private void fail(Target target, String reason) {
            results.remove(target);
            warnings.add(Comparison.failurePrefix(name, target.name()) + reason);
            progress(target, "failed: " + reason);
            if (target.kind().isPgring() || results.isEmpty()) {
                session.markFailed();
            }
        }

        private void progress(Target target, String text) {
            session.progress(id + ", " + name + ", " + target.name() + ": " + text);
        }
    }
}
