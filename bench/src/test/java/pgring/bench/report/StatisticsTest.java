package pgring.bench.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import org.junit.jupiter.api.Test;

class StatisticsTest {
    @Test
    void theMedianIgnoresAnOutlierThatTheRangeShows() {
        assertThat(Range.of(List.of(11.0, 900.0, 10.0))).isEqualTo(new Range(10, 11, 900));
        assertThat(Range.of(List.of(4.0, 1.0, 2.0, 3.0)).median()).isEqualTo(2.5);
    }

    @Test
    void rangesThatOnlyTouchStillOverlap() {
        assertThat(new Range(1, 2, 3).overlaps(new Range(3, 4, 5))).isTrue();
        assertThat(new Range(1, 2, 3).overlaps(new Range(3.1, 4, 5))).isFalse();
        assertThat(new Range(3.1, 4, 5).overlaps(new Range(1, 2, 3))).isFalse();
    }

    @Test
    void aRatioSpansTheMostExtremePairings() {
        assertThat(new Range(10, 12, 16).over(new Range(16, 20, 40))).contains(new Range(0.25, 0.6, 1));
        assertThat(new Range(1, 2, 3).over(new Range(0, 1, 2))).isEmpty();
    }

    @Test
    void theFitTellsLinearFromQuadraticGrowth() {
        List<Integer> sizes = List.of(1024, 2048, 8192);
        assertThat(Trends.growthExponent(sizes, List.of(3.0, 6.0, 24.0))).isCloseTo(1, within(1e-9));
        assertThat(Trends.growthExponent(sizes, List.of(0.5, 2.0, 32.0))).isCloseTo(2, within(1e-9));
        assertThatThrownBy(() -> Trends.growthExponent(List.of(8, 8), List.of(1.0, 2.0)))
                .hasMessageContaining("two or more sizes");
    }

    @Test
    void aWarmUpIsFlatOnlyWhenItHasStoppedImproving() {
        assertThat(Trends.isFlat(List.of(100.0, 100.0), 2)).isFalse();
        assertThat(Trends.isFlat(List.of(50.0, 100.0, 102.0, 110.0), 2)).isFalse();
        assertThat(Trends.isFlat(List.of(50.0, 100.0, 102.0, 80.0), 2)).isTrue();
    }

    @Test
    void aGoalIsJudgedInTheDirectionOfItsMetric() {
        assertThat(cpu(0.60).verdict()).isEqualTo(Goal.Verdict.AIM_MET);
        assertThat(cpu(0.70).verdict()).isEqualTo(Goal.Verdict.MUST_MET);
        assertThat(cpu(0.71).verdict()).isEqualTo(Goal.Verdict.MISSED);
        Goal tps = new Goal("peak", "tps", "x", Better.HIGHER, 1.15, 1.35, new Range(1.1, 1.2, 1.3));
        assertThat(tps.verdict()).isEqualTo(Goal.Verdict.MUST_MET);
        assertThat(tps.holdsInEveryRound()).isFalse();
        assertThat(cpu(0.65).holdsInEveryRound()).isTrue();
    }

    @Test
    void numbersKeepThreeSignificantDigits() {
        assertThat(List.of(21_345.6, 12.34, 1.234, 0.1234, 0.0).stream().map(Numbers::format))
                .containsExactly("21,346", "12.3", "1.23", "0.123", "0");
    }

    private static Goal cpu(double ratio) {
        return new Goal("peak", "cpu", "x", Better.LOWER, 0.7, 0.6, new Range(ratio - 0.01, ratio, ratio + 0.01));
    }
}
