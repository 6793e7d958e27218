package pgring.metrics;

import java.util.HashMap;
import java.util.Map;
import org.agrona.collections.MutableLong;

/**
 * What one pool has done on one shard. Only that shard calls it. A method allocates only the first time that it records
 * a kind of duration or a SQLSTATE. Keep it for as long as the pool lives, or the pool's totals would fall.
 */
public final class PoolCounters {
    /** Functions can raise any SQLSTATE, so beyond this many kinds the rest count as {@link #OTHER_ERRORS}. */
    public static final int MAX_ERROR_KINDS = 32;

    public static final String OTHER_ERRORS = "other";

    private final long[] tallies = new long[Tally.values().length];
    private final long[] pins = new long[PinReason.values().length];
    private final long[] shed = new long[ShedLimit.values().length];
    private final long[] routed = new long[ReplicaDecision.values().length];
    private final Map<String, MutableLong> errors = new HashMap<>();
    private final LatencyRecorder waits = new LatencyRecorder();
    private final LatencyRecorder queries = new LatencyRecorder();
    private final LatencyRecorder transactions = new LatencyRecorder();

    public void onQuery(long durationNs) {
        queries.record(durationNs);
    }

    public void onTransaction(long durationNs) {
        transactions.record(durationNs);
    }

    /** Call it with zero for a client that got a server at once, so that percentiles cover every assignment. */
    public void onWait(long durationNs) {
        waits.record(durationNs);
    }

    /** Bytes that came from a client. */
    public void onReceived(long bytes) {
        tallies[Counts.index(Tally.RECEIVED_BYTES)] += bytes;
    }

    /** Bytes that went to a client. */
    public void onSent(long bytes) {
        tallies[Counts.index(Tally.SENT_BYTES)] += bytes;
    }

    /** A client was given a server. */
    public void onAssignment() {
        tallies[Counts.index(Tally.ASSIGNMENTS)]++;
    }

    public void onClientParse() {
        tallies[Counts.index(Tally.CLIENT_PARSES)]++;
    }

    public void onServerParse() {
        tallies[Counts.index(Tally.SERVER_PARSES)]++;
    }

    public void onBind() {
        tallies[Counts.index(Tally.BINDS)]++;
    }

    /** A client used a prepared statement that its server already had. */
    public void onStatementHit() {
        tallies[Counts.index(Tally.STATEMENT_HITS)]++;
    }

    /** An error went to a client, from its server or from pgring. */
    public void onError(String sqlState) {
        MutableLong count = errors.get(sqlState);
        if (count == null) {
            String kind = errors.size() < MAX_ERROR_KINDS ? sqlState : OTHER_ERRORS;
            count = errors.computeIfAbsent(kind, _ -> new MutableLong());
        }
        count.increment();
    }

    public void onPin(PinReason reason) {
        pins[Counts.index(reason)]++;
    }

    public void onShed(ShedLimit limit) {
        shed[Counts.index(limit)]++;
    }

    public void onReplicaDecision(ReplicaDecision decision) {
        routed[Counts.index(decision)]++;
    }

    /** A copy that any thread may read. */
    public PoolStats snapshot() {
        Map<String, Long> errorCounts = new HashMap<>();
        errors.forEach((state, count) -> errorCounts.put(state, count.get()));
        return new PoolStats(
                new Counts<>(tallies),
                waits.copy(),
                queries.copy(),
                transactions.copy(),
                new Counts<>(pins),
                new Counts<>(shed),
                new Counts<>(routed),
                Map.copyOf(errorCounts));
    }
}
