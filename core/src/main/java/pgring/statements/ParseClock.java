package pgring.statements;

/**
 * Tells whether a server's copy is recent enough for a client's Parse. PostgreSQL keeps the tables and types that a statement's
 * names first meant, so an old copy would miss a new table that comes earlier in search_path.
 *
 * <p>A copy may be up to a second older, which is how late DDL that bypasses pgring may count. DDL through pgring sets this
 * clock forward by as much, and so counts at once.
 */
public final class ParseClock {
    static final long DEFINITION_NS = 1_000_000_000;

    private ParseClock() {}

    public static long of(long nowNs, long definitions) {
        return nowNs + definitions * DEFINITION_NS;
    }

    static boolean isRecentFor(ServerCopy copy, long parsedAt) {
        return copy.parsedAt + DEFINITION_NS > parsedAt;
    }
}
