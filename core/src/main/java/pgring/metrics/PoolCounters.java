package pgring.metrics;

import java.util.HashMap;
import java.util.Map;
import org.agrona.collections.MutableLong;
import org.jspecify.annotations.Nullable;

/**
 * What one pool has done on one shard. Only that shard calls it. Keep it for as long as the pool lives, or the pool's totals
 * would fall.
 *
 * <p>Counting goes into working arrays, which each {@link #snapshot} folds into compact totals. A pool that did nothing between
 * two snapshots gives the arrays up, and one that stays busy keeps them and so allocates nothing.
 */
public final class PoolCounters {
    /** Functions can raise any SQLSTATE, so beyond this many kinds the rest count as {@link #OTHER_ERRORS}. */
    public static final int MAX_ERROR_KINDS = 32;

    public static final String OTHER_ERRORS = "other";

    private static final int RECENT_BYTES = 256;

    private static final class Recent {
        final long[] tallies = new long[Tally.values().length];
        final LatencyRecorder waits = new LatencyRecorder();
        final LatencyRecorder queries = new LatencyRecorder();
        final LatencyRecorder transactions = new LatencyRecorder();
        long @Nullable [] pins;
        long @Nullable [] shed;
        long @Nullable [] routed;

        /** Unlike the rest, these are totals, so that the limit on kinds covers the pool's whole life. */
        @Nullable
        Map<String, MutableLong> errors;
    }

    private PoolStats totals = PoolStats.ZERO;
    private @Nullable Recent recent;
    private boolean changed;

    /** Stands in for the totals from {@link #fold} until something is counted. */
    private byte @Nullable [] folded;

    public void onQuery(long durationNs) {
        recent().queries.record(durationNs);
    }

    public void onTransaction(long durationNs) {
        recent().transactions.record(durationNs);
    }

    /** Call it with zero for a client that got a server at once, so that percentiles cover every assignment. */
    public void onWait(long durationNs) {
        recent().waits.record(durationNs);
    }

    /** Bytes that came from a client. */
    public void onReceived(long bytes) {
        recent().tallies[Counts.index(Tally.RECEIVED_BYTES)] += bytes;
    }

    /** Bytes that went to a client. */
    public void onSent(long bytes) {
        recent().tallies[Counts.index(Tally.SENT_BYTES)] += bytes;
    }

    /** A client was given a server. */
    public void onAssignment() {
        recent().tallies[Counts.index(Tally.ASSIGNMENTS)]++;
    }

    public void onClientParse() {
        recent().tallies[Counts.index(Tally.CLIENT_PARSES)]++;
    }

    public void onServerParse() {
        recent().tallies[Counts.index(Tally.SERVER_PARSES)]++;
    }

    public void onBind() {
        recent().tallies[Counts.index(Tally.BINDS)]++;
    }

    /** A client used a prepared statement that its server already had. */
    public void onStatementHit() {
        recent().tallies[Counts.index(Tally.STATEMENT_HITS)]++;
    }

    /** An error went to a client, from its server or from pgring. */
    public void onError(String sqlState) {
        Map<String, MutableLong> errors = errors();
        MutableLong count = errors.get(sqlState);
        if (count == null) {
            String kind = errors.size() < MAX_ERROR_KINDS ? sqlState : OTHER_ERRORS;
            count = errors.computeIfAbsent(kind, _ -> new MutableLong());
        }
        count.increment();
    }

    public void onPin(PinReason reason) {
        Recent now = recent();
        now.pins = increment(now.pins, reason);
    }

    public void onShed(ShedLimit limit) {
        Recent now = recent();
        now.shed = increment(now.shed, limit);
    }

    public void onReplicaDecision(ReplicaDecision decision) {
        Recent now = recent();
        now.routed = increment(now.routed, decision);
    }

    /** The totals, which any thread may read. Until something is counted or folded, it returns the same object. */
    public PoolStats snapshot() {
        if (folded != null) {
            return PoolStats.unpack(folded);
        }
        if (!changed || recent == null) {
            recent = null;
            return totals;
        }
        changed = false;
        Map<String, Long> errorCounts = new HashMap<>(totals.errors());
        if (recent.errors != null) {
            recent.errors.forEach((state, count) -> errorCounts.put(state, count.get()));
        }
        totals = new PoolStats(
                totals.tallies().drain(recent.tallies),
                totals.waits().plus(recent.waits.drain()),
                totals.queries().plus(recent.queries.drain()),
                totals.transactions().plus(recent.transactions.drain()),
                totals.pins().drain(recent.pins),
                totals.shed().drain(recent.shed),
                totals.routed().drain(recent.routed),
                Map.copyOf(errorCounts));
        return totals;
    }

    /** Shrinks to the least memory, for a pool that has gone quiet. Counting may go on at any time. */
    public void fold() {
        folded = snapshot().pack();
        totals = PoolStats.ZERO;
        recent = null;
    }

    /** About the memory that it takes. The totals count three times, since averages keep two earlier ones. */
    public int footprint() {
        if (folded != null) {
            return 3 * folded.length;
        }
        int kept = totals.waits().footprint()
                + totals.queries().footprint()
                + totals.transactions().footprint();
        return 3 * kept
                + (recent == null
                        ? 0
                        : RECENT_BYTES
                                + recent.waits.footprint()
                                + recent.queries.footprint()
                                + recent.transactions.footprint());
    }

    private Recent recent() {
        changed = true;
        if (recent == null) {
            recent = new Recent();
            if (folded != null) {
                totals = PoolStats.unpack(folded);
                folded = null;
            }
        }
        return recent;
    }

    private Map<String, MutableLong> errors() {
        Recent now = recent();
        if (now.errors == null) {
            Map<String, MutableLong> resumed = new HashMap<>();
            totals.errors().forEach((state, count) -> resumed.put(state, new MutableLong(count)));
            now.errors = resumed;
        }
        return now.errors;
    }

    private static long[] increment(long @Nullable [] counts, Enum<?> key) {
        long[] present =
                counts != null ? counts : new long[key.getDeclaringClass().getEnumConstants().length];
        present[Counts.index(key)]++;
        return present;
    }
}
