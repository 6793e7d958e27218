package pgring.state;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.OwnQuery;
import pgring.wire.Parameters;

/**
 * The SQL that takes a session from one set of settings to another. It is all one transaction, so a failure changes nothing.
 *
 * @param fromScratch whether the session may have more set than {@code actual} shows
 */
public record RestoreQuery(Parameters actual, Parameters wanted, boolean fromScratch) {
    private static final String SET =
            "SELECT pg_catalog.set_config(pg_catalog.convert_from($1, pg_catalog.getdatabaseencoding()),"
                    + " pg_catalog.convert_from($2, pg_catalog.getdatabaseencoding()), false) IS NULL";

    /** An extension's setting reads as empty after RESET until its library is loaded, and then may refuse that value. */
    private static final String SET_EMPTY = "SELECT CASE"
            + " WHEN pg_catalog.set_config(wanted, NULL, false) OPERATOR(pg_catalog.=) '' THEN true"
            + " WHEN EXISTS (SELECT FROM pg_catalog.pg_settings WHERE vartype OPERATOR(pg_catalog.<>) 'string'"
            + " AND pg_catalog.lower(name) OPERATOR(pg_catalog.=) wanted) THEN true"
            + " ELSE pg_catalog.set_config(wanted, '', false) IS NULL END"
            + " FROM pg_catalog.convert_from($1, pg_catalog.getdatabaseencoding()) wanted";

    public boolean isEmpty() {
        return !fromScratch && wanted.equals(actual);
    }

    /** Whether it gives the session another role than it logged in with. */
    public boolean setsIdentity() {
        return hasIdentity(wanted);
    }

    /** With {@code roleFirst} the settings are applied with the rights of the wanted role, and not of the login user. */
    public OwnQuery write(boolean roleFirst) {
        OwnQuery query = OwnQuery.readCommitted();
        if (fromScratch || hasIdentity(wanted) || hasIdentity(actual)) {
            // RESET ALL spares these two, and the login user is the one most likely to be allowed the rest.
            query.prepare("SET SESSION AUTHORIZATION DEFAULT")
                    .execute()
                    .prepare("RESET ROLE")
                    .execute();
        }
        if (fromScratch) {
            query.prepare("RESET ALL").execute();
        }
        query.prepare(SET);
        Map<String, @Nullable String> changes = differences(fromScratch ? Parameters.NONE : actual);
        // A short timeout would hit the statements after it.
        String timeout = wanted.get("statement_timeout") == null ? null : changes.remove("statement_timeout");
        if (roleFirst) {
            writeIdentity(query);
        }
        changes.forEach((name, value) -> writeChange(query, name, value));
        if (!roleFirst) {
            writeIdentity(query);
        }
        return timeout == null ? query : query.execute("statement_timeout", timeout);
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

    private static void writeChange(OwnQuery query, String name, @Nullable String value) {
        if (name.equals("datestyle") && value != null) {
            // A value such as "ISO" keeps the other half of the one before it.
            query.execute(name, null).execute(name, value);
        } else if (name.indexOf('.') >= 0 && "".equals(value)) {
            query.prepare(SET_EMPTY).execute(name).prepare(SET);
        } else {
            query.execute(name, value);
        }
    }

    private void writeIdentity(OwnQuery query) {
        for (String name : List.of(StateQuery.AUTHORIZATION, StateQuery.ROLE)) {
            if (wanted.get(name) != null) {
                query.execute(name, wanted.get(name));
            }
        }
    }

    private static boolean hasIdentity(Parameters settings) {
        return settings.get(StateQuery.ROLE) != null || settings.get(StateQuery.AUTHORIZATION) != null;
    }
}
