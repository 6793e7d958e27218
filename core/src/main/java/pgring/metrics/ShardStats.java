package pgring.metrics;

import java.util.Map;

/** A copy of {@link ShardCounters}. Its maps have every key. */
public record ShardStats(
        long turns,
        long busyNs,
        long accepted,
        long cancelRequests,
        long clientHandOvers,
        long serverHandOvers,
        long batches,
        long batchedReads,
        long resentReads,
        Map<Refusal, Long> refusals,
        Map<Timeout, Long> timeouts,
        Map<TlsOutcome, Long> handshakes) {

    public long loginFailures() {
        return refusals.values().stream().mapToLong(Long::longValue).sum();
    }
}
