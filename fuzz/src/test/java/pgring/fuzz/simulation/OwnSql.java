package pgring.fuzz.simulation;

import java.util.ArrayList;
import java.util.List;
import pgring.fuzz.simulation.Violation.Check;

/** What the model server makes of the SQL that the pooler runs on its own account. */
final class OwnSql {
    static final String AUTH_QUERY = "SELECT * FROM secret_of($1)";

    record Result(String tag, List<List<String>> rows) {}

    private OwnSql() {}

    static Result run(Backend backend, String sql, List<String> parameters) {
        BackendSession session = backend.session;
        if (sql.equals(AUTH_QUERY)) {
            return select(List.of(List.of(parameters.getFirst(), "x")));
        } else if (sql.contains("login_profile")) {
            return select(
                    sql.contains("pg_roles")
                            ? List.of(List.of("1", "5", backend.user, "10", "false", "", ""))
                            : List.of());
        } else if (sql.contains("SELECT 'moment'")) {
            return select(List.of(List.of("moment", "simulated", "1:1:")));
        } else if (sql.contains("SELECT 'sequences'")) {
            return select(List.of(List.of("sequences", "", "false")));
        } else if (sql.endsWith(" found(a, b, c)")
                || sql.contains("pg_foreign_table")
                || sql.contains("$1::pg_catalog.interval")) {
            // Its catalog has no routines and no foreign tables, and it never restarts.
            return select(List.of());
        } else if (sql.contains("pg_settings")) {
            return select(state(backend, sql));
        } else if (sql.contains("('d', 'role'")) {
            return select(List.of(List.of("d", "role", "none")));
        } else if (sql.contains("set_config('client_encoding'") || sql.contains("('s', 'statement_timeout'")) {
            return select(List.of());
        } else if (sql.startsWith("SET LOCAL ")) {
            return new Result("SET", List.of());
        } else if (sql.startsWith("SELECT pg_catalog.pg_advisory_unlock_all()")) {
            session.lockHolder = null;
            for (int i = 0; i < parameters.size(); i += 2) {
                session.settings.put(parameters.get(i), parameters.get(i + 1));
            }
            return select(List.of(List.of("")));
        } else if (sql.startsWith("SELECT pg_catalog.set_config(") && parameters.size() == 2) {
            session.settings.compute(parameters.get(0), (_, _) -> parameters.get(1));
            return select(List.of(List.of("f")));
        } else if (sql.startsWith("LISTEN \"")) {
            session.channels.add(sql.substring(8, sql.length() - 1));
        } else if (sql.startsWith("UNLISTEN \"")) {
            session.channels.remove(sql.substring(10, sql.length() - 1));
        } else {
            switch (sql) {
                case "UNLISTEN *" -> session.channels.clear();
                case "DISCARD ALL" -> session.discardAll();
                case "RESET ALL" -> session.settings.clear();
                case "ROLLBACK" -> session.end(false);
                case "COMMIT" -> session.end(true);
                case "BEGIN" -> session.status = 'T';
                case "BEGIN READ ONLY", "COMMIT AND CHAIN" -> session.chain();
                case "BEGIN ISOLATION LEVEL READ COMMITTED",
                        "CLOSE ALL",
                        "DISCARD TEMP",
                        "DISCARD SEQUENCES",
                        "SET SESSION AUTHORIZATION DEFAULT",
                        "RESET ROLE",
                        "DISCARD PLANS",
                        "SET transaction_isolation = 'read committed'" -> {}
                default -> throw new Violation(Check.WRONG_REQUEST, "the model server does not know: " + sql, backend);
            }
        }
        return new Result(sql.equals("DISCARD ALL") ? sql : sql.replaceFirst(" .*", ""), List.of());
    }

    private static List<List<String>> state(Backend backend, String sql) {
        BackendSession session = backend.session;
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("s", "role", "none"));
        rows.add(List.of("s", "session_authorization", backend.user));
        session.settings.forEach((name, value) -> rows.add(List.of("s", name, value)));
        if (session.lockHolder != null && sql.contains("pg_locks")) {
            rows.add(List.of("p", "ADVISORY_LOCK", ""));
        }
        if (sql.contains("pg_listening_channels")) {
            session.channels.forEach(channel -> rows.add(List.of("l", channel, "")));
        }
        return rows;
    }

    private static Result select(List<List<String>> rows) {
        return new Result("SELECT " + rows.size(), rows);
    }
}
