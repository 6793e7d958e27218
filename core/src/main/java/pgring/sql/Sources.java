package pgring.sql;

/** What a text value may be made of, as bits beside those of {@link Effect#SPLICED}. A value without any can hide no code. */
final class Sources {
    /** What the scanner never sees, such as a table's rows or a function's result. */
    static final long UNKNOWN = 1;

    /** A string that starts an UPDATE. */
    static final long UPDATE = 1L << 1;

    /** A part that ends with a quoted name where a call can stand. Together with the next, that is a computed call. */
    static final long NAME_AT_END = 1L << 2;

    static final long PARENTHESIS_FIRST = 1L << 3;

    /** A string whose first or last byte is one of a word. */
    static final long STARTS_IN_WORD = 1L << 4;

    static final long ENDS_IN_WORD = 1L << 5;

    /** A variable or a function, by which strings that were scanned apart could be made to spell another word. */
    static final long ASSEMBLED = 1L << 6;

    /** A string that ends with SELECT or CALL. */
    static final long CALL_FOLLOWS = 1L << 7;

    /** A string with a SET whose name is computed, which is harmless only beside one that has the word UPDATE. */
    static final long OPEN_SET = 1L << 8;

    static final long HAS_UPDATE = 1L << 9;

    private Sources() {}

    static boolean setUnnamedSetting(long sources) {
        return (sources & (OPEN_SET | HAS_UPDATE)) == OPEN_SET;
    }

    static boolean areUnknown(long sources) {
        long call = NAME_AT_END | PARENTHESIS_FIRST;
        return (sources & UNKNOWN) != 0 || (sources & call) == call;
    }
}
