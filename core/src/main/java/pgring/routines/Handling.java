package pgring.routines;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import pgring.sql.Effect;
import pgring.sql.Reach;
import pgring.wire.Parameters;

/**
 * What pgring does about one name that leads to session state, in words for an operator.
 *
 * @param when "always", or "writes" if a plain read of it does not count
 */
public record Handling(String name, String when, String settings, String action, boolean runsUnknownSql) {
    public static final String UNKNOWN_SQL_REMEDY =
            "quote or cast that part, or add the routine to stateless_routines if it leaves nothing in a session";

    private static final long PINS =
            Effect.TEMP_OBJECT | Effect.ADVISORY_LOCK | Effect.HELD_CURSOR | Effect.SQL_PREPARE | Effect.LISTEN;
    private static final long SURE_PINS = Effect.UNNAMED_SETTING | Effect.LOAD | Effect.BACKEND_STATE;

    /** In the order of their names. */
    public static List<Handling> of(Reach reach) {
        return reach.byName().entrySet().stream()
                .map(entry -> of(entry.getKey(), entry.getValue(), reach))
                .sorted(Comparator.comparing(Handling::name))
                .toList();
    }

    private static Handling of(String rawName, Reach.Entry entry, Reach reach) {
        long effects = entry.onWrite().effects();
        boolean pinsInDoubt = (effects & SURE_PINS) == 0 && reach.ofDynamicSql(effects) != 0;
        return new Handling(
                rawName.equals(Reach.EVERYWHERE) ? "(every statement)" : Parameters.readable(rawName),
                entry.onRead().effects() == 0 ? "writes" : "always",
                entry.onWrite().settings().stream()
                        .sorted()
                        .map(Parameters::readable)
                        .collect(Collectors.joining(", ")),
                pinsInDoubt
                        ? "pins its client, since its dynamic SQL could name a table that does"
                        : actionFor(effects),
                (effects & Effect.UNKNOWN_SQL) != 0);
    }

    private static String actionFor(long effects) {
        if ((effects & Effect.UNKNOWN_SQL) != 0) {
            return "pins its client, since it runs SQL with a part that no text shows";
        } else if ((effects & SURE_PINS) != 0) {
            return "pins its client";
        } else if ((effects & Effect.OWN_TYPES) != 0) {
            return "keeps its server to one search_path, since a type that it declares differs between schemas";
        } else if ((effects & Effect.SPLICED) != 0) {
            return "reads the whole session back, and pins its client if an argument is computed or could be code";
        } else if ((effects & (Effect.OPAQUE | Effect.DEFINES)) != 0) {
            return "reads the whole session back, and resets it for the next client";
        } else if ((effects & PINS) != 0) {
            return "pins its client while that state exists";
        } else if ((effects & Effect.SETTINGS) != 0) {
            return "carries its settings with its client";
        } else if ((effects & Effect.SEQUENCE_STATE) != 0) {
            return "keeps other clients' sequence values from it";
        } else if ((effects & Effect.OWN_PLANS) != 0) {
            return "shares no plan with other clients";
        } else if (effects == Effect.RUNS_ROUTINE) {
            return "scrubs the server after it, since it runs a routine";
        }
        return "runs it on the primary, and scrubs the server after a write";
    }
}
