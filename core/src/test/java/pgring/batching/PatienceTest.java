package pgring.batching;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PatienceTest {
    private static final long MS = 1_000_000;
    private static final long FASTEST_NS = 50_000;

    private final BatchDepth depth = new BatchDepth(1);

    @Test
    void rareLocksLeaveItUnderFiveMilliseconds() {
        for (int round = 0; round < 100; round++) {
            batches(50, 500_000);
            batches(1, round % 2 == 0 ? 2000 * MS : 10 * MS);
            assertThat(depth.patienceNs()).isLessThan(5 * MS);
        }
    }

    @Test
    void aLockThatHoldsEveryServerLeavesItUnderFiveMilliseconds() {
        batches(500, 500_000);
        batches(25, 2000 * MS);
        assertThat(depth.patienceNs()).isLessThan(5 * MS);
    }

    @Test
    void itOutlastsTheWaitForACoreAndReturnsOnceReadsGoAlone() {
        batches(1, FASTEST_NS);
        batches(500, 10 * MS);
        assertThat(depth.patienceNs()).isBetween(25 * MS, 60 * MS);

        for (int i = 0; i < 500; i++) {
            depth.onAlone(FASTEST_NS, FASTEST_NS);
        }
        assertThat(depth.patienceNs()).isLessThan(5 * MS);
    }

    private void batches(int count, long firstAnswerNs) {
        depth.onAlone(FASTEST_NS, FASTEST_NS);
        for (int i = 0; i < count; i++) {
            depth.onAlone(firstAnswerNs, FASTEST_NS);
            depth.onSilence(firstAnswerNs);
        }
    }
}
