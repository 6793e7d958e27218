package pgring.pool;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;

/** A pool's waiters on one shard: first come, first served within a route, and the routes in turn. */
final class WaitQueue {
    private static final int LANES_COMPARED = 8;

    /** All who could use a server, oldest first. */
    private final Chain<Ticket> ready = new Chain<>();

    /** Those whom their route's limit holds back. */
    private final Chain<Ticket> gated = new Chain<>();

    private final Chain<ShardRoute.Lane> turns = new Chain<>();

    /** For logins and pgring's own queries, which belong to no route. */
    private final ShardRoute.Lane commonLane = new ShardRoute.Lane();

    void addGated(Ticket ticket) {
        gated.add(ticket.queueNode);
    }

    void addReady(Ticket ticket, ShardPool pool) {
        ShardRoute.Lane lane = ticket.route == null ? commonLane : ticket.route.laneIn(pool);
        ticket.lane = lane;
        ready.add(ticket.queueNode);
        lane.tickets.add(ticket.laneNode);
        if (!lane.turn.isLinked()) {
            turns.add(lane.turn);
        }
    }

    /** Whose turn it is. The caller then removes that ticket. */
    @Nullable
    Ticket next() {
        ShardRoute.Lane lane = turns.first();
        if (lane == null) {
            return null;
        }
        if (turns.size() > 1) {
            turns.add(lane.turn);
        }
        return lane.tickets.first();
    }

    /** Among the first few lanes, the head of the one whose route has gone longest without a server. */
    @Nullable
    Ticket mostNeglected() {
        Ticket most = null;
        ShardRoute.Lane lane = turns.first();
        for (int left = LANES_COMPARED; left > 0 && lane != null; left--, lane = lane.turn.next()) {
            Ticket head = requireNonNull(lane.tickets.first());
            most = most == null || head.awaitsTurnSinceNs() < most.awaitsTurnSinceNs() ? head : most;
        }
        return most;
    }

    void remove(Ticket ticket) {
        ticket.queueNode.unlink();
        ticket.laneNode.unlink();
        if (ticket.lane != null && ticket.lane.tickets.isEmpty()) {
            ticket.lane.turn.unlink();
        }
        ticket.lane = null;
    }

    int readyCount() {
        return ready.size();
    }

    boolean hasGated() {
        return !gated.isEmpty();
    }

    boolean isEmpty() {
        return ready.isEmpty() && gated.isEmpty();
    }

    /** When the oldest ready waiter began to wait, or {@link Long#MAX_VALUE}. */
    long oldestSinceNs() {
        Ticket oldest = ready.first();
        return oldest == null ? Long.MAX_VALUE : oldest.sinceNs;
    }

    List<Ticket> toList() {
        List<Ticket> all = new ArrayList<>(ready.toList());
        all.addAll(gated.toList());
        return all;
    }
}
