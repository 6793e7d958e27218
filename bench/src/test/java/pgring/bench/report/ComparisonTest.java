package pgring.bench.report;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.bench.report.Reports.tps;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgring.bench.report.Comparison.Outcome;

class ComparisonTest {
    private static final Report BEFORE = Reports.of(tps("ours", 99.0, 100.0, 101.0), tps("peer", 79.0, 80.0, 81.0));

    @ParameterizedTest
    @CsvSource({
        "HIGHER, 95.1, UNCHANGED", "HIGHER, 95, WARN", "HIGHER, 90.1, WARN", "HIGHER, 90, FAIL",
                "HIGHER, 110, IMPROVED",
        "LOWER, 104.9, UNCHANGED", "LOWER, 105, WARN", "LOWER, 109.9, WARN", "LOWER, 110, FAIL", "LOWER, 90, IMPROVED"
    })
    void warnsAtFivePercentAndFailsAtTen(Better better, double after, Outcome expected) {
        assertThat(Comparison.judge(new Range(99, 100, 101), new Range(after - 1, after, after + 1), better))
                .isEqualTo(expected);
    }

    @Test
    void aDifferenceBetweenOverlappingRangesIsNoResult() {
        Range before = new Range(80, 100, 120);
        assertThat(Comparison.judge(before, new Range(70, 75, 81), Better.HIGHER))
                .isEqualTo(Outcome.INCONCLUSIVE);
        assertThat(Comparison.judge(before, new Range(119, 130, 140), Better.HIGHER))
                .isEqualTo(Outcome.UNCHANGED);
    }

    @Test
    void failuresWhereThereWereNoneFail() {
        Range none = new Range(0, 0, 0);
        assertThat(Comparison.judge(none, none, Better.LOWER)).isEqualTo(Outcome.UNCHANGED);
        assertThat(Comparison.judge(none, new Range(1, 2, 3), Better.LOWER)).isEqualTo(Outcome.FAIL);
    }

    @Test
    void aSlowerPeerIsNotedButOnlyASlowerPgringFails() {
        Comparison peerSlower = Comparison.of(BEFORE, Reports.of(tps("ours", 100.0), tps("peer", 40.0)));
        assertThat(peerSlower.failed()).isFalse();
        assertThat(peerSlower.notes()).singleElement().asString().contains("peer", "machine");
        assertThat(Comparison.of(BEFORE, Reports.of(tps("ours", 50.0), tps("peer", 80.0)))
                        .failed())
                .isTrue();
    }

    @Test
    void aFigureThatIsMissingBecausePgringFailedFails() {
        List<String> crash = List.of(Comparison.failurePrefix(Reports.POINT, "ours") + "it exited");
        assertThat(Comparison.of(BEFORE, Reports.of(crash, tps("peer", 80.0))).failed())
                .isTrue();
        Comparison notAsked = Comparison.of(BEFORE, Reports.of(tps("peer", 80.0)));
        assertThat(notAsked.failed()).isFalse();
        assertThat(notAsked.notes()).singleElement().asString().contains("not measured again");
    }
}
