package pgring.dynamic;

/** Bits that say which arguments a routine puts into SQL as they are, and where. They lie among the scanner's effects. */
public final class Splices {
    /** One may start a statement. */
    public static final long AS_COMMAND = 1L << 40;

    /** One may follow a computed name, which a parenthesis would call. */
    public static final long AFTER_NAME = 1L << 41;

    /** One may continue a name that a parenthesis would call. */
    public static final long IN_NAME = 1L << 42;

    /** One is taken apart or changed first, so that its words may become others. */
    public static final long CUT = 1L << 43;

    /** Each of the first 15 has a bit, and the lowest bit stands for all. */
    private static final long ARGUMENTS = 0xffffL << 44;

    public static final long ALL = ARGUMENTS | AS_COMMAND | AFTER_NAME | IN_NAME | CUT;

    private Splices() {}

    /** The bit of an argument, from 1. With 0 it is that of all. */
    public static long of(int argument) {
        return Long.lowestOneBit(ARGUMENTS) << (argument < Long.bitCount(ARGUMENTS) ? argument : 0);
    }

    public static boolean include(long splices, int argument) {
        return (splices & (of(argument) | of(0))) != 0;
    }
}
