package pgring.shard;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import pgring.context.Commons;
import pgring.context.MemoryHolder;
import pgring.context.ShardContext;
import pgring.context.Watched;
import pgring.memory.Pressure;
import pgring.server.ServerConnection;
import pgring.session.Client;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/**
 * The last resort when the budget is spent: closes the clients that hold most, of the whole process. Every shard lists its
 * holders, the last to answer chooses, and each then closes its own. One round runs at a time.
 */
final class MemoryRelief {
    private static final PgError HOLDS_MOST = PgError.fatal(
            SqlState.OUT_OF_MEMORY, "pgring is out of memory, and this connection is among those that hold most");

    /** Closing a client that holds less would gain nothing worth having. */
    private static final int LEAST_HELD_BYTES = 2048;

    /** What was closed takes a few turns to be freed. */
    private static final long PAUSE_NS = 10_000_000;

    private static final long PAUSE_IN_VAIN_NS = 100_000_000;
    private static final long UNDER_WAY = Long.MAX_VALUE;

    private record Candidate(int shard, MemoryHolder holder, long bytes) {}

    private final Commons commons;

    private MemoryRelief(Commons commons) {
        this.commons = commons;
    }

    static void beginIfDue(ShardContext context) {
        long dueNs = context.commons.nextReliefNs.get();
        if (context.nowNs() >= dueNs && context.commons.nextReliefNs.compareAndSet(dueNs, UNDER_WAY)) {
            MemoryRelief round = new MemoryRelief(context.commons);
            Order.askAll(context.commons.catalog.post(), MemoryRelief::candidatesOf, round::closeLargest);
        }
    }

    /** In one piece, since memory would grow between slices. */
    private static List<Candidate> candidatesOf(Shard shard) {
        List<MemoryHolder> holders = new ArrayList<>(shard.sessions.clients());
        for (Watched watched : shard.context.watched()) {
            if (watched instanceof ServerConnection server) {
                server.reviewMemory();
            } else if (watched instanceof MemoryHolder login && !(watched instanceof Client)) {
                holders.add(login);
            }
        }
        shard.memory.freeUnowned();
        return holders.stream()
                .map(holder -> new Candidate(shard.context.index, holder, holder.heldBytes()))
                .filter(candidate -> candidate.bytes >= LEAST_HELD_BYTES)
                .toList();
    }

    private void closeLargest(List<List<Candidate>> byShard) {
        List<Candidate> chosen = choose(byShard.stream()
                .flatMap(List::stream)
                .sorted(Comparator.comparingLong(Candidate::bytes).reversed())
                .toList());
        long pauseNs = chosen.isEmpty() ? PAUSE_IN_VAIN_NS : PAUSE_NS;
        Order.askAll(
                commons.catalog.post(),
                shard -> close(shard, chosen),
                _ -> commons.nextReliefNs.set(commons.clock.nowNs() + pauseNs));
    }

    /** As few as bring the budget back under its limit, and none if even all of them would not. */
    private List<Candidate> choose(List<Candidate> largestFirst) {
        long excessBytes = -commons.memory.roomBelow(Pressure.CLOSING_CLIENTS);
        int count = 0;
        for (; excessBytes >= 0 && count < largestFirst.size(); count++) {
            excessBytes -= largestFirst.get(count).bytes;
        }
        return excessBytes >= 0 ? List.of() : largestFirst.subList(0, count);
    }

    private boolean close(Shard shard, List<Candidate> chosen) {
        for (Candidate candidate : chosen) {
            // It may have moved, closed or given its memory back since it was listed.
            boolean here = candidate.shard == shard.context.index
                    && !(candidate.holder instanceof Client client && !shard.sessions.has(client));
            if (here && candidate.holder.heldBytes() >= candidate.bytes / 2) {
                candidate.holder.fail(HOLDS_MOST);
                commons.memory.onClientClosed();
            }
        }
        shard.memory.freeUnowned();
        return true;
    }
}
