package pgring.conductor;

import java.util.Collection;
import org.jspecify.annotations.Nullable;
import pgring.pool.Permit;
import pgring.pool.PermitWatcher;
import pgring.pool.Pool;

/**
 * Keeps the caps whole during an upgrade. Only one of the two conductors grants permits: the new one, from when it has counted
 * those of the old. The other is frozen.
 */
final class Freeze {
    private boolean frozen;
    private @Nullable PermitWatcher watcher;

    /** The pool for which the other conductor has just set one place aside. */
    private @Nullable Pool credited;

    void begin(@Nullable PermitWatcher newWatcher, Collection<Ledger> ledgers) {
        frozen = true;
        watcher = newWatcher;
        if (newWatcher != null) {
            newWatcher.onFrozen(ledgers.stream()
                    .filter(ledger -> ledger.permits + ledger.dedicatedPermits > 0)
                    .map(ledger -> new PermitWatcher.Holding(ledger.pool, ledger.permits, ledger.dedicatedPermits))
                    .toList());
        }
    }

    void end() {
        frozen = false;
        watcher = null;
    }

    /** Whether the permit that the pool could have now may be issued. If not, and it is worth it, the other process is asked. */
    boolean allows(Ledger ledger, boolean worthAsking) {
        if (!frozen) {
            return true;
        }
        if (worthAsking && credited == ledger.pool) {
            credited = null;
            return true;
        }
        if (worthAsking && watcher != null) {
            watcher.onWanted(ledger.pool, ledger.permits == 0);
        }
        return false;
    }

    /** Lets the review issue one permit for the pool, and gives the place back if it does not. */
    void withCredit(Pool pool, Runnable review) {
        credited = pool;
        review.run();
        if (credited != null && watcher != null) {
            watcher.onReturned(pool, true);
        }
        credited = null;
    }

    void onReturned(Permit permit) {
        if (watcher != null) {
            watcher.onReturned(permit.pool(), permit.isDedicated());
        }
    }

    void onAssumed(Permit permit) {
        if (watcher != null) {
            watcher.onAssumed(permit.pool());
        }
    }
}
