package pgring.protocol;

import java.util.Locale;

/** Why a client must keep its server between transactions. Sets of them are bit masks. */
public enum Pin {
    TEMP_OBJECT,
    ADVISORY_LOCK,
    HELD_CURSOR,
    SQL_PREPARE,
    LISTEN,
    UNNAMED_SETTING,
    LOAD,
    LARGE_STATEMENT;

    @SuppressWarnings("EnumOrdinal") // The masks never leave the process.
    public int bit() {
        return 1 << ordinal();
    }

    public boolean isIn(int pins) {
        return (pins & bit()) != 0;
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
