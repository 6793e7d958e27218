package pgring.boot;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class HeapKeeperTest {
    private static final long MB = 1 << 20;

    private final HeapKeeper keeper = new HeapKeeper(16 * MB);

    @Test
    void smallGrowthCostsNoPause() {
        assertThat(keeper.isDue(50 * MB)).isFalse();
        assertThat(keeper.isDue(50 * MB)).isFalse();
    }

    @Test
    void smallGrowthIsCollectedAfterTwoMinutes() {
        for (int second = 0; second < 120; second++) {
            assertThat(keeper.isDue(25 * MB)).isFalse();
        }
        assertThat(keeper.isDue(25 * MB)).isTrue();
    }

    @Test
    void pauseWaitsForTheEndOfAStorm() {
        assertThat(keeper.isDue(60 * MB)).isFalse();
        assertThat(keeper.isDue(80 * MB)).isFalse();
        assertThat(keeper.isDue(80 * MB)).isTrue();
    }

    @Test
    void growthThatNeverEndsIsCollectedAnyway() {
        assertThat(keeper.isDue(100 * MB)).isFalse();
        assertThat(keeper.isDue(120 * MB)).isTrue();
    }

    @Test
    void heapThatIsReallyInUseIsNotCollectedAgain() {
        keeper.onCollected(500 * MB);
        assertThat(keeper.isDue(500 * MB)).isFalse();
        assertThat(keeper.isDue(700 * MB)).isFalse();
        assertThat(keeper.isDue(700 * MB)).isFalse();
    }

    @Test
    void memoryThatClientsGaveBackIsCollectedOnceTheyHaveAllLeft() {
        assertThat(keeper.hasMuchToReturn(100 * MB, 70 * MB)).isFalse();
        keeper.onCollected(100 * MB);

        assertThat(keeper.hasMuchToReturn(100 * MB, 30 * MB)).isFalse();
        assertThat(keeper.hasMuchToReturn(100 * MB, 2 * MB)).isFalse();
        assertThat(keeper.hasMuchToReturn(100 * MB, 2 * MB)).isTrue();
        keeper.onCollected(16 * MB);
        assertThat(keeper.hasMuchToReturn(16 * MB, 2 * MB)).isFalse();
    }
}
