package pgring.bench.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgring.bench.report.Metric;

class SampleTest {
    @ParameterizedTest
    @CsvSource({"0.005, true", "0.05, false"})
    void aRatioToCalmNeedsACalmHost(double stolen, boolean kept) {
        Sample sample = new Sample();
        sample.put(Metric.DISTURBANCE, 0.5);
        sample.noteStolen(stolen);
        assertThat(sample.values().containsKey(Metric.DISTURBANCE)).isEqualTo(kept);
    }

    @ParameterizedTest
    @CsvSource({
        "0.005, P99, 1000, false",
        "0.05, P99, 1, true",
        "0.05, FAILURES, 0, true",
        "0.05, FAILURES, 1, false",
        "0.05, ACCEPT_OVERFLOWS, 1, false"
    })
    void aRoundIsRepeatedForTheHostAloneAndNeverToHideAFailure(
            double stolen, Metric metric, double value, boolean repeated) {
        Sample sample = new Sample();
        sample.put(metric, value);
        sample.noteStolen(stolen);
        assertThat(sample.deservesRepeat()).isEqualTo(repeated);
        assertThat(sample.warnings()).hasSize(stolen > 0.01 ? 1 : 0);
    }
}
