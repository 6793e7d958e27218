package pgring.boot.check;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import pgring.boot.host.Capacity;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.Keys;
import pgring.server.TrialLogin;
import pgring.wire.PgError;

/** Runs each entry's {@code auth_query} where, and as whom, a client's login would. */
final class AuthQueryChecks {
    private static final String CHECK = "auth_query";

    private AuthQueryChecks() {}

    /** The report is complete when the loop has run. */
    static void add(Config config, TrialLoop loop, Report report) {
        Set<List<String>> planned = new HashSet<>();
        for (DatabaseConfig entry : Capacity.entries(config)) {
            String user = config.get(Keys.AUTH_USER, entry);
            if (user.isEmpty()) {
                continue;
            }
            String sql = config.get(Keys.AUTH_QUERY, entry);
            String name = config.get(Keys.AUTH_DBNAME, entry);
            DatabaseConfig asked = name.isEmpty() ? entry : config.database(name);
            if (asked == null) {
                report.error(
                        CHECK,
                        entry.name() + ": auth_dbname " + name + " is not configured",
                        "name an entry of [databases]");
            } else if (planned.add(List.of(asked.name(), user, sql))) {
                loop.add(
                        new TrialLogin.Plan(asked, null, user, null, sql, user),
                        result -> judge(asked.name(), user, result, report));
            }
        }
    }

    private static void judge(String database, String user, TrialLogin.Result result, Report report) {
        PgError error = result.error();
        if (error == null && result.rows().size() <= 1 && result.rows().stream().allMatch(row -> row.size() == 2)) {
            report.ok(CHECK, database + ": " + user + " can run it");
        } else if (error == null) {
            report.error(
                    CHECK,
                    database + ": it must return at most one row of 2 columns",
                    "select the name and the secret");
        } else if (result.server() == null) {
            report.error(
                    CHECK,
                    database + ": " + user + " cannot log in: " + error.message(),
                    "check auth_dbname, and give auth_user its password in auth_file");
        } else if (error.sqlState().startsWith("22")) {
            // Such as a query that looks users up by uuid, which has parsed and planned by now.
            report.warning(
                    CHECK,
                    database + ": it fails for the name " + user + ": " + error.message(),
                    "if your users' names are of another form, try it with one of them");
        } else {
            report.error(
                    CHECK,
                    database + ": " + error.message(),
                    "let " + user + " run it, best through a SECURITY DEFINER function");
        }
    }
}
