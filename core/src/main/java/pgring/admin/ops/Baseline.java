package pgring.admin.ops;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import pgring.control.PoolId;
import pgring.control.PoolInfo;
import pgring.control.ShardInfo;
import pgring.control.Snapshot;
import pgring.metrics.PoolStats;

/**
 * The counters at one moment, from which rates are later worked out.
 *
 * @param stats each pool's, {@linkplain PoolStats#pack packed}
 */
public record Baseline(long takenNs, Map<PoolId, byte[]> stats, List<ShardInfo> shards) {
    public static Baseline of(Snapshot snapshot) {
        Map<PoolId, byte[]> stats = new HashMap<>();
        snapshot.pools().forEach(pool -> stats.put(pool.id(), pool.stats().pack()));
        return new Baseline(snapshot.takenNs(), stats, snapshot.shards());
    }

    /** The same, but sharing the earlier one's copy for each pool that has done nothing in between. */
    Baseline sharingWith(Baseline earlier) {
        Map<PoolId, byte[]> shared = new HashMap<>(stats);
        earlier.stats.forEach((id, packed) -> {
            if (Arrays.equals(packed, shared.get(id))) {
                shared.remove(id);
                shared.put(id, packed);
            }
        });
        return new Baseline(takenNs, shared, shards);
    }

    /** The share of the time since the baseline, from 0 to 1, that this shard of the snapshot was busy. */
    public double utilization(Snapshot now, ShardInfo shard) {
        long earlierNs =
                shards.isEmpty() ? 0 : shards.get(shard.index()).stats().busyNs();
        return Math.clamp((double) (shard.stats().busyNs() - earlierNs) / Math.max(1, now.takenNs() - takenNs), 0, 1);
    }

    public Activity until(Snapshot now, PoolInfo pool) {
        return until(now, List.of(pool));
    }

    /** What these pools of the snapshot did together since the baseline. */
    public Activity until(Snapshot now, List<PoolInfo> pools) {
        PoolStats total = PoolStats.ZERO;
        PoolStats recent = PoolStats.ZERO;
        for (PoolInfo pool : pools) {
            total = total.plus(pool.stats());
            byte[] earlier = stats.get(pool.id());
            recent = recent.plus(earlier == null ? pool.stats() : pool.stats().since(PoolStats.unpack(earlier)));
        }
        return new Activity(total, recent, Math.max(1, now.takenNs() - takenNs) / 1e9);
    }
}
