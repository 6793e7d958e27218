package pgring.conductor;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;
import pgring.pool.Permit;

/** The server connections of one database, user or host, over all their pools. Most never reach a cap, and stay small. */
final class Account {
    /** The pools that have pooled permits. Only these can give up a server. */
    final Chain<Ledger> holders = new Chain<>();

    int pools;
    int permits;

    /** How many of the permits are dedicated ones, which no eviction can free. */
    int dedicatedPermits;

    /** The pool whose {@link Reservation} counts as one of the permits, if any. */
    @Nullable
    Ledger reservedFor;

    long nextReservationNs;

    private @Nullable Contention contention;

    /** The permits of listeners' shared connections and of probes, oldest first. */
    private @Nullable SequencedSet<Permit> revocable;

    boolean isFullFor(Ledger ledger) {
        int cap = ledger.capOf(this);
        return cap > 0 && permits - (reservedFor == ledger ? 1 : 0) >= cap;
    }

    boolean canSpareDedicated(int cap) {
        return cap == 0 || dedicatedPermits + 1 < cap;
    }

    Contention contention() {
        if (contention == null) {
            contention = new Contention();
        }
        return contention;
    }

    void unblock(Ledger ledger) {
        if (contention != null) {
            contention.remove(ledger);
        }
    }

    /** The first few of the pools that the cap blocks. */
    List<Ledger> mostDeserving(int count) {
        return contention == null ? List.of() : contention.strongest(count);
    }

    /** The strongest claim of a blocked pool, if the cap has room for that pool now. */
    @Nullable
    Claim nextToAdmit() {
        Claim claim = contention == null ? null : contention.strongest();
        return claim == null || isFullFor(claim.ledger()) ? null : claim;
    }

    void addRevocable(Permit permit) {
        if (revocable == null) {
            revocable = new LinkedHashSet<>();
        }
        revocable.add(permit);
    }

    void removeRevocable(Permit permit) {
        if (revocable != null) {
            revocable.remove(permit);
        }
    }

    /** Revocable permits must leave room for one pooled server. They did when granted, but a reload may lower the cap. */
    void revokeToLeaveRoom(int cap) {
        if (revocable == null || cap == 0 || revocable.size() < cap) {
            return;
        }
        revocable.removeIf(Permit::isRevoked);
        while (revocable.size() >= cap) {
            revocable.removeLast().revoke();
        }
    }
}
