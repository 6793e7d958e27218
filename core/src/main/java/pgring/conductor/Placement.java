package pgring.conductor;

import java.util.LinkedHashSet;
import java.util.Set;
import pgring.pool.Pool;

/**
 * Spreads a pool over more shards when a shard of it is saturated, and gathers it again when it would fit on fewer. Two
 * half-idle shards cost more CPU than one busy shard, because each wakes up for fewer events.
 */
final class Placement {
    static final long PERIOD_NS = 500_000_000;

    private static final double SATURATED = 0.75;
    private static final double COMFORTABLE = 0.55;

    private final ShardLoads loads;
    private final long[] cpuNs;
    private final double[] busy;
    private final Set<Pool> widened = new LinkedHashSet<>();
    private long sampledNs;

    Placement(ShardLoads loads, int shards) {
        this.loads = loads;
        cpuNs = new long[shards];
        busy = new double[shards];
    }

    void review(long nowNs) {
        Set<Pool> crowded = new LinkedHashSet<>();
        for (int shard = 0; shard < busy.length && busy.length > 1; shard++) {
            Pool busiest = loads.busiestPool(shard);
            boolean wasSaturated = busy[shard] > SATURATED;
            long usedNs = busiest == null ? 0 : loads.cpuNs(shard);
            busy[shard] = usedNs == 0 || cpuNs[shard] == 0 ? 0 : (double) (usedNs - cpuNs[shard]) / (nowNs - sampledNs);
            cpuNs[shard] = usedNs;
            if (busiest != null && wasSaturated && busy[shard] > SATURATED) {
                crowded.add(busiest);
            }
        }
        sampledNs = nowNs;
        widened.removeIf(pool -> !crowded.contains(pool) && narrow(pool));
        crowded.forEach(this::widen);
    }

    /** Each change of width moves most of the pool's clients, so a wide pool grows in few steps. */
    private void widen(Pool pool) {
        int width = pool.width();
        // Each shard needs servers of its own, or they would do nothing but move.
        int most = Math.min(busy.length, pool.spec().settings().poolSize() / 2);
        int wanted = Math.min(most, width + Math.max(1, width / 2));
        int wider = width;
        while (wider < wanted && busy[(pool.home() + wider) % busy.length] < SATURATED) {
            wider++;
        }
        if (wider > width) {
            pool.setWidth(wider);
            widened.add(pool);
        }
    }

    /** Returns whether the pool is back on one shard. */
    private boolean narrow(Pool pool) {
        int width = pool.width();
        double total = 0;
        for (int i = 0; i < width; i++) {
            total += busy[(pool.home() + i) % busy.length];
        }
        if (width > 1 && total < COMFORTABLE * (width - 1)) {
            pool.setWidth(width - 1);
            return width == 2;
        }
        return width == 1;
    }
}
