package pgring.metrics;

/** A copy of {@link ShardCounters}. */
public record ShardStats(
        long turns,
        long busyNs,
        long accepted,
        long loginFailures,
        long cancelRequests,
        long clientHandOvers,
        long serverHandOvers) {}
