package pgring.dynamic;

/** Bounds the time and memory that one text may take. Loops and templates can make far more of a text than its size. */
final class Work {
    private static final int MAX_CHARACTERS = 4_000_000;

    /** A step takes about as much as so many characters. */
    private static final int STEP = 32;

    private long done;

    void addCharacters(int count) {
        done += count;
    }

    void addSteps(int count) {
        done += (long) count * STEP;
    }

    boolean isTooMuch() {
        return done > MAX_CHARACTERS;
    }
}
