package pgring.statements;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The statements of the whole process: each text once, within one limit. Any thread may use it, and it takes no lock.
 *
 * <p>A text that no client holds any more stays while there is room, so that the next client to prepare it finds the
 * servers' copies. As memory fills, those texts go first. Then large unnamed statements are no longer kept, then clients
 * that hold much are refused, and last everybody. Shards that decide at once may each pass the limit by one statement.
 */
public final class StatementStore {
    /** About what a client's name for a statement costs. */
    private static final int HOLDER_BYTES = 96;

    /** A client with no more than this is refused last. */
    private static final int MODEST_CLIENT_BYTES = 64 * 1024;

    private static final int MAX_CACHED_BYTES = 16 << 20;

    private final ConcurrentMap<Statement, Statement> known = new ConcurrentSkipListMap<>(Statement.ORDER);

    /** Every known statement that nobody holds, oldest first, and some that have been taken up again. */
    private final Queue<Statement> cached = new ConcurrentLinkedQueue<>();

    private final AtomicLong heldBytes = new AtomicLong();
    private final AtomicLong cachedBytes = new AtomicLong();
    private volatile long limitBytes = Long.MAX_VALUE;

    public void setLimit(long bytes) {
        limitBytes = bytes;
        shrinkCache();
    }

    /** What clients hold. It is 0 once they have all left. */
    public long heldBytes() {
        return heldBytes.get();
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
        return bytes <= limitBytes / 2;
    }

    boolean hasRoomForUnnamed(Statement statement) {
        return heldBytes.get() + costOf(statement) <= limitBytes / 2;
    }

    /** Whether a client whose named statements have so many bytes may add this one. */
    boolean hasRoomForNamed(Statement statement, long clientBytes) {
        boolean modest = clientBytes + statement.bytes.length <= MODEST_CLIENT_BYTES;
        return heldBytes.get() + costOf(statement) <= (modest ? limitBytes : limitBytes - limitBytes / 4);
    }

    void hold(Statement statement) {
        heldBytes.addAndGet(HOLDER_BYTES);
        if (statement.holders.getAndIncrement() == 0) {
            heldBytes.addAndGet(statement.footprint());
            // It may have left the cache since it was read.
            known.putIfAbsent(statement, statement);
            shrinkCache();
        }
    }

    void release(Statement statement) {
        heldBytes.addAndGet(-HOLDER_BYTES);
        int left = statement.holders.decrementAndGet();
        assert left >= 0 : "a statement was released twice";
        if (left == 0) {
            heldBytes.addAndGet(-statement.footprint());
            cache(statement);
        }
    }

    private static long costOf(Statement statement) {
        return HOLDER_BYTES + (statement.holders.get() == 0 ? statement.footprint() : 0);
    }

    private void cache(Statement statement) {
        if (statement.cached.compareAndSet(false, true)) {
            cachedBytes.addAndGet(statement.footprint());
            cached.add(statement);
        }
        shrinkCache();
    }

    private void shrinkCache() {
        while (cachedBytes.get() > Math.min(Math.min(MAX_CACHED_BYTES, limitBytes / 4), limitBytes - heldBytes.get())) {
            Statement oldest = cached.poll();
            if (oldest == null) {
                return;
            }
            cachedBytes.addAndGet(-oldest.footprint());
            oldest.cached.set(false);
            if (oldest.holders.get() == 0) {
                known.computeIfPresent(oldest, (_, listed) -> listed == oldest ? null : listed);
            }
        }
    }
}
