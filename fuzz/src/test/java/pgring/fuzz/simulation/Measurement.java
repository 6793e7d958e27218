package pgring.fuzz.simulation;

import static pgring.fuzz.simulation.Scheduler.MS;

import java.util.Arrays;
import java.util.LongSummaryStatistics;
import java.util.stream.IntStream;
import pgring.metrics.ShardStats;
import pgring.pool.Mailboxes;
import pgring.shard.Census;

/**
 * What a steady load did over a stretch of simulated time.
 *
 * @param served each client's transactions
 * @param longestGapNs each client's longest time without an answer
 * @param messages those of all mailboxes, the conductor's included
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Measurement(long[] served, long[] longestGapNs, long serverMoves, long clientMoves, long messages, long logins) {
    static Measurement of(Scenario scenario, long warmUpMs, long durationMs) {
        try (Simulation simulation = new Simulation(scenario)) {
            simulation.startSteadyLoad();
            simulation.runFor(warmUpMs * MS);
            Measurement before = soFar(simulation);
            simulation.runFor(durationMs * MS);
            Measurement after = soFar(simulation);
            return new Measurement(
                    IntStream.range(0, after.served.length)
                            .mapToLong(seat -> after.served[seat] - before.served[seat])
                            .toArray(),
                    after.longestGapNs,
                    after.serverMoves - before.serverMoves,
                    after.clientMoves - before.clientMoves,
                    after.messages - before.messages,
                    after.logins - before.logins);
        }
    }

    private static Measurement soFar(Simulation simulation) {
        Mailboxes post = simulation.pooler.catalog.post();
        long serverMoves = 0;
        long clientMoves = 0;
        long messages = post.conductor().received();
        for (int shard = 0; shard < post.shardCount(); shard++) {
            ShardStats stats =
                    Census.of(simulation.pooler.shards().get(shard)).shard().stats();
            serverMoves += stats.serverHandOvers();
            clientMoves += stats.clientHandOvers();
            messages += post.shard(shard).received();
        }
        return new Measurement(
                simulation.seats.stream().mapToLong(seat -> seat.served).toArray(),
                simulation.seats.stream().mapToLong(Seat::takeLongestGapNs).toArray(),
                serverMoves,
                clientMoves,
                messages,
                simulation.postgres.logins);
    }

    long transactions() {
        return Arrays.stream(served).sum();
    }

    double perTransaction(long count) {
        return (double) count / transactions();
    }

    /** What the least served client got, as a share of what the most served got. */
    double fairness() {
        LongSummaryStatistics all = Arrays.stream(served).summaryStatistics();
        return (double) all.getMin() / all.getMax();
    }
}
