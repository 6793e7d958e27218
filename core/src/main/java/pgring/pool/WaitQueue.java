package pgring.pool;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;

/** A pool's waiters on one shard: first come, first served within a route, and the routes in rotation. */
final class WaitQueue {
    private static final int WAITERS_TRIED = 1024;

    /** Any oftener, and starting backends would slow everyone down enough to keep it going. */
    private static final long SHIFT_EVERY_NS = 100_000_000;

    /** All who could use a server, oldest first. */
    private final Chain<Ticket> ready = new Chain<>();

    /** Those whom their route's limit holds back, or who wait for one particular server. */
    private final Chain<Ticket> gated = new Chain<>();

    private final Chain<Lane> rotation = new Chain<>();

    /** For logins and pgring's own queries, which belong to no route. Null while none waits. */
    private @Nullable Lane commonLane;

    private long lastShiftNs = Long.MIN_VALUE;

    void addGated(Ticket ticket) {
        gated.add(ticket.queueNode);
    }

    void addReady(Ticket ticket, ShardPool pool, long nowNs) {
        Lane lane = ticket.route == null ? commonLane() : ticket.route.laneIn(pool);
        ticket.lane = lane;
        if (ticket.keepsTurn) {
            ticket.sinceNs = Math.min(ticket.sinceNs, oldestSinceNs());
        }
        ready.add(ticket.queueNode, ticket.keepsTurn);
        lane.tickets.add(ticket.laneNode, ticket.keepsTurn);
        Lane front = rotation.first();
        if (ticket.keepsTurn && front != null) {
            lane.queuedNs = front.queuedNs;
            rotation.add(lane.rotationNode, true);
        } else if (!lane.rotationNode.isLinked()) {
            lane.queuedNs = nowNs;
            rotation.add(lane.rotationNode);
        }
    }

    /** The first ticket of the next lane, which goes to the back. The caller then removes that ticket. */
    @Nullable
    Ticket next(long nowNs) {
        Lane lane = rotation.first();
        if (lane == null) {
            return null;
        }
        lane.queuedNs = nowNs;
        if (rotation.size() > 1) {
            rotation.add(lane.rotationNode);
        }
        return lane.tickets.first();
    }

    /**
     * Like {@link #next} in a queue with a ready ticket. One that would have this server opened anew lets another pass who can use
     * it as it is. Now and then it does not, so that servers shift to the kind of client that waits longest.
     */
    Ticket nextFor(PooledServer server, long nowNs) {
        Ticket head = requireNonNull(peek());
        if (head.waiter.canUse(server)) {
            return requireNonNull(next(nowNs));
        }
        if (nowNs - SHIFT_EVERY_NS >= Math.max(head.sinceNs, lastShiftNs)) {
            lastShiftNs = nowNs;
            return requireNonNull(next(nowNs));
        }
        Ticket other = firstWhoCanUse(server);
        return other != null ? other : requireNonNull(next(nowNs));
    }

    /** Whether this server would be opened anew for a ticket that has not waited long. */
    boolean wouldReopenEarly(PooledServer server, long nowNs) {
        Ticket head = peek();
        return head != null
                && !head.waiter.canUse(server)
                && nowNs - head.sinceNs < SHIFT_EVERY_NS
                && firstWhoCanUse(server) == null;
    }

    private @Nullable Ticket firstWhoCanUse(PooledServer server) {
        Ticket ticket = ready.first();
        for (int tried = 0; ticket != null && tried < WAITERS_TRIED; tried++) {
            if (ticket.waiter.canUse(server)) {
                return ticket;
            }
            ticket = ticket.queueNode.next();
        }
        return null;
    }

    /** The ticket that {@link #next} would return. */
    @Nullable
    Ticket peek() {
        Lane lane = rotation.first();
        return lane == null ? null : lane.tickets.first();
    }

    /** The lane, other than the one excepted, whose route has gone longest without a server. */
    @Nullable
    Lane mostNeglected(@Nullable Lane except) {
        Lane most = null;
        long mostSinceNs = Long.MAX_VALUE;
        // Lanes stand in the order in which they were queued, so the search can end early.
        for (Lane lane = rotation.first();
                lane != null && lane.queuedNs < mostSinceNs;
                lane = lane.rotationNode.next()) {
            long sinceNs = lane.unservedSinceNs();
            if (lane != except && sinceNs < mostSinceNs) {
                most = lane;
                mostSinceNs = sinceNs;
            }
        }
        return most;
    }

    void remove(Ticket ticket) {
        ticket.queueNode.unlink();
        ticket.laneNode.unlink();
        if (ticket.lane != null && ticket.lane.tickets.isEmpty()) {
            ticket.lane.rotationNode.unlink();
            commonLane = ticket.lane == commonLane ? null : commonLane;
        }
        ticket.lane = null;
    }

    int readyCount() {
        return ready.size();
    }

    int size() {
        return ready.size() + gated.size();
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

    private Lane commonLane() {
        if (commonLane == null) {
            commonLane = new Lane(null);
        }
        return commonLane;
    }
}
