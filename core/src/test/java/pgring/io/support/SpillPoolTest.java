package pgring.io.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SpillPoolTest {
    private final SpillPool pool = new SpillPool();

    @AfterEach
    void free() {
        pool.freeIdle();
        assertThat(pool.idleBytes()).isZero();
    }

    @Test
    void reusesABlockOfTheSameSize() {
        SpillPool.Block block = pool.acquire(3000);
        assertThat(pool.usedBytes()).isEqualTo(4096);
        pool.release(block);
        assertThat(pool.acquire(4096)).isSameAs(block);
        pool.release(block);
        assertThat(pool.trim()).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void keepsABoundedAmountAndReturnsWhatStaysUnused() {
        List<SpillPool.Block> blocks = new ArrayList<>();
        while (blocks.size() < 40) {
            blocks.add(pool.acquire(1 << 20));
        }
        blocks.forEach(pool::release);
        assertThat(pool.idleBytes()).isEqualTo(32 << 20);
        await().pollInSameThread().until(() -> pool.trim() == Long.MAX_VALUE);
        assertThat(pool.idleBytes()).isEqualTo(1 << 20);
    }
}
