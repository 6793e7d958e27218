package pgring.conductor;

/**
 * How long a pool may keep a new server from the other pools under its cap. A login is work for PostgreSQL during which the
 * permit serves nobody, so the server is held for several times as long as its login took.
 */
final class MinimumHold {
    private static final long LOGINS_LONG = 4;
    private static final long SHORTEST_NS = 100_000_000;
    private static final long LONGEST_NS = 1_000_000_000;

    private long loginNs;
    private long endsNs;
    private long lostNs;

    /** Whether, when the pool last lost a server, it needed one again sooner than a login takes. */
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

    /** How long the server may be idle during the hold before others can take it. A pool of rare queries gets no time. */
    long idleAllowedNs() {
        return eager ? loginNs : 0;
    }
}
