package pgring.conductor;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;
import pgring.config.Endpoint;
import pgring.memory.MemoryBudget;
import pgring.memory.MemoryKind;
import pgring.pool.Pool;

/** The conductor's ledgers and their accounts. A pool has a ledger only while there is something to record, and a little longer. */
final class Ledgers {
    /** With the account of its user or database, which it is often alone in. */
    private static final int LEDGER_BYTES = 550;

    /** Longer than a {@link MinimumHold} or an order to close a server lasts. */
    private static final long BLANK_KEPT_NS = 2_000_000_000L;

    private final Map<Pool, Ledger> byPool = new LinkedHashMap<>();
    private final Accounts<String> databases = new Accounts<>();
    private final Accounts<String> users = new Accounts<>();
    private final Accounts<Endpoint> hosts = new Accounts<>();
    private final MemoryBudget memory;

    /** Those that their last review found blank, oldest first. */
    private final Chain<Ledger> blank = new Chain<>();

    Ledgers(MemoryBudget memory) {
        this.memory = memory;
    }

    Ledger of(Pool pool) {
        return byPool.computeIfAbsent(pool, _ -> {
            memory.add(MemoryKind.POOLS, LEDGER_BYTES);
            return new Ledger(
                    pool,
                    databases.join(pool.key().database()),
                    users.join(pool.key().user()),
                    hosts);
        });
    }

    @Nullable
    Ledger find(Pool pool) {
        return byPool.get(pool);
    }

    List<Ledger> all() {
        return List.copyOf(byPool.values());
    }

    int permits() {
        return databases.permits();
    }

    void onReviewed(Ledger ledger, boolean isBlank, long nowNs) {
        if (isBlank) {
            ledger.blankSinceNs = nowNs;
            blank.add(ledger.blankNode);
        } else {
            ledger.blankNode.unlink();
        }
    }

    /** Only between messages, when no review has a ledger in hand. */
    void dropBlank(long nowNs) {
        for (Ledger oldest = blank.first();
                oldest != null && nowNs - oldest.blankSinceNs >= BLANK_KEPT_NS;
                oldest = blank.first()) {
            drop(oldest.pool);
        }
    }

    void drop(Pool pool) {
        Ledger ledger = byPool.remove(pool);
        if (ledger != null) {
            ledger.blankNode.unlink();
            ledger.leaveLinesAndHosts();
            databases.leave(pool.key().database());
            users.leave(pool.key().user());
            memory.add(MemoryKind.POOLS, -LEDGER_BYTES);
        }
    }
}
