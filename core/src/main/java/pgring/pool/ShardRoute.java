package pgring.pool;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;

/** One shard's part of a route: its clients that wait for an in-flight slot, and its lane in each pool's queue. */
public final class ShardRoute {
    /** A route's waiters in one pool. The pool serves its lanes in turn. */
    static final class Lane {
        final Chain<Ticket> tickets = new Chain<>();
        final Chain.Node<Lane> turn = new Chain.Node<>(this);

        @Nullable
        ShardPool pool;
    }

    final Route route;
    int waiting;
    int inFlight;

    private final int shard;
    private final Chain<Ticket> gated = new Chain<>();
    private final List<Lane> lanes = new ArrayList<>(1);
    private int limit;

    ShardRoute(Route route, int shard) {
        this.route = route;
        this.shard = shard;
    }

    public int waiting() {
        return waiting;
    }

    public int inFlight() {
        return inFlight;
    }

    /** When its oldest waiter began to wait, or {@link Long#MAX_VALUE}. */
    public long oldestWaitSinceNs() {
        long oldest = sinceNs(gated);
        for (Lane lane : lanes) {
            oldest = Math.min(oldest, sinceNs(lane.tickets));
        }
        return oldest;
    }

    /** This shard has been given a slot. */
    public void onSlot() {
        Ticket next = gated.first();
        if (next == null) {
            freeSlot();
            return;
        }
        next.laneNode.unlink();
        next.holdsSlot = true;
        if (!gated.isEmpty()) {
            route.park(shard);
        }
        requireNonNull(next.pool).admit(next);
    }

    boolean tryTakeSlot(int currentLimit) {
        limit = currentLimit;
        return !route.hasParked() && gated.isEmpty() && Limits.tryIncrement(route.inFlight, limit);
    }

    void gate(Ticket ticket) {
        gated.add(ticket.laneNode);
        route.park(shard);
        retry(limit);
    }

    /** Takes the slots that came free before this shard parked, or that a reload added. */
    void retry(int currentLimit) {
        limit = currentLimit;
        while (!gated.isEmpty() && Limits.tryIncrement(route.inFlight, limit)) {
            onSlot();
        }
    }

    void freeSlot() {
        if (route.passSlot(shard, limit)) {
            onSlot();
        }
    }

    Lane laneIn(ShardPool pool) {
        Lane spare = null;
        for (int i = 0; i < lanes.size(); i++) {
            Lane lane = lanes.get(i);
            if (lane.pool == pool) {
                return lane;
            }
            spare = lane.tickets.isEmpty() ? lane : spare;
        }
        if (spare == null) {
            spare = new Lane();
            lanes.add(spare);
        }
        spare.pool = pool;
        return spare;
    }

    private static long sinceNs(Chain<Ticket> tickets) {
        Ticket first = tickets.first();
        return first == null ? Long.MAX_VALUE : first.sinceNs;
    }
}
