package pgring.sql;

/**
 * Reads and writes the routing hints in one text's {@link Effect} bits. {@code strict-fresh} has no bit of its own: it is
 * {@link Effect#HINT_PRIMARY} together with {@link Effect#HINT_STALE_OK}, which no other comments give.
 */
public final class Hints {
    static final long STRICT_FRESH = Effect.HINT_PRIMARY | Effect.HINT_STALE_OK;

    private Hints() {}

    /** Whether the text must see every commit made before it. Not for the effects of several texts together. */
    public static boolean isStrictFresh(long effects) {
        return (effects & STRICT_FRESH) == STRICT_FRESH;
    }

    /** One text's effects, with each hint's bit meaning only that hint. */
    public static long withoutStrictFresh(long effects) {
        return isStrictFresh(effects) ? effects & ~STRICT_FRESH : effects;
    }

    /** Of primary, strict-fresh and stale-ok, the first outranks the others and the second the third, in any order. */
    static void note(long hint, Findings findings) {
        long before = findings.effects() & STRICT_FRESH;
        if (hint == Effect.HINT_PRIMARY || (before & Effect.HINT_PRIMARY) == 0) {
            findings.remove(STRICT_FRESH);
            findings.add(hint);
        }
    }
}
