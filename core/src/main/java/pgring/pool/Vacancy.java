package pgring.pool;

import org.jspecify.annotations.Nullable;

/**
 * Whether a pool must give up its idle connections, because a client is dropping, renaming, moving or copying its database.
 * A pool that has clients keeps them, so that a database in use is as safe as it is without a pooler. Any thread may use it.
 */
public final class Vacancy {
    /** PostgreSQL waits 5 s for other backends to leave. */
    private static final long LASTS_NS = 5_000_000_000L;

    private record Order(long sinceNs, int sparedUsers) {}

    private final References users;
    private volatile @Nullable Order order;

    Vacancy(References users) {
        this.users = users;
    }

    /** The statement's own client does not count against it. */
    void order(long nowNs, boolean fromOwnClient) {
        order = new Order(nowNs, fromOwnClient ? 1 : 0);
    }

    /** That client may go on to other work, for which it needs its pool. */
    void onOwnStatementEnded() {
        Order last = order;
        if (last != null && last.sparedUsers > 0) {
            order = null;
        }
    }

    public boolean isWanted(long nowNs) {
        Order last = order;
        return last != null && nowNs - last.sinceNs < LASTS_NS && users.count() <= last.sparedUsers;
    }
}
