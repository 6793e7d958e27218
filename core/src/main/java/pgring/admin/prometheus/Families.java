package pgring.admin.prometheus;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot.HistogramDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Label;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import pgring.metrics.Latency;

/**
 * Collects the samples of one scrape, in any order, into the Prometheus client's metric families. One series that appears
 * twice would fail the whole scrape, so samples whose labels read the same are merged: counters and histograms add up, and
 * a gauge takes the greater value.
 */
final class Families {
    private static final long[] BOUNDS_US = {
        100,
        250,
        500,
        1_000,
        2_500,
        5_000,
        10_000,
        25_000,
        50_000,
        100_000,
        250_000,
        500_000,
        1_000_000,
        2_500_000,
        10_000_000,
        60_000_000
    };

    /** A name is repeated on about a hundred lines, so a long one must not make the page large. */
    private static final int MAX_LABEL_CHARACTERS = 256;

    private record Family<V>(String help, Map<Labels, V> series) {}

    private final Map<String, Family<Double>> counters = new HashMap<>();
    private final Map<String, Family<Double>> gauges = new HashMap<>();
    private final Map<String, Family<Latency>> histograms = new HashMap<>();

    /** The writer adds {@code _total} to the name. A negative value, as the JVM gives for "unknown", counts as zero. */
    void counter(String name, String help, Labels labels, Number value) {
        series(counters, name, help).merge(asWritten(labels), Math.max(0, value.doubleValue()), Double::sum);
    }

    void gauge(String name, String help, Labels labels, Number value) {
        series(gauges, name, help).merge(asWritten(labels), value.doubleValue(), Math::max);
    }

    void histogram(String name, String help, Labels labels, Latency latency) {
        series(histograms, name, help).merge(asWritten(labels), latency, Latency::plus);
    }

    MetricSnapshots build() {
        List<MetricSnapshot> all = new ArrayList<>();
        counters.forEach((name, family) -> {
            CounterSnapshot.Builder built = CounterSnapshot.builder().name(name).help(family.help);
            family.series.forEach((labels, value) -> built.dataPoint(CounterDataPointSnapshot.builder()
                    .labels(labels)
                    .value(value)
                    .build()));
            all.add(built.build());
        });
        gauges.forEach((name, family) -> {
            GaugeSnapshot.Builder built = GaugeSnapshot.builder().name(name).help(family.help);
            family.series.forEach((labels, value) -> built.dataPoint(
                    GaugeDataPointSnapshot.builder().labels(labels).value(value).build()));
            all.add(built.build());
        });
        histograms.forEach((name, family) -> {
            HistogramSnapshot.Builder built =
                    HistogramSnapshot.builder().name(name).help(family.help);
            family.series.forEach((labels, latency) -> built.dataPoint(distribution(labels, latency)));
            all.add(built.build());
        });
        return new MetricSnapshots(all);
    }

    private static <V> Map<Labels, V> series(Map<String, Family<V>> families, String name, String help) {
        return families.computeIfAbsent(name, _ -> new Family<>(help, new HashMap<>())).series;
    }

    /** Cut to length, and with what UTF-8 cannot hold replaced as the writer would. */
    private static Labels asWritten(Labels labels) {
        Labels.Builder written = Labels.builder();
        for (Label label : labels) {
            String value = label.getValue();
            value = value.substring(0, Math.min(value.length(), MAX_LABEL_CHARACTERS));
            boolean plain = value.chars().noneMatch(c -> Character.isSurrogate((char) c));
            written.label(label.getName(), plain ? value : new String(value.getBytes(UTF_8), UTF_8));
        }
        return written.build();
    }

    private static HistogramDataPointSnapshot distribution(Labels labels, Latency latency) {
        ClassicHistogramBuckets.Builder buckets = ClassicHistogramBuckets.builder();
        long below = 0;
        for (long boundUs : BOUNDS_US) {
            long upTo = latency.countUpToUs(boundUs);
            buckets.bucket(boundUs / 1e6, upTo - below);
            below = upTo;
        }
        buckets.bucket(Double.POSITIVE_INFINITY, latency.count() - below);
        return HistogramDataPointSnapshot.builder()
                .labels(labels)
                .classicHistogramBuckets(buckets.build())
                .sum(latency.sumUs() / 1e6)
                .build();
    }
}
