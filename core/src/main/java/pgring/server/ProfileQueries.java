package pgring.server;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.OwnQuery;
import pgring.pool.LoginProfile;
import pgring.pool.Pool;
import pgring.startup.LoginRequest;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** The SQL that asks PostgreSQL what a login would get, and the reading of its answers. It needs no special privilege. */
final class ProfileQueries {
    /** What the catalog says of a login. There is a profile unless there is no such role. */
    record Answer(@Nullable LoginProfile profile, String obstacle) {}

    static final String EXPIRED = "expired";

    private static final int CATALOG_COLUMNS = 7;

    /** One row for each default, the weakest first. Obstacles stand in the order in which PostgreSQL meets them. */
    private static final String CATALOG = asBytes(CATALOG_COLUMNS, """
            SELECT (SELECT system_identifier FROM pg_catalog.pg_control_system()), d.oid, me.name, r.oid, r.rolsuper,
              CASE WHEN r.oid IS NULL THEN 'no role'
                WHEN $2 AND r.rolvaliduntil < pg_catalog.now() THEN 'expired'
                WHEN NOT r.rolcanlogin THEN 'no login'
                WHEN r.rolconnlimit = 0 AND NOT r.rolsuper THEN 'role limit'
                WHEN NOT d.datallowconn THEN 'closed'
                WHEN NOT pg_catalog.has_database_privilege(r.oid, d.oid, 'CONNECT') THEN 'no connect'
                WHEN d.datconnlimit = 0 AND NOT r.rolsuper THEN 'database limit'
                ELSE '' END,
              pg_catalog.unnest(coalesce(s.setconfig, '{NULL}'))
            FROM (SELECT coalesce(pg_catalog.convert_from($1, pg_catalog.getdatabaseencoding())::pg_catalog.name,
                session_user)) me(name)
              JOIN pg_catalog.pg_database d ON d.datname = pg_catalog.current_database()
              LEFT JOIN pg_catalog.pg_roles r ON r.rolname = me.name
              LEFT JOIN pg_catalog.pg_db_role_setting s
                ON (s.setdatabase = '0' OR s.setdatabase = d.oid) AND (s.setrole = '0' OR s.setrole = r.oid)
            ORDER BY s.setrole, s.setdatabase""");

    private static final String VALUES = asBytes(4, """
            SELECT pg_catalog.lower(name COLLATE pg_catalog."C"), setting, coalesce(boot_val, ''),
              context = 'user' OR (context = 'superuser' AND pg_catalog.current_setting('is_superuser') = 'on')
            FROM pg_catalog.pg_settings WHERE source = ANY ('{global,database,user,database user}')
              OR (context = ANY ('{user,superuser}') AND NOT source = ANY ('{default,override,session}'))""");

    private static final String ROLE = asBytes(
            2, "SELECT pg_catalog.to_regrole(pg_catalog.quote_ident(session_user))::pg_catalog.oid, current_user");

    private ProfileQueries() {}

    /** Asks about the role of this name, or with null about the server's own. */
    static OwnQuery catalog(@Nullable String rawRoleName, boolean byPassword) {
        return OwnQuery.readCommitted().prepare(CATALOG).execute(rawRoleName, byPassword ? "\1" : "\0");
    }

    /** Null if the query failed, or the server is no PostgreSQL. */
    static @Nullable Answer readCatalog(OwnQuery query) {
        List<List<@Nullable String>> rows = rowsOf(query, CATALOG_COLUMNS);
        if (rows.isEmpty()) {
            return null;
        }
        Map<String, String> defaults = new HashMap<>();
        for (List<@Nullable String> row : rows) {
            String[] assignment = text(row, 6).split("=", 2);
            if (assignment.length == 2) {
                defaults.put(LoginRequest.lowerCase(assignment[0]), assignment[1]);
            }
        }
        List<@Nullable String> row = rows.getFirst();
        LoginProfile profile = new LoginProfile(
                text(row, 0),
                text(row, 1),
                text(row, 2),
                text(row, 3),
                text(row, 4).equals("true"),
                Parameters.of(defaults),
                0,
                null);
        return new Answer(profile.role().isEmpty() ? null : profile, text(row, 5));
    }

    /** What PostgreSQL tells a login that meets the obstacle. */
    static PgError refusal(String obstacle, Pool pool) {
        String role = '"' + pool.key().user() + '"';
        String database = '"' + pool.spec().database().dbname() + '"';
        return switch (obstacle) {
            case "no role" -> PgError.fatal(SqlState.INVALID_AUTHORIZATION, "role " + role + " does not exist");
            case EXPIRED -> PgError.fatal(SqlState.INVALID_PASSWORD, "password authentication failed for user " + role);
            case "no login" ->
                PgError.fatal(SqlState.INVALID_AUTHORIZATION, "role " + role + " is not permitted to log in");
            case "role limit" -> PgError.fatal(SqlState.TOO_MANY_CONNECTIONS, "too many connections for role " + role);
            case "closed" ->
                PgError.fatal(
                        SqlState.NOT_IN_PREREQUISITE_STATE,
                        "database " + database + " is not currently accepting connections");
            case "database limit" ->
                PgError.fatal(SqlState.TOO_MANY_CONNECTIONS, "too many connections for database " + database);
            default -> PgError.fatal(SqlState.INSUFFICIENT_PRIVILEGE, "permission denied for database " + database);
        };
    }

    static OwnQuery values() {
        return OwnQuery.readCommitted().prepare(VALUES).execute();
    }

    /** Empty if the role may not read pg_settings. */
    static Map<String, LoginProfile.Value> readValues(OwnQuery query) {
        Map<String, LoginProfile.Value> values = new HashMap<>();
        for (List<@Nullable String> row : rowsOf(query, 4)) {
            // Many pools have the same few.
            values.put(
                    text(row, 0).intern(),
                    new LoginProfile.Value(
                            text(row, 1).intern(),
                            text(row, 2).intern(),
                            text(row, 3).equals("true")));
        }
        return Map.copyOf(values);
    }

    /** For a role that may not read the catalog: what a new backend can always say of itself. */
    static OwnQuery ownSession() {
        return OwnQuery.readCommitted()
                .prepare("SHOW ALL")
                .execute()
                .prepare(ROLE)
                .execute();
    }

    static LoginProfile readOwnSession(OwnQuery query, String address) {
        List<List<@Nullable String>> role = rowsOf(query, 2);
        int hash = Objects.hash(
                role, query.rows().stream().filter(row -> row.size() == 3).toList());
        return new LoginProfile(
                address,
                "",
                "",
                role.isEmpty() ? "" : text(role.getFirst(), 0),
                false,
                Parameters.NONE,
                hash,
                Map.of());
    }

    /** Makes a query independent of client_encoding, and its operators of search_path. Its columns come as text. */
    private static String asBytes(int columns, String sql) {
        StringBuilder select = new StringBuilder();
        StringBuilder names = new StringBuilder();
        for (int i = 0; i < columns; i++) {
            select.append(i == 0 ? "" : ", ")
                    .append("pg_catalog.convert_to(c" + i + "::pg_catalog.text, pg_catalog.getdatabaseencoding())");
            names.append(i == 0 ? "c" : ", c").append(i);
        }
        String qualified = sql.replaceAll(" ([=<]) ", " OPERATOR(pg_catalog.$1) ");
        return "SELECT " + select + " FROM (" + qualified + ") login_profile(" + names + ")";
    }

    private static List<List<@Nullable String>> rowsOf(OwnQuery query, int columns) {
        return query.error() != null
                ? List.of()
                : query.rows().stream().filter(row -> row.size() == columns).toList();
    }

    private static String text(List<@Nullable String> row, int column) {
        return requireNonNullElse(row.get(column), "");
    }
}
