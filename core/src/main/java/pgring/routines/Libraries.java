package pgring.routines;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import pgring.wire.Parameters;

/**
 * What is known of the C libraries behind routines. Their code cannot be read, so any that is not listed may keep a value.
 *
 * @param vouchedFor the setting {@code stateless_libraries}
 */
public record Libraries(List<String> vouchedFor) {
    public static final String REMEDY = "if it keeps none, add it to stateless_libraries";

    /** They keep nothing that a session could tell, apart from settings and what {@link #STATEFUL_SYMBOLS} do. */
    private static final Set<String> STATELESS = Set.of("""
            adminpack amcheck autoinc bloom dblink dict_int dict_xsyn file_fdw isn lo old_snapshot pageinspect pg_freespacemap
            pg_logicalinspect pg_prewarm pg_surgery pg_trgm pg_visibility pg_walinspect pgrowlocks pgxml postgres_fdw sslinfo
            tablefunc tcn tsm_system_rows tsm_system_time unaccent
            plperl plpgsql plpython2 plpython3 pltcl
            orafce pg_cron pg_graphql pg_net pg_repack pg_uuidv7 pgaudit pgsodium pgx_ulid postgis_topology temporal_tables
            timescaledb""".split("\\s+", -1));

    private static final Pattern STATEFUL_SYMBOLS = Pattern.compile("""
            (?x) setseed | dblink_connect | accept_weak_input | set_system_time
            | dbms_(?:output_(?:enable|serveroutput)|alert_register|pipe_(?:pack|receive)_message|sql_open_cursor
              |random_(?:seed|initialize)) | utl_file_fopen | plvsubst_setsubst | plvdate_(?:set|unset|use|default|include)""");

    /** Keeping values is what these are for. */
    private static final Set<String> STATEFUL = Set.of("pg_variables", "session_variable", "pg_dbms_errlog");

    private static final Pattern FOLDER_VERSION_OR_SUFFIX = Pattern.compile("^.*/|(?:-\\d[\\w.-]*+|\\.so)$");

    /** In words for an operator. */
    public static String doubtAbout(String rawName) {
        return "the C library " + Parameters.readable(rawName)
                + " may keep values in a session, so its volatile functions pin";
    }

    /** Takes a routine's library and symbol, with a space between them. A built-in function has no library. */
    static String nameIn(String body) {
        return FOLDER_VERSION_OR_SUFFIX
                .matcher(body.substring(0, body.lastIndexOf(' ')))
                .replaceAll("");
    }

    boolean mayKeepState(String body) {
        String library = nameIn(body);
        return isUnknown(library)
                || STATEFUL.contains(library)
                || STATEFUL_SYMBOLS
                        .matcher(body.substring(body.lastIndexOf(' ') + 1))
                        .lookingAt();
    }

    boolean isUnknown(String library) {
        return !library.isEmpty()
                && !STATELESS.contains(library)
                && !STATEFUL.contains(library)
                && !vouchedFor.contains(library);
    }
}
