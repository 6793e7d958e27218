package pgring.conductor;

import java.util.List;

/**
 * Keeps a free place for a pool that both its database's and its user's cap block. Without it, the room made under one cap
 * would be taken again before there is any under the other. Both accounts count it as a permit, which idles a place, so it
 * is brief, and one that lapses is not soon repeated.
 */
final class Reservation {
    private static final long VALID_NS = 300_000_000;
    private static final long INTERVAL_NS = 1_500_000_000;

    private final Ledger ledger;
    private long lapsesNs;

    Reservation(Ledger ledger) {
        this.ledger = ledger;
    }

    boolean isHeld() {
        return ledger.database.reservedFor == ledger;
    }

    boolean hasLapsed(long nowNs) {
        return nowNs >= lapsesNs;
    }

    /** An account has one at most, as two could wait for each other. */
    boolean tryHold(long nowNs) {
        if (nowNs < ledger.database.nextReservationNs || nowNs < ledger.user.nextReservationNs) {
            return false;
        }
        lapsesNs = nowNs + VALID_NS;
        change(true, Long.MAX_VALUE);
        return true;
    }

    /** The pool has its permit. */
    void redeem() {
        if (isHeld()) {
            change(false, 0);
        }
    }

    void giveUp(long nowNs) {
        change(false, nowNs + INTERVAL_NS);
    }

    private void change(boolean holds, long nextNs) {
        for (Account account : List.of(ledger.database, ledger.user)) {
            account.reservedFor = holds ? ledger : null;
            account.permits += holds ? 1 : -1;
            account.nextReservationNs = nextNs;
        }
    }
}
