package pgring.admin.ops;

import org.jspecify.annotations.Nullable;
import pgring.control.ConnectionState;
import pgring.control.PoolInfo;
import pgring.control.Snapshot;

/** The likeliest reason why a pool's clients are waiting. */
public enum WaitCause {
    PAUSED,
    SERVER_DOWN,
    CONNECTING,
    /** The pool is full, and pinned clients hold at least half of it. */
    PINNED,
    POOL_FULL,
    /** The pool has room, so the cause is a database, user or route limit, or a lack of replicas. */
    OTHER_LIMIT;

    /** Null if none is waiting. */
    public static @Nullable WaitCause of(Snapshot snapshot, PoolInfo pool) {
        if (pool.count(ConnectionState.CLIENT_WAITING) == 0) {
            return null;
        }
        if (snapshot.isPaused(pool.id())) {
            return PAUSED;
        }
        if (pool.failure() != null) {
            return SERVER_DOWN;
        }
        if (pool.count(ConnectionState.SERVER_LOGIN) > 0) {
            return CONNECTING;
        }
        int idle = pool.count(ConnectionState.SERVER_IDLE);
        boolean full = pool.servers() - idle >= pool.size() || (pool.atSize() && idle == 0);
        if (pool.size() == 0 || !full) {
            return OTHER_LIMIT;
        }
        return pool.pinnedClients() * 2 >= pool.servers() ? PINNED : POOL_FULL;
    }
}
