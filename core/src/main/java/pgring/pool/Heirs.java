package pgring.pool;

import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;

/** The tickets for which a server is being opened. One that has stopped waiting may be another shard's, so it is only compared. */
final class Heirs {
    private final Set<Ticket> expected = new HashSet<>();

    /** Those that wait. They are in no lane, so they use that node. */
    private final Chain<Ticket> parked = new Chain<>();

    private @Nullable Ticket served;

    void expect(Ticket ticket) {
        expected.add(ticket);
    }

    boolean isExpected(Ticket ticket) {
        return !expected.isEmpty() && expected.contains(ticket);
    }

    void park(Ticket ticket) {
        parked.add(ticket.laneNode);
    }

    /** Its server has come, or will not. Returns whether it still waits for that. */
    boolean end(Ticket ticket) {
        expected.remove(ticket);
        return parked.toList().contains(ticket);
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
