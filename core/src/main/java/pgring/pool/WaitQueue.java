package pgring.pool;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;

/** A pool's waiters on one shard: first come, first served within a route, and the routes in turn. */
final class WaitQueue {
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
