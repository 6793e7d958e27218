package pgring.metrics;

import java.util.EnumMap;
import java.util.Map;
import pgring.wire.PgError;

/** What one shard has done outside any pool. Only that shard calls it, and counting allocates nothing. */
public final class ShardCounters {
    private final long[] refusals = new long[Refusal.values().length];
    private final long[] timeouts = new long[Timeout.values().length];
    private final long[] handshakes = new long[TlsOutcome.values().length];
    private long turns;
    private long busyNs;
    private long accepted;
    private long cancels;
    private long clientHandOvers;
    private long serverHandOvers;
    private long batches;
    private long batchedReads;
    private long resentReads;

    /** The event loop went round once, and spent this long on other things than waiting for events. */
    public void onTurn(long workNs) {
        turns++;
        busyNs += workNs;
    }

    public void onAccepted() {
        accepted++;
    }

    public void onLoginFailure(PgError error) {
        refusals[Counts.index(Refusal.of(error))]++;
    }

    public void onTimeout(Timeout timeout) {
        timeouts[Counts.index(timeout)]++;
    }

    public void onHandshake(TlsOutcome outcome) {
        handshakes[Counts.index(outcome)]++;
    }

    public void onCancelRequest() {
        cancels++;
    }

    /** A client left for another shard. */
    public void onClientHandOver() {
        clientHandOvers++;
    }

    /** A server was lent to another shard. */
    public void onServerHandOver() {
        serverHandOvers++;
    }

    /** So many clients' reads have gone to one server together. */
    public void onBatch(int reads) {
        batches++;
        batchedReads += reads;
    }

    /** A read has left its batch for another server. */
    public void onReadResent() {
        resentReads++;
    }

    /** A copy that any thread may read. */
    public ShardStats snapshot() {
        return new ShardStats(
                turns,
                busyNs,
                accepted,
                cancels,
                clientHandOvers,
                serverHandOvers,
                batches,
                batchedReads,
                resentReads,
                copy(Refusal.class, refusals),
                copy(Timeout.class, timeouts),
                copy(TlsOutcome.class, handshakes));
    }

    private static <E extends Enum<E>> Map<E, Long> copy(Class<E> type, long[] counts) {
        Map<E, Long> copy = new EnumMap<>(type);
        for (E key : type.getEnumConstants()) {
            copy.put(key, counts[Counts.index(key)]);
        }
        return copy;
    }
}
