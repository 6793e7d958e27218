package pgring.batching;

/** Which of a shard's statements have lately been quick and small. A statement that it has no room for starts afresh. */
final class ReadHistory {
    private static final int SLOTS = 4096;

    /** A statement's score rises by one for a good run, and must be this high. */
    private static final int TRUSTED = 4;

    private static final int MAX_SCORE = 32;
    private static final int SLOW_PENALTY = 4;

    /** After a very long run or a large answer it takes some hundred good ones. */
    private static final int DISGRACED = -120;

    private final long[] keys = new long[SLOTS];
    private final byte[] scores = new byte[SLOTS];
    private final int[] fastestNs = new int[SLOTS];

    boolean isTrusted(long key) {
        return keys[slotOf(key)] == key && scores[slotOf(key)] >= TRUSTED;
    }

    /** Notes a run with nothing in front of it, and returns the statement's best time. That creeps up, so that it follows a change. */
    long fastestNs(long key, long latencyNs) {
        int slot = claim(key);
        fastestNs[slot] =
                (int) Math.min(Math.min(latencyNs, Integer.MAX_VALUE), fastestNs[slot] + (fastestNs[slot] >> 16) + 1L);
        return fastestNs[slot];
    }

    void onQuick(long key) {
        int slot = claim(key);
        scores[slot] = (byte) Math.min(MAX_SCORE, scores[slot] + 1);
    }

    void onSlow(long key) {
        int slot = claim(key);
        scores[slot] = (byte) Math.max(Math.min(0, scores[slot]), scores[slot] - SLOW_PENALTY);
    }

    void onStall(long key) {
        int slot = claim(key);
        scores[slot] = (byte) Math.min(0, scores[slot]);
    }

    void onUnfit(long key) {
        scores[claim(key)] = DISGRACED;
    }

    private int claim(long key) {
        int slot = slotOf(key);
        if (keys[slot] != key) {
            keys[slot] = key;
            scores[slot] = 0;
            fastestNs[slot] = Integer.MAX_VALUE;
        }
        return slot;
    }

    private static int slotOf(long key) {
        return Long.hashCode(key) & (SLOTS - 1);
    }
}
