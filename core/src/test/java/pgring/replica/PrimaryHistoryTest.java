package pgring.replica;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import pgring.pool.Topology;

class PrimaryHistoryTest {
    private static final long SECOND_NS = Hosts.SECOND_NS;

    private final PrimaryHistory history = new PrimaryHistory();

    @Test
    void replicaIsCurrentAsOfTheNewestSampleThatItHasReplayed() {
        IntStream.rangeClosed(1, 5).forEach(second -> history.add(Hosts.primary(second, second * 100L)));

        assertThat(history.judge(Hosts.standby(5, 399), 0)).isEqualTo(reading(Topology.Health.HEALTHY, 3, 1));
        assertThat(history.judge(Hosts.standby(5, 500), 0)).isEqualTo(reading(Topology.Health.HEALTHY, 5, 0));
        assertThat(history.judge(Hosts.standby(5, 99), 3 * SECOND_NS))
                .isEqualTo(reading(Topology.Health.LAGGING, 0, 4));
    }

    @Test
    void idlePrimaryMakesNoLag() {
        IntStream.rangeClosed(1, 60).forEach(second -> history.add(Hosts.primary(second, 100)));
        assertThat(history.judge(Hosts.standby(60, 100), SECOND_NS)).isEqualTo(reading(Topology.Health.HEALTHY, 60, 0));
    }

    @Test
    void unflushedWalMattersOnlyIfItHoldsACommit() {
        history.add(new HostStatus(SECOND_NS, false, true, "one", 1, 200, 100, 7, 0));
        assertThat(history.judge(Hosts.standby(9, 100, 6), 0)).isEqualTo(reading(Topology.Health.HEALTHY, 0, 0));
        assertThat(history.judge(Hosts.standby(9, 100, 7), 0)).isEqualTo(reading(Topology.Health.HEALTHY, 1, 0));
    }

    @Test
    void standbysHorizonCountsFromItsNextAnswer() {
        HostStatus first = Hosts.standby(1, 100, 7);
        assertThat(first.after(null).horizon()).isZero();
        assertThat(Hosts.standby(2, 100, 9).after(first).horizon()).isEqualTo(7);
    }

    @Test
    void replicaThatWasBehindBeforeTheFirstSampleLagsByItsLastCommit() {
        history.add(Hosts.primary(1, 500));
        HostStatus replica = new HostStatus(SECOND_NS, true, false, "one", 1, 100, 0, 0, 3600 * SECOND_NS);
        assertThat(history.judge(replica, SECOND_NS)).isEqualTo(reading(Topology.Health.LAGGING, 0, 3600));
    }

    @Test
    void historyIsBoundedYetPlacesAReplicaThatIsFarBehindAndNeverTooLate() {
        IntStream.rangeClosed(1, 20_000).forEach(second -> history.add(Hosts.primary(second, second)));

        assertThat(history.size()).isLessThanOrEqualTo(PrimaryHistory.MAX_SAMPLES);
        for (long position = 1; position <= 20_000; position += 97) {
            assertThat(history.judge(Hosts.standby(20_000, position), 0).currentAsOfNs())
                    .isBetween(SECOND_NS, position * SECOND_NS);
        }
    }

    @Test
    void lagIsMeasuredThoughThePrimaryIsSampledEveryMillisecond() {
        long millisecondNs = SECOND_NS / 1000;
        for (long at = 1; at <= 60_000; at++) {
            history.add(new HostStatus(at * millisecondNs, false, true, "one", 1, at, at, at, 0));
        }
        assertThat(history.size()).isLessThanOrEqualTo(PrimaryHistory.MAX_SAMPLES);
        assertThat(history.judge(Hosts.standby(60, 40_000), 0).lagNs()).isBetween(18 * SECOND_NS, 20 * SECOND_NS);
    }

    @Test
    void positionsOfAnotherClusterOrTimelineAreNotCompared() {
        assertThat(history.judge(Hosts.standby(1, 100), 0)).isEqualTo(Topology.Reading.NONE);
        for (HostStatus primary : List.of(Hosts.primary("one", 2, true), Hosts.primary("two", 1, true))) {
            history.add(primary);
            assertThat(history.judge(Hosts.standby(1, 100), 0)).isEqualTo(PrimaryHistory.DETACHED);
            assertThat(history.judge(primary, 0)).isEqualTo(PrimaryHistory.DETACHED);
        }
    }

    @Test
    void insertPositionBehindAPageHeaderIsTheStartOfThePage() {
        assertThat(positionOf(8192 + 24, 8192)).isEqualTo(8192);
        assertThat(positionOf(8192 + 48, 8192)).isEqualTo(8192 + 48);
        assertThat(positionOf(8000 + 24, 8000)).isEqualTo(8000 + 24);
    }

    private static long positionOf(long inserted, long flushed) {
        return HostStatus.read(
                        1, List.of("f", "off", "one", "1", Long.toString(inserted), Long.toString(flushed), "7", "0"))
                .position();
    }

    private static Topology.Reading reading(Topology.Health health, long currentAsOf, long lag) {
        return new Topology.Reading(health, currentAsOf * SECOND_NS, lag * SECOND_NS);
    }
}
