package pgring.pool;

import java.util.List;

/** Hears, on the conductor's thread, of the permits of a process that may grant none of its own any more. */
public interface PermitWatcher {
    /** The permits that one pool has in use. */
    record Holding(Pool pool, int pooled, int dedicated) {}

    /** Comes first. */
    void onFrozen(List<Holding> holdings);

    void onReturned(Pool pool, boolean dedicated);

    /** The pool would open a server now. It is said again and again for as long as that is so. */
    void onWanted(Pool pool, boolean hasNoServer);

    /** A server has come back late from an upgrade that failed. */
    void onAssumed(Pool pool);
}
