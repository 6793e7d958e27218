package pgring.pool;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;

/** The tickets for which a server is being opened. One that has stopped waiting may be another shard's, so it is only compared. */
final class Heirs {
    private final Set<Ticket> expected = new HashSet<>();

    /** Their routes' slots, kept for their next requests. Whoever else got one would take the new server. */
    private final Map<Ticket, ShardRoute> slots = new HashMap<>();

    /** Those that wait. They are in no lane, so they use that node. */
    private final Chain<Ticket> parked = new Chain<>();

    private @Nullable Ticket served;

    /** It still has the server that is being replaced. */
    void expect(Ticket ticket) {
        expected.add(ticket);
        if (ticket.holdsSlot && ticket.route != null && slots.putIfAbsent(ticket, ticket.route) == null) {
            ticket.route.route.references.retain();
            ticket.holdsSlot = false;
            ticket.server = null;
        }
    }

    boolean isExpected(Ticket ticket) {
        return !expected.isEmpty() && expected.contains(ticket);
    }

    /** Returns whether it had kept a slot of this route for the ticket. */
    boolean returnSlot(Ticket ticket, ShardRoute route) {
        boolean kept = !slots.isEmpty() && slots.remove(ticket, route);
        if (kept) {
            route.route.leave();
        }
        return kept;
    }

    void park(Ticket ticket) {
        parked.add(ticket.laneNode);
    }

    /** Its server has come, or will not. Returns whether it still waits for that. */
    boolean end(Ticket ticket) {
        expected.remove(ticket);
        boolean waits = parked.toList().contains(ticket);
        ShardRoute unclaimed = slots.remove(ticket);
        if (unclaimed != null) {
            unclaimed.freeSlot();
            unclaimed.route.leave();
        }
        return waits;
    }

    /** The server that is added next is for this one. */
    void serveNext(@Nullable Ticket ticket) {
        served = ticket;
    }

    @Nullable
    Ticket takeServed() {
        Ticket taken = served;
        served = null;
        return taken;
    }
}
