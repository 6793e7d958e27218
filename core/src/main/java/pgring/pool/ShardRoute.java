package pgring.pool;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import pgring.collect.Chain;

/** One shard's part of a route: its clients that wait for an in-flight slot, and its lane in each pool's queue. */
public final class ShardRoute {
    final Route route;
    int waiting;
    int inFlight;

    private final int shard;
    private final Chain<Ticket> gated = new Chain<>();
    private final List<Lane> lanes = new ArrayList<>(1);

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
        if (gated.isEmpty()) {
            freeSlot();
        } else {
            admitFirst();
            retry();
        }
    }

    boolean tryTakeSlot() {
        return !route.hasParked() && gated.isEmpty() && route.tryTakeSlot();
    }

    void gate(Ticket ticket) {
        gated.add(ticket.laneNode, ticket.keepsTurn);
        retry();
    }

    /** Takes the slots that are free, and parks for more. One may come free just before it parks, so it looks again. */
    void retry() {
        while (!gated.isEmpty()) {
            if (!route.tryTakeSlot()) {
                route.park(shard);
                if (!route.tryTakeSlot()) {
                    return;
                }
            }
            admitFirst();
        }
    }

    void freeSlot() {
        if (route.passSlot(shard)) {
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
            spare = new Lane(route);
            lanes.add(spare);
        }
        spare.pool = pool;
        return spare;
    }

    private void admitFirst() {
        Ticket next = requireNonNull(gated.first());
        next.laneNode.unlink();
        next.holdsSlot = true;
        requireNonNull(next.pool).admit(next);
    }

    private static long sinceNs(Chain<Ticket> tickets) {
        Ticket first = tickets.first();
        return first == null ? Long.MAX_VALUE : first.sinceNs;
    }
}
