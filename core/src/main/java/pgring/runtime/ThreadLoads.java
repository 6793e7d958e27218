package pgring.runtime;

import java.lang.management.ManagementFactory;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.conductor.ShardLoads;
import pgring.pool.Pool;
import pgring.shard.Shard;

/** Reads how busy the shards are from the CPU time of their threads. */
final class ThreadLoads implements ShardLoads {
    private final List<Shard> shards;
    private final List<Thread> threads;

    ThreadLoads(List<Shard> shards, List<Thread> threads) {
        this.shards = List.copyOf(shards);
        this.threads = List.copyOf(threads);
    }

    @Override
    public long cpuNs(int shard) {
        return Math.max(
                0,
                ManagementFactory.getThreadMXBean()
                        .getThreadCpuTime(threads.get(shard).threadId()));
    }

    @Override
    public @Nullable Pool busiestPool(int shard) {
        return shards.get(shard).busyPool();
    }
}
