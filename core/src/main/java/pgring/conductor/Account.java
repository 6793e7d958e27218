package pgring.conductor;

import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.Set;
import pgring.pool.Permit;

/** The server connections of one database or one user, over all their pools. */
final class Account {
    final Set<Ledger> ledgers = new LinkedHashSet<>();

    /** The pools that this account's cap keeps from growing. */
    final Set<Ledger> blocked = new LinkedHashSet<>();

    /** The permits of listeners' shared connections and of probes, oldest first. */
    final SequencedSet<Permit> revocable = new LinkedHashSet<>();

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

    /** They left room when they were granted, but a reload may have lowered the cap since. */
    void revokeToLeaveRoom(int cap) {
        revocable.removeIf(Permit::isRevoked);
        while (cap > 0 && revocable.size() >= cap) {
            revocable.removeLast().revoke();
        }
    }
}
