package pgring.state;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.OwnQuery;
import pgring.wire.Parameters;

/**
 * The SQL that takes a session from one set of settings to another. It is all one transaction, so a failure changes nothing.
 *
 * @param fromScratch whether the session may have more set than {@code actual} shows
 * @param removals statements that remove other state
 * @param discardsPlans whether routines keep plans that were made under other settings
 * @param reseeds whether another client may have chosen what {@code random()} gives
 * @param libraries those that must be loaded
 */
public record RestoreQuery(
        Parameters actual,
        Parameters wanted,
        boolean fromScratch,
        List<String> removals,
        boolean discardsPlans,
        boolean reseeds,
        List<String> libraries) {
    static final List<String> RESETS = List.of("SET SESSION AUTHORIZATION DEFAULT", "RESET ROLE", "RESET ALL");
    static final List<String> REMOVALS = List.of("CLOSE ALL", "UNLISTEN *", "DISCARD TEMP");
    static final String SEQUENCES = "DISCARD SEQUENCES";
    static final String UNLOCK = "SELECT pg_catalog.pg_advisory_unlock_all()";

    private static final String SET = "SELECT " + setConfig(1);

    /** An extension's setting reads as empty after RESET until its library is loaded, and then may refuse that value. */
    private static final String SET_EMPTY = "SELECT CASE"
            + " WHEN pg_catalog.set_config(wanted, NULL, false) OPERATOR(pg_catalog.=) '' THEN true"
            + " WHEN EXISTS (SELECT FROM pg_catalog.pg_settings WHERE vartype OPERATOR(pg_catalog.<>) 'string'"
            + " AND pg_catalog.lower(name COLLATE pg_catalog.\"C\") OPERATOR(pg_catalog.=) wanted) THEN true"
            + " ELSE pg_catalog.set_config(wanted, '', false) IS NULL END"
            + " FROM pg_catalog.convert_from($1, pg_catalog.getdatabaseencoding()) wanted";

    public boolean isEmpty() {
        return !fromScratch && !discardsPlans && !reseeds && wanted.equals(actual) && libraries.isEmpty();
    }

    /** Sets the name in this parameter to the value in the next. Both are bytes in the server's encoding. */
    static String setConfig(int parameter) {
        return "pg_catalog.set_config(pg_catalog.convert_from($" + parameter + ", pg_catalog.getdatabaseencoding()),"
                + " pg_catalog.convert_from($" + (parameter + 1)
                + ", pg_catalog.getdatabaseencoding()), false) IS NULL";
    }

    /** The same, but with every setting applied anew. */
    public RestoreQuery afterReset() {
        return new RestoreQuery(actual, wanted, true, removals, discardsPlans, reseeds, libraries);
    }

    /** Whether it gives the session another role than it logged in with. */
    public boolean setsIdentity() {
        return hasIdentity(wanted);
    }

    /**
     * Writes it.
     *
     * @param roleFirst whether the settings are applied with the rights of the wanted role, and not of the login user
     * @param literals whether to use SET, for a user that may not call set_config
     */
    public OwnQuery write(boolean roleFirst, boolean literals) {
        OwnQuery query = OwnQuery.readCommitted();
        // RESET ALL spares the role, and the login user is the one most likely to be allowed the rest.
        int resets = fromScratch ? RESETS.size() : hasIdentity(wanted) || hasIdentity(actual) ? 2 : 0;
        RESETS.subList(0, resets).forEach(sql -> query.prepare(sql).execute());
        if (wanted.get(StateQuery.ROLE) != null) {
            // The backend may have been started with that role.
            query.prepare("SET ROLE NONE").execute();
        }
        removals.forEach(sql -> query.prepare(sql).execute());
        if (discardsPlans) {
            query.prepare(RoutinePlans.DISCARD).execute();
        }
        if (reseeds) {
            writeChange(
                    query, "seed", Double.toString(ThreadLocalRandom.current().nextDouble(-1, 1)), literals);
        }
        Map<String, @Nullable String> changes = differences(fromScratch ? Parameters.NONE : actual);
        // A short timeout would hit the statements after it.
        String timeout = wanted.get("statement_timeout") == null ? null : changes.remove("statement_timeout");
        if (roleFirst) {
            writeIdentity(query, literals);
        }
        libraries.forEach(library -> query.prepare("LOAD '" + library + "'").execute());
        changes.forEach((name, value) -> writeChange(query, name, value, literals));
        if (!roleFirst) {
            writeIdentity(query, literals);
        }
        if (timeout != null) {
            writeChange(query, "statement_timeout", timeout, literals);
        }
        return query;
    }

    /** A null value resets its setting. */
    private Map<String, @Nullable String> differences(Parameters from) {
        Map<String, @Nullable String> changes = new TreeMap<>();
        from.toMap().keySet().forEach(name -> changes.put(name, null));
        wanted.toMap().forEach((name, value) -> {
            if (value.equals(from.get(name))) {
                changes.remove(name);
            } else {
                changes.put(name, value);
            }
        });
        changes.remove(StateQuery.AUTHORIZATION);
        changes.remove(StateQuery.ROLE);
        return changes;
    }

    private static void writeChange(OwnQuery query, String name, @Nullable String value, boolean literals) {
        if (name.equals("datestyle") && value != null) {
            // A value such as "ISO" keeps the other half of the one before it.
            writeChange(query, name, null, literals);
        }
        if (literals) {
            query.prepare(SetStatements.of(name, value, false)).execute();
        } else if (name.indexOf('.') >= 0 && "".equals(value)) {
            query.prepare(SET_EMPTY).execute(name);
        } else {
            query.prepare(SET).execute(name, value);
        }
    }

    private void writeIdentity(OwnQuery query, boolean literals) {
        for (String name : List.of(StateQuery.AUTHORIZATION, StateQuery.ROLE)) {
            if (wanted.get(name) != null) {
                writeChange(query, name, wanted.get(name), literals);
            }
        }
    }

    private static boolean hasIdentity(Parameters settings) {
        return settings.get(StateQuery.ROLE) != null || settings.get(StateQuery.AUTHORIZATION) != null;
    }
}
