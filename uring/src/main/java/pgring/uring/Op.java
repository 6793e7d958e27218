package pgring.uring;

/** What a request is for. Its {@code user_data} is this, a generation and a slot, and never a descriptor. */
enum Op {
    SEND,
    RECEIVE_SMALL,
    RECEIVE_LARGE,
    WRITABLE,
    HANG_UP,
    CANCEL,
    ACCEPT,
    WAKE_UP;

    private static final Op[] ALL = values();
    private static final int SHIFT = 56;
    private static final long TAG_MASK = (1L << SHIFT) - 1;

    /** Names one use of a slot. */
    static long tag(int generation, int slot) {
        return ((long) generation << Integer.SIZE | slot) & TAG_MASK;
    }

    static Op of(long userData) {
        return ALL[(int) (userData >>> SHIFT)];
    }

    static long tagOf(long userData) {
        return userData & TAG_MASK;
    }

    static int slotOf(long userData) {
        return (int) userData;
    }

    @SuppressWarnings("EnumOrdinal") // The number never leaves the process.
    long userData(long tag) {
        return (long) ordinal() << SHIFT | tag;
    }

    @SuppressWarnings("EnumOrdinal")
    int bit() {
        return 1 << ordinal();
    }
}
