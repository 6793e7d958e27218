package pgring.conductor;

import java.util.List;

/**
 * Keeps a free place for a pool that several caps block at once. Without it, the room made under one cap would be taken
 * again before there is any under the next. All its accounts count it as a permit, which idles a place, so it
 * is brief, and one that lapses is not soon repeated.
 */
final class Reservation {
    private static final long VALID_NS = 300_000_000;
    private static final long INTERVAL_NS = 1_500_000_000;

    private final Ledger ledger;
    private List<Account> accounts = List.of();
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
    boolean tryHold(List<Account> wanted, long nowNs) {
        if (wanted.stream().anyMatch(account -> nowNs < account.nextReservationNs)) {
            return false;
        }
        accounts = wanted;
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
        for (Account account : accounts) {
            account.reservedFor = holds ? ledger : null;
            account.permits += holds ? 1 : -1;
            account.nextReservationNs = nextNs;
        }
    }
}
