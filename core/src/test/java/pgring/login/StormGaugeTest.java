package pgring.login;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.login.StormGauge.THRESHOLD;

import org.junit.jupiter.api.Test;

class StormGaugeTest {
    private final StormGauge gauge = new StormGauge();

    @Test
    void unfinishedLoginsAreAStormForAsLongAsTheyLast() {
        gauge.onArrival(THRESHOLD, 0);
        assertThat(gauge.isStorm()).isFalse();
        gauge.onArrival(THRESHOLD + 1, 0);
        assertThat(gauge.isStorm()).isTrue();
        gauge.onPeriodEnd(THRESHOLD + 1, 0);
        gauge.onPeriodEnd(THRESHOLD + 1, 0);
        assertThat(gauge.isStorm()).isTrue();
        gauge.onPeriodEnd(0, THRESHOLD + 1);
        assertThat(gauge.isStorm()).isFalse();
    }

    @Test
    void loginsThatFinishAtOnceAreAStormUntilAWholePeriodIsCalm() {
        gauge.onArrival(1, THRESHOLD);
        assertThat(gauge.isStorm()).isTrue();
        gauge.onPeriodEnd(0, 5000);
        gauge.onArrival(1, 5000);
        assertThat(gauge.isStorm()).isTrue();
        gauge.onPeriodEnd(0, 5001);
        assertThat(gauge.isStorm()).isFalse();
    }

    @Test
    void clientsThatComeAndGoAreNoStorm() {
        gauge.onPeriodEnd(0, 5000);
        gauge.onPeriodEnd(0, 5000);
        for (int i = 0; i < 10_000; i++) {
            gauge.onArrival(i % 8, 5000 + i % 32);
        }
        assertThat(gauge.isStorm()).isFalse();
    }
}
