package pgring.bench.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import pgring.bench.report.Metric;

class TenantRowsTest {
    @Test
    void aReadIsWrongIfAnyRowIsAnothersAndEmptyIfThereIsNone() {
        TenantRows.Tally tally = new TenantRows.Tally();
        tally.count(7, List.of("7", "7"));
        tally.count(7, List.of("8", "8"));
        tally.count(7, List.of("7", "9"));
        tally.count(7, List.of("", ""));
        Sample sample = new Sample();
        tally.putInto(sample);
        assertThat(sample.values())
                .isEqualTo(Map.of(Metric.READS, 4.0, Metric.WRONG_READS, 50.0, Metric.EMPTY_READS, 25.0));
    }
}
