package pgring.conductor;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import pgring.config.Config;
import pgring.memory.MemoryBudget;
import pgring.pool.Catalog;
import pgring.pool.Mailboxes;
import pgring.pool.Pool;

class PlacementTest implements ShardLoads {
    private static final int SHARDS = 64;

    private final Placement placement = new Placement(this, SHARDS);
    private final long[] cpuNs = new long[SHARDS];
    private Pool pool;
    private long nowNs;

    @Test
    void aPoolThatNeedsEveryShardHasThemWithinTenSeconds() {
        poolOfSize(200);
        run(10, 60);
        assertThat(pool.width()).isEqualTo(SHARDS);
    }

    @Test
    void aSteadyLoadSettlesOnOneWidthAndGathersWhenItEnds() {
        poolOfSize(200);
        run(15, 10);
        int settled = pool.width();
        assertThat(10.0 / settled).isBetween(0.5, 0.75);
        for (int second = 0; second < 10; second++) {
            run(1, 10);
            assertThat(pool.width()).isEqualTo(settled);
        }
        run(10, 0.3);
        assertThat(pool.width()).isOne();
    }

    @Test
    void everyShardKeepsTwoServers() {
        poolOfSize(11);
        run(10, 60);
        assertThat(pool.width()).isEqualTo(5);
    }

    @Override
    public long cpuNs(int shard) {
        return cpuNs[shard];
    }

    @Override
    public Pool busiestPool(int shard) {
        return shard < pool.width() ? pool : null;
    }

    private void poolOfSize(int size) {
        Config config = Config.parse("[databases]\napp = host=192.0.2.1 pool_size=" + size, "");
        pool = new Catalog(config, new Mailboxes(SHARDS), MemoryBudget.ofThisProcess())
                .retain(config.database("app"), "user");
    }

    private void run(int seconds, double cores) {
        for (long endNs = nowNs + seconds * 1_000_000_000L; nowNs < endNs; ) {
            nowNs += Placement.PERIOD_NS;
            for (int shard = 0; shard < pool.width(); shard++) {
                cpuNs[shard] += (long) (Math.min(1, cores / pool.width()) * Placement.PERIOD_NS);
            }
            placement.review(nowNs);
        }
    }
}
