package pgring.conductor;

/**
 * A place under both its caps for a pool that both block. Without it, the room made under one would be taken again before
 * there is any under the other. Both accounts count it as a permit, so it is brief, and one that lapses is not soon repeated.
 */
final class Reservation {
    private static final long VALID_NS = 300_000_000;
    private static final long INTERVAL_NS = 1_500_000_000;

    private final Account database;
    private final Account user;
    private boolean held;
    private long lapsesNs;

    Reservation(Account database, Account user) {
        this.database = database;
        this.user = user;
    }

    boolean isHeld() {
        return held;
    }

    boolean hasLapsed(long nowNs) {
        return nowNs >= lapsesNs;
    }

    /** An account has one at most, as two could wait for each other. */
    boolean tryHold(long nowNs) {
        if (nowNs < database.nextReservationNs || nowNs < user.nextReservationNs) {
            return false;
        }
        lapsesNs = nowNs + VALID_NS;
        change(true, Long.MAX_VALUE);
        return true;
    }

    /** The pool has its permit. */
    void redeem() {
        if (held) {
            change(false, 0);
        }
    }

    void giveUp(long nowNs) {
        change(false, nowNs + INTERVAL_NS);
    }

    private void change(boolean holds, long nextNs) {
        held = holds;
        database.permits += holds ? 1 : -1;
        user.permits += holds ? 1 : -1;
        database.nextReservationNs = nextNs;
        user.nextReservationNs = nextNs;
    }
}
