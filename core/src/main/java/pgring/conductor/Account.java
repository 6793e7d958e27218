package pgring.conductor;

import java.util.LinkedHashSet;
import java.util.Set;

/** The server connections of one database or one user, over all their pools. */
final class Account {
    final Set<Ledger> ledgers = new LinkedHashSet<>();

    /** The pools that this account's cap keeps from growing. */
    final Set<Ledger> blocked = new LinkedHashSet<>();

    int permits;

    /** Those of them that no eviction can free. */
    int dedicatedPermits;

    long nextReservationNs;

    boolean isFull(int cap, Reservation own) {
        return cap > 0 && permits - (own.isHeld() ? 1 : 0) >= cap;
    }

    boolean canSpareDedicated(int cap) {
        return cap == 0 || dedicatedPermits + 1 < cap;
    }
}
