package pgring.conductor;

import java.util.Comparator;

/**
 * How strong a pool's claim to the next free permit was when the conductor last looked. The strongest sorts first.
 *
 * @param urgent whether a client waits in the pool, and it has no server or has had another pool's closed
 * @param sinceNs when its oldest waiter began to wait
 */
record Claim(Ledger ledger, boolean urgent, long sinceNs) implements Comparable<Claim> {
    private static final Comparator<Claim> STRONGEST_FIRST = Comparator.comparing(Claim::urgent)
            .reversed()
            .thenComparingLong(Claim::sinceNs)
            .thenComparing(claim -> claim.ledger.pool.key());

    static Claim of(Ledger ledger, long nowNs) {
        long sinceNs = ledger.needsSinceNs();
        boolean waiting = sinceNs != Long.MAX_VALUE;
        return new Claim(ledger, waiting && (ledger.isStarved() || nowNs < ledger.evictingUntilNs), sinceNs);
    }

    @Override
    public int compareTo(Claim other) {
        return STRONGEST_FIRST.compare(this, other);
    }
}
