package pgring.conductor;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import pgring.config.Config;
import pgring.io.Clock;
import pgring.mail.ShardMessage;
import pgring.memory.MemoryBudget;
import pgring.memory.MemoryKind;
import pgring.memory.Meter;
import pgring.metrics.PoolStats;
import pgring.pool.Catalog;
import pgring.pool.ConductorMessage;
import pgring.pool.Mailboxes;
import pgring.pool.Pool;
import pgring.pool.PoolKey;
import pgring.pool.PoolMessage;
import pgring.pool.ShardPools;

class UnusedPoolsTest implements Clock, ShardLoads {
    private static final PoolKey KEY = new PoolKey("app", "alice", "");
    private static final int BUDGET = 8_000_000;

    private final Config config = Config.parse("[databases]\napp = host=192.0.2.1", "");
    private final Mailboxes post = new Mailboxes(1);
    private final MemoryBudget budget = new MemoryBudget(BUDGET);
    private final Catalog catalog = new Catalog(config, post, budget);
    private final Meter meter = new Meter(budget);
    private final ShardPools shard = new ShardPools(0, meter);
    private final Conductor conductor = new Conductor(catalog, this, new SplittableRandom(1), this);
    private long nowNs = 1;

    @Test
    void poolRestsWithItsStatisticsAndIsLaterForgotten() {
        visit().release();
        pass(599);
        assertThat(catalog.pools()).hasSize(1);

        pass(2);
        assertThat(catalog.pools()).isEmpty();
        assertThat(queriesBeforeRest()).isEqualTo(1);

        pass(3000);
        assertThat(shard.restingKeys()).isEmpty();
    }

    @Test
    void statisticsGoOnWhenAClientReturns() {
        visit().release();
        pass(601);
        Pool revived = visit();
        pass(4000);
        assertThat(queriesBeforeRest()).isEqualTo(1);

        revived.release();
        pass(601);
        assertThat(queriesBeforeRest()).isEqualTo(2);
    }

    @Test
    void shortMemoryHastensBothSteps() {
        visit().release();
        budget.add(MemoryKind.INPUT, BUDGET / 2);
        pass(1);
        assertThat(catalog.pools()).isEmpty();
        assertThat(queriesBeforeRest()).isEqualTo(1);

        budget.add(MemoryKind.INPUT, BUDGET / 2);
        pass(1);
        assertThat(shard.restingKeys()).isEmpty();
    }

    @Test
    void quietPoolShrinksWithinSecondsThoughItHasAClient() {
        Pool pool = visit();
        pass(0);
        long busyBytes = budget.usedBytes(MemoryKind.POOLS);

        pass(2);
        pass(2);

        assertThat(budget.usedBytes(MemoryKind.POOLS)).isLessThanOrEqualTo(2048).isLessThan(busyBytes);
        shard.of(pool).counters().onQuery(1000);
        assertThat(shard.of(pool).stats().queries().count()).isEqualTo(2);
    }

    @Test
    void reloadGivesAQuietPoolItsMinimumSize() {
        visit();
        pass(3);

        catalog.configure(Config.parse("[databases]\napp = host=192.0.2.1 min_pool_size=1", ""));
        post.conductor().post(new ConductorMessage.ReviewAll());
        conductor.doWork();

        assertThat(post.shard(0).poll()).isInstanceOf(PoolMessage.Open.class);
    }

    private Pool visit() {
        Pool pool = catalog.retain(config.database("app"), KEY.user());
        shard.of(pool).counters().onQuery(1000);
        return pool;
    }

    private long queriesBeforeRest() {
        PoolStats stats = shard.statsBeforeRest(KEY);
        return stats.queries().count();
    }

    private void pass(int seconds) {
        conductor.doWork();
        nowNs += seconds * 1_000_000_000L;
        conductor.doWork();
        for (ShardMessage next = post.shard(0).poll();
                next != null;
                next = post.shard(0).poll()) {
            if (next instanceof PoolMessage.Rest(Pool pool)) {
                shard.onRest(pool);
            } else if (next instanceof PoolMessage.Forget(PoolKey key)) {
                shard.onForget(key);
            }
        }
        shard.setTime(nowNs);
        shard.onTick();
        meter.publish();
    }

    @Override
    public long nowNs() {
        return nowNs;
    }

    @Override
    public long epochMs() {
        return 0;
    }

    @Override
    public long cpuNs(int index) {
        return 0;
    }

    @Override
    public Pool busiestPool(int index) {
        return null;
    }
}
