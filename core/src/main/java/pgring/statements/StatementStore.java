package pgring.statements;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import pgring.memory.MemoryBudget;
import pgring.memory.MemoryKind;
import pgring.memory.Pressure;

/**
 * The statements of the whole process: each text once, within their share of the budget. Any thread may use it, and it takes no lock.
 *
 * <p>A text that no client holds any more stays while there is room, so that the next client to prepare it finds the
 * servers' copies. As memory fills, those texts go first. Then large unnamed statements are no longer kept, then clients
 * that hold much are refused, and last everybody. Shards that decide at once may each pass the limit by one statement.
 */
public final class StatementStore {
    /** About what a client's name for a statement costs. */
    static final int HOLDER_BYTES = 96;

    /** A client with no more than this is refused last. */
    private static final int MODEST_CLIENT_BYTES = 64 * 1024;

    private static final int MAX_CACHED_BYTES = 16 << 20;
    private static final int TRIMMED_CACHE_BYTES = 1 << 20;

    private final ConcurrentMap<Statement, Statement> known = new ConcurrentSkipListMap<>(Statement.ORDER);

    /** Every known statement that nobody holds, oldest first, and some that have been taken up again. */
    private final Queue<Statement> cached = new ConcurrentLinkedQueue<>();

    private final AtomicLong cachedBytes = new AtomicLong();
    private final MemoryBudget budget;

    /** A store without a limit. */
    StatementStore() {
        this(new MemoryBudget(Long.MAX_VALUE));
    }

    public StatementStore(MemoryBudget budget) {
        this.budget = budget;
    }

    /** Forgets all but the newest of the texts that no client holds. */
    public void trimCache() {
        shrinkCacheTo(Math.min(TRIMMED_CACHE_BYTES, cacheLimitBytes()));
    }

    boolean isMemoryShort() {
        return budget.hasReached(Pressure.DROPPING_CACHES);
    }

    /** What clients hold. It is 0 once they have all left. */
    public long heldBytes() {
        return budget.usedBytes(MemoryKind.STATEMENTS);
    }

    long cachedBytes() {
        return cachedBytes.get();
    }

    /** Returns the equal statement that is already known, or else this one. */
    Statement share(Statement statement) {
        Statement earlier = known.putIfAbsent(statement, statement);
        if (earlier != null) {
            return earlier;
        }
        cache(statement);
        return statement;
    }

    /** Whether a text of this size could be stored at all. */
    boolean couldHold(int bytes) {
        return bytes <= budget.kindLimitBytes() / 2;
    }

    boolean hasRoomForUnnamed(Statement statement) {
        return fits(statement, 2, Pressure.LIMITING_READS);
    }

    /** Whether a client whose named statements have so many bytes may add this one. */
    boolean hasRoomForNamed(Statement statement, long clientBytes) {
        boolean modest = clientBytes + statement.bytes.length <= MODEST_CLIENT_BYTES;
        return modest ? fits(statement, 4, Pressure.CLOSING_CLIENTS) : fits(statement, 3, Pressure.REFUSING_LOGINS);
    }

    void hold(Statement statement) {
        budget.add(MemoryKind.STATEMENTS, HOLDER_BYTES);
        if (statement.holders.getAndIncrement() == 0) {
            budget.add(MemoryKind.STATEMENTS, statement.footprint());
            // It may have left the cache since it was read.
            known.putIfAbsent(statement, statement);
            shrinkCache();
        }
    }

    void release(Statement statement) {
        budget.add(MemoryKind.STATEMENTS, -HOLDER_BYTES);
        int left = statement.holders.decrementAndGet();
        assert left >= 0 : "a statement was released twice";
        if (left == 0) {
            budget.add(MemoryKind.STATEMENTS, -statement.footprint());
            cache(statement);
        }
    }

    /** Whether it fits so many quarters of the statements' share, and keeps the whole budget below that step. */
    private boolean fits(Statement statement, int quarters, Pressure step) {
        long cost = costOf(statement);
        return heldBytes() + cost <= budget.kindLimitBytes() / 4 * quarters && cost < budget.roomBelow(step);
    }

    private static long costOf(Statement statement) {
        return HOLDER_BYTES + (statement.holders.get() == 0 ? statement.footprint() : 0);
    }

    private void cache(Statement statement) {
        if (statement.cached.compareAndSet(false, true)) {
            countCached(statement.footprint());
            cached.add(statement);
        }
        shrinkCache();
    }

    private void countCached(long bytes) {
        cachedBytes.addAndGet(bytes);
        budget.add(MemoryKind.CACHES, bytes);
    }

    private long cacheLimitBytes() {
        long limitBytes = budget.kindLimitBytes();
        int mostBytes = isMemoryShort() ? TRIMMED_CACHE_BYTES : MAX_CACHED_BYTES;
        return Math.min(Math.min(mostBytes, limitBytes / 4), limitBytes - heldBytes());
    }

    private void shrinkCache() {
        shrinkCacheTo(cacheLimitBytes());
    }

    private void shrinkCacheTo(long bytes) {
        while (cachedBytes.get() > bytes) {
            Statement oldest = cached.poll();
            if (oldest == null) {
                return;
            }
            countCached(-oldest.footprint());
            oldest.cached.set(false);
            if (oldest.holders.get() == 0) {
                known.computeIfPresent(oldest, (_, listed) -> listed == oldest ? null : listed);
            }
        }
    }
}
