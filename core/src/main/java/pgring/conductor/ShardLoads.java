package pgring.conductor;

import org.jspecify.annotations.Nullable;
import pgring.pool.Pool;

/** How busy the shards are. The conductor reads it. */
public interface ShardLoads {
    /** The CPU time that the shard's thread has used, in the kernel too. */
    long cpuNs(int shard);

    /** The pool that lately asked most of the shard, if any did. */
    @Nullable
    Pool busiestPool(int shard);
}
