package pgring.metrics;

import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;

/** Why a client keeps its server between transactions. Sets of them are bit masks. */
public enum PinReason {
    TEMP_OBJECT,
    ADVISORY_LOCK,
    HELD_CURSOR,
    SQL_PREPARE,
    LISTEN,
    UNNAMED_SETTING,
    LOAD,
    LARGE_STATEMENT,
    BACKEND_STATE,
    SEQUENCE;

    public static Set<PinReason> of(int pins) {
        if (pins == 0) {
            return Set.of();
        }
        Set<PinReason> reasons = EnumSet.allOf(PinReason.class);
        reasons.removeIf(reason -> !reason.isIn(pins));
        return reasons;
    }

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
