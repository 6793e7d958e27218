package pgring.conductor;

/**
 * The servers that one pool should open in place of those that are near the end of their lifetime, or that were reopened for other clients. A pool that has no room
 * for one gets it when the old server has closed, unless a pool with waiters takes the place first.
 */
final class Replacements {
    /** How long after the last old server has closed a replacement is still worth opening. */
    private static final long LAPSES_NS = 2_000_000_000L;

    private int ageing;
    private int wanted;
    private long lapsesNs;

    void onAgeing() {
        ageing++;
        wanted++;
    }

    void onAgedServerGone(long nowNs) {
        ageing--;
        lapsesNs = nowNs + LAPSES_NS;
    }

    void onDisplaced(long nowNs) {
        wanted = Math.max(wanted, 1);
        lapsesNs = nowNs + LAPSES_NS;
    }

    /** A server that is opened for any reason serves as one. */
    void onServerOpening() {
        wanted = Math.max(0, wanted - 1);
    }

    boolean areWanted(long nowNs) {
        if (ageing == 0 && nowNs >= lapsesNs) {
            wanted = 0;
        }
        return wanted > 0;
    }
}
