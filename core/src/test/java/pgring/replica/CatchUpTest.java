package pgring.replica;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import pgring.pool.Topology;

class CatchUpTest {
    private static final long MAX_WAIT = 10;

    private final CatchUp catchUp = new CatchUp();

    @Test
    void replicaIsPursuedOnlyWhileItLacksWhatAReadNeeds() {
        catchUp.review(currentAsOf(100), 90, 100, MAX_WAIT);
        assertThat(catchUp.isUnderWay()).isFalse();
        catchUp.review(currentAsOf(100), 105, 106, MAX_WAIT);
        assertThat(catchUp.isUnderWay()).isTrue();
        catchUp.review(currentAsOf(107), 105, 109, MAX_WAIT);
        assertThat(catchUp.isUnderWay()).isFalse();
        assertThat(catchUp.isPrompt()).isTrue();
    }

    @Test
    void replicaThatStaysJustBehindABusyPoolIsPrompt() {
        for (long now = 100; now < 200; now += 3) {
            catchUp.review(currentAsOf(now - 2), now, now, MAX_WAIT);
            assertThat(catchUp.isPrompt() && catchUp.isUnderWay()).isTrue();
        }
    }

    @Test
    void replicaThatMissesTheDeadlineIsLeftAloneUntilTheTickAndThenMustPassATrial() {
        catchUp.review(currentAsOf(100), 105, 105, MAX_WAIT);
        catchUp.review(currentAsOf(100), 105, 115, MAX_WAIT);
        assertThat(catchUp.isPrompt() || catchUp.isUnderWay()).isFalse();

        catchUp.onTick();
        catchUp.review(currentAsOf(100), 150, 200, MAX_WAIT);
        catchUp.review(currentAsOf(190), 150, 202, MAX_WAIT);
        assertThat(catchUp.isPrompt()).as("after a write with a head start").isFalse();
        catchUp.review(currentAsOf(201), 150, 204, MAX_WAIT);
        assertThat(catchUp.isPrompt()).isTrue();
    }

    @Test
    void replicaThatWasSeenFarBehindIsNotWaitedForThoughItHasCaughtUpSince() {
        catchUp.review(new Topology.Reading(Topology.Health.HEALTHY, 100, 300), 350, 400, MAX_WAIT);
        assertThat(catchUp.isPrompt() || catchUp.isUnderWay()).isFalse();

        catchUp.onTick();
        catchUp.review(currentAsOf(1000), 350, 1000, MAX_WAIT);
        assertThat(catchUp.isPrompt()).isFalse();
    }

    @Test
    void nothingIsPursuedWithoutAWaitOrOnAReplicaThatIsDown() {
        catchUp.review(currentAsOf(100), 105, 105, 0);
        assertThat(catchUp.isUnderWay()).isFalse();
        catchUp.review(Topology.Reading.DOWN, 105, 105, MAX_WAIT);
        assertThat(catchUp.isUnderWay()).isFalse();
    }

    private static Topology.Reading currentAsOf(long time) {
        return new Topology.Reading(Topology.Health.HEALTHY, time, 0);
    }
}
