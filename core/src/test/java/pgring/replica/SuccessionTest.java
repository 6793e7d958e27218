package pgring.replica;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import org.junit.jupiter.api.Test;

class SuccessionTest {
    private static final HostStatus DOWN = null;
    private static final HostStatus STANDBY = Hosts.standby(1, 1);
    private static final HostStatus OLD = Hosts.primary("one", 1, true);
    private static final HostStatus PROMOTED = Hosts.primary("one", 2, true);

    private final Succession succession = new Succession();

    @Test
    void standbysAreNeverThePrimary() {
        assertThat(review(DOWN, STANDBY)).isEqualTo(Succession.NOBODY);
        assertThat(review(OLD, STANDBY)).isZero();
        assertThat(review(DOWN, STANDBY)).isZero();
    }

    @Test
    void higherTimelineWinsForGood() {
        assertThat(review(OLD, PROMOTED)).isOne();
        assertThat(review(OLD, DOWN)).isOne();
        assertThat(review(Hosts.primary("one", 3, true), PROMOTED)).isZero();
    }

    @Test
    void whatEarlierProbesFoundStillHolds() {
        succession.resume(1, "one", 2);
        assertThat(review(OLD, DOWN)).isOne();
        assertThat(review(Hosts.primary("one", 3, true), DOWN)).isZero();
    }

    @Test
    void roleThatIsReadOnlyEverywhereStillFollowsAPromotion() {
        assertThat(review(Hosts.primary("one", 1, false), STANDBY)).isZero();
        assertThat(review(DOWN, Hosts.primary("one", 2, false))).isOne();
    }

    @Test
    void anotherClusterTakesOverOnlyIfItAloneTakesWrites() {
        assertThat(review(OLD, Hosts.primary("two", 5, true))).isZero();
        assertThat(review(DOWN, Hosts.primary("two", 5, false))).isZero();
        assertThat(review(Hosts.primary("one", 1, false), Hosts.primary("two", 5, true)))
                .isOne();
    }

    @Test
    void secondNameOfTheSameServerIsUsedWhenTheFirstFails() {
        assertThat(review(OLD, OLD)).isZero();
        assertThat(review(DOWN, OLD)).isOne();
        assertThat(review(OLD, OLD)).isOne();
    }

    private int review(HostStatus... hosts) {
        return succession.review(Arrays.asList(hosts));
    }
}
