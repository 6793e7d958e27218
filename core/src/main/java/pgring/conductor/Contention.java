package pgring.conductor;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The pools that one cap keeps from growing, strongest claim first. A claim is read when its pool is reviewed, and a pool
 * with waiters is reviewed at every tick, so the order is at most 100 ms old.
 */
final class Contention {
    private final TreeSet<Claim> ordered = new TreeSet<>();
    private final Map<Ledger, Claim> claims = new HashMap<>();

    /** Until then a search for a server to close looks at a sample only, because a full one has just found none idle. */
    long noneIdleUntilNs;

    /** Until then a pool whose wait began at {@link #fruitlessSinceNs} or later need not search: an older one found nothing. */
    long fruitlessUntilNs;

    long fruitlessSinceNs;

    /** Adds the pool, or moves it to the place that its claim now deserves. */
    void put(Ledger ledger, long nowNs) {
        remove(ledger);
        Claim claim = Claim.of(ledger, nowNs);
        claims.put(ledger, claim);
        ordered.add(claim);
    }

    void remove(Ledger ledger) {
        Claim claim = claims.remove(ledger);
        if (claim != null) {
            ordered.remove(claim);
        }
    }

    @Nullable
    Claim strongest() {
        return ordered.isEmpty() ? null : ordered.first();
    }

    List<Ledger> strongest(int count) {
        return ordered.stream().limit(count).map(Claim::ledger).toList();
    }
}
