package pgring.bench.scenario;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import pgring.bench.load.Clients;
import pgring.bench.report.Experiment;
import pgring.bench.report.Metric;
import pgring.bench.report.Series;
import pgring.bench.report.Trends;
import pgring.bench.rig.Instance;
import pgring.bench.rig.Machine;
import pgring.bench.rig.Setup;
import pgring.bench.rig.Target;

/**
 * How CPU and memory grow from the usual size to ten times that. Each size has a process of its own. The work of the usual
 * size is done ten times over, to warm up and in each round, so that a JVM is equally warm at both sizes and compiling does
 * not flatter the growth.
 */
public final class Scale implements Trial, Closeable {
    private static final int FACTOR = 10;
    private static final double STEEPEST_GROWTH = 1.2;
    private static final String GROWTH = "growth";

    private final Dimension dimension;
    private final int size;
    private final int passes;

    /** Each pooler's clients that stay from pass to pass. */
    private final Map<Instance, Clients> residents = new HashMap<>();

    private Scale(Dimension dimension, int size, int passes) {
        this.dimension = dimension;
        this.size = size;
        this.passes = passes;
    }

    /** A size that is given stands in for the usual size of every dimension. */
    public static void run(Session session, Collection<Dimension> dimensions, @Nullable Integer size)
            throws IOException, InterruptedException {
        for (Dimension dimension : dimensions) {
            // PgBouncer has no LISTEN in transaction pooling.
            List<Target> targets = session.targets().stream()
                    .filter(target ->
                            dimension != Dimension.CHANNELS || target.kind().isPgring())
                    .toList();
            if (targets.isEmpty()) {
                session.warn("Only pgring can be measured with channels.");
            } else {
                run(session, targets, dimension, size == null ? dimension.usualSize : size);
            }
        }
    }

    private static void run(Session session, List<Target> targets, Dimension dimension, int usual)
            throws IOException, InterruptedException {
        List<Integer> sizes = List.of(usual, Math.multiplyExact(usual, FACTOR));
        Machine.requireDescriptorsFor(sizes.getLast());
        String id = "scale-" + dimension.label();
        Study study = new Study(session, id, "What do ten times the " + dimension.label() + " cost?", targets);
        for (int size : sizes) {
            Setup setup = dimension.setup(size, session.lab().options().poolSize());
            try (Scale trial = new Scale(dimension, size, sizes.getLast() / size)) {
                study.measure(point(dimension, size), targets, setup, trial);
            } finally {
                session.lab().discardAll();
            }
        }
        for (Target target : targets) {
            addGrowth(study, target, dimension, sizes, Metric.WORK_CPU, Metric.CPU_EXPONENT);
            addGrowth(study, target, dimension, sizes, Metric.WORK_RSS, Metric.RSS_EXPONENT);
        }
        Experiment result = study.finish();
        for (Target target : targets) {
            if (target.kind().isPgring()) {
                Judge judge = new Judge(session, id, result, target);
                judge.value(GROWTH, Metric.CPU_EXPONENT, STEEPEST_GROWTH, STEEPEST_GROWTH);
                judge.value(GROWTH, Metric.RSS_EXPONENT, STEEPEST_GROWTH, STEEPEST_GROWTH);
            }
        }
    }

    /** A target that failed at either size gets no exponent. */
    private static void addGrowth(
            Study study, Target target, Dimension dimension, List<Integer> sizes, Metric cost, Metric exponent) {
        List<List<Double>> costs = sizes.stream()
                .map(size -> study.soFar().find(point(dimension, size), target.name(), cost.key()))
                .flatMap(Optional::stream)
                .map(Series::rounds)
                .toList();
        if (costs.size() == sizes.size()) {
            List<Double> exponents = IntStream.range(0, costs.getFirst().size())
                    .mapToObj(round -> Trends.growthExponent(
                            sizes,
                            costs.stream().map(rounds -> rounds.get(round)).toList()))
                    .toList();
            study.add(GROWTH, target, exponent, exponents);
        }
    }

    private static String point(Dimension dimension, int size) {
        return size + " " + dimension.label();
    }

    @Override
    public boolean warmUp(Instance instance) throws IOException, InterruptedException {
        Clients staying = new Clients();
        residents.put(instance, staying);
        // Their logins take a server for each user, as a pass does, and so count as one.
        boolean admitted = dimension.admitResidents(size, instance, staying);
        work(instance, admitted ? passes - 1 : passes);
        return true;
    }

    @Override
    public void round(Instance instance, Sample sample) throws IOException, InterruptedException {
        if (dimension == Dimension.DATABASES) {
            sample.put(Metric.START_TIME, instance.startTimeNs() / 1e6);
        }
        long cpuNs = instance.cpuNs();
        long rssBytes = work(instance, passes);
        sample.put(Metric.WORK_CPU, (instance.cpuNs() - cpuNs) / 1e6 / passes);
        sample.put(Metric.WORK_RSS, rssBytes / Sample.MB);
    }

    /** Returns the greatest RSS at the end of a pass, while its clients were still there. */
    private long work(Instance instance, int times) throws IOException, InterruptedException {
        long rssBytes = 0;
        for (int pass = 0; pass < times; pass++) {
            try (Clients clients = new Clients()) {
                dimension.work(size, instance.endpoint(), requireNonNull(residents.get(instance)), clients);
                rssBytes = Math.max(rssBytes, instance.rssBytes());
                clients.leave();
            }
        }
        return rssBytes;
    }

    @Override
    public void close() throws IOException {
        for (Clients staying : residents.values()) {
            staying.close();
        }
    }
}
