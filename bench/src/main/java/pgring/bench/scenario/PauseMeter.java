package pgring.bench.scenario;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import pgring.bench.report.Metric;
import pgring.bench.rig.Instance;
import pgring.bench.rig.Jvm;

/** The GC pauses of a target from now on. Only pgring has any. */
final class PauseMeter {
    private static final Duration AFTERMATH = Duration.ofSeconds(2);

    private final Instance instance;
    private final int earlier;

    PauseMeter(Instance instance) {
        this.instance = instance;
        earlier = instance.jvm().map(jvm -> jvm.pausesMs().size()).orElse(0);
    }

    /** pgring puts a full collection off until a storm is over, which must not hide it. */
    void awaitLateOnes(Sample sample) throws InterruptedException {
        if (instance.jvm().isPresent()) {
            Thread.sleep(AFTERMATH);
        }
        pauses().ifPresent(pauses -> sample.put(Metric.LATE_GC_PAUSE, longest(pauses)));
    }

    void putInto(Sample sample) {
        pauses().ifPresent(pauses -> {
            sample.put(Metric.GC_PAUSES, pauses.size());
            sample.put(Metric.LONGEST_GC_PAUSE, longest(pauses));
            sample.put(
                    Metric.GC_PAUSE_TIME,
                    pauses.stream().mapToDouble(Double::doubleValue).sum());
        });
    }

    private Optional<List<Double>> pauses() {
        return instance.jvm().map(Jvm::pausesMs).map(all -> all.subList(earlier, all.size()));
    }

    private static double longest(List<Double> pauses) {
        return pauses.isEmpty() ? 0 : Collections.max(pauses);
    }
}
