package pgring.conductor;

import java.util.Comparator;

/**
 * A pool's claim to a permit that has been returned.
 *
 * @param urgent whether somebody waits in it, and it has no server or has ordered one closed
 */
record Claim(Ledger ledger, boolean urgent, long sinceNs) {
    static final Comparator<Claim> STRONGEST_FIRST =
            Comparator.comparing(Claim::urgent).reversed().thenComparingLong(Claim::sinceNs);

    static Claim of(Ledger ledger, long nowNs) {
        long sinceNs = ledger.needsSinceNs();
        boolean waiting = sinceNs != Long.MAX_VALUE;
        return new Claim(ledger, waiting && (ledger.isStarved() || nowNs < ledger.evictingUntilNs), sinceNs);
    }
}
