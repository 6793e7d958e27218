package pgring.conductor;

/**
 * How long a pool may keep a new server from the others under its cap. A login is work for PostgreSQL during which the
 * permit serves nobody, so a turn is several times as long.
 */
final class Turn {
    private static final long LOGINS_LONG = 4;
    private static final long SHORTEST_NS = 100_000_000;
    private static final long LONGEST_NS = 1_000_000_000;

    private long loginNs;
    private long endsNs;
    private long lostNs;

    /** Whether, when it last lost a server, it needed one again sooner than a login takes. */
    private boolean eager;

    void onServerLost(long nowNs) {
        lostNs = nowNs;
    }

    void onGranted(long neededSinceNs) {
        eager = neededSinceNs < lostNs + loginNs;
    }

    void onLoggedIn(long grantedNs, long nowNs) {
        loginNs = nowNs - grantedNs;
        endsNs = nowNs + Math.clamp(LOGINS_LONG * loginNs, SHORTEST_NS, LONGEST_NS);
    }

    long endsNs() {
        return endsNs;
    }

    /** How long its server may be idle before the rest of the turn is forfeit. A pool of rare queries holds up nobody. */
    long pauseAllowedNs() {
        return eager ? loginNs : 0;
    }
}
