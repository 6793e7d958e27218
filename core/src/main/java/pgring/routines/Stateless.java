package pgring.routines;

import java.util.List;
import pgring.sql.Effect;
import pgring.sql.Reach;
import pgring.wire.Parameters;

/**
 * The code that the operator has vouched for.
 *
 * @param routines the setting {@code stateless_routines}
 */
public record Stateless(Libraries libraries, List<String> routines) {
    /** These pin without a read-back's evidence. */
    private static final long PINS_IN_DOUBT =
            Effect.BACKEND_STATE | Effect.UNNAMED_SETTING | Effect.UNKNOWN_SQL | Effect.SPLICED | Effect.DYNAMIC_SQL;

    /** What a routine counts as, given what its body shows. */
    Reach.Touch apply(String rawName, Reach.Touch touch) {
        return routines.contains(Parameters.readable(rawName)) ? touch.without(PINS_IN_DOUBT) : touch;
    }
}
