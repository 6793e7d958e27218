package pgring.routines;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.OwnQuery;
import pgring.wire.PgError;

/**
 * The SQL that reads a catalog. Every row has three columns in the server's encoding, and names travel as hexadecimal
 * digits, so that no client's encoding matters. Objects below oid 16384 are PostgreSQL's own.
 */
final class CatalogQueries {
    /** How the second name of a use inherits from the first: in reads and writes alike, in writes only, or wholly in reads too. */
    static final String ALIKE = "alike";

    static final String IN_WRITES = "writes";
    static final String ALWAYS = "always";

    /** Like {@link #IN_WRITES}, with the trigger's arguments behind it in hexadecimal digits. */
    static final String BY_TRIGGER = "trigger ";

    /** Like {@link #ALWAYS}, in a domain's check. */
    static final String IN_DOMAIN = "domain";

    /** In place of how, for a view or a table with policies that an IMMUTABLE routine reads. */
    static final String SEES_SESSION = "sees";

    /** A routine in SQL or PL/pgSQL whose name no other kind of routine has. */
    static final String PROVABLE = "provable";

    /** In place of how, for the name of a built-in function that may write. */
    static final String BUILT_IN = "built-in";

    /** In place of how, for a routine or aggregate that runs another. */
    static final String ROUTINE = "routine";

    /** Routines in other languages. */
    static final String VOLATILE = "volatile";

    static final String STABLE = "stable";

    /** They take the rest of the transaction out of reach of the last client's settings. */
    private static final List<String> NEUTRAL_SETTINGS = List.of(
            "SET LOCAL statement_timeout = 0",
            "SET LOCAL lock_timeout = '1s'",
            "SET LOCAL jit = off",
            "SET LOCAL max_parallel_workers_per_gather = 0",
            "SET LOCAL search_path = pg_catalog, pg_temp");

    private static final String WANTED = "WITH wanted(name) AS (" + namesIn("$1") + ")\n";

    /** Built-in functions that touch the session. */
    private static final String STATEFUL = """
            set_config,currval,lastval,setseed,query_to_xml,query_to_xmlschema,query_to_xml_and_xmlschema,ts_stat,\
            pg_advisory_lock,pg_advisory_lock_shared,pg_try_advisory_lock,pg_try_advisory_lock_shared,\
            pg_advisory_xact_lock,pg_advisory_xact_lock_shared,pg_try_advisory_xact_lock,pg_try_advisory_xact_lock_shared,\
            pg_advisory_unlock,pg_advisory_unlock_shared,pg_advisory_unlock_all,pg_backup_start,pg_start_backup,\
            pg_replication_origin_session_setup,pg_create_physical_replication_slot,pg_create_logical_replication_slot,\
            pg_copy_physical_replication_slot,pg_copy_logical_replication_slot""";

    /** A condition on pg_proc. A volatile built-in function counts as a write, unless it is known to change nothing. */
    private static final String WRITING = """
            proname <> ALL ('{%s,random,random_normal,array_sample,array_shuffle,gen_random_uuid,uuidv4,uuidv7,\
            clock_timestamp,timeofday,pg_sleep,pg_sleep_for,pg_sleep_until}')
            AND (provolatile = 'v' OR proname IN ('txid_current', 'pg_current_xact_id'))""".formatted(STATEFUL);

    /**
     * A pattern for a tree that could tell how it is run, as in a batch or on a replica: by what the backend shows of itself, or by a
     * current_setting whose name is no constant or has "_read_" in it.
     */
    private static final String SEES_ITS_REQUEST = """
            (SELECT ':relid (?:' || string_agg(oid::text, '|') || ') |' FROM pg_class
              WHERE relname IN ('pg_settings', 'pg_stat_activity', 'pg_cursors', 'pg_prepared_statements') AND oid < 16384)
            || %s || '|:funcid (?:2077|3294) [^{]*[{]\
            (?:(?!CONST)|CONST [^[}]*[[][- 0-9]* 95 (?:82|114) (?:69|101) (?:65|97) (?:68|100) 95 )'""".formatted(callsOf("""
                proname IN ('pg_show_all_settings', 'pg_stat_get_activity', 'pg_stat_get_backend_activity', 'pg_cursor',
                  'pg_prepared_statement', 'statement_timestamp')"""));

    /** The objects that run the wanted routines, or act on the wanted relations and domains. */
    private static final String USERS = WANTED + """
            , target(class, id, name) AS (
              SELECT o.tableoid, o.oid, proname FROM pg_proc o JOIN wanted ON proname = name
              UNION ALL SELECT o.tableoid, o.oid, relname FROM pg_class o JOIN wanted ON relname = name
              UNION ALL SELECT o.tableoid, o.oid, typname FROM pg_type o JOIN wanted ON typname = name AND typrelid = 0),
            dependent AS (
              SELECT name, class = 'pg_proc'::regclass AS calls, class = 'pg_class'::regclass AS of_relation, classid, objid
              FROM target JOIN pg_depend ON refclassid = class AND refobjid = id),
            by_relation(name, relation, how) AS (
              SELECT name, ev_class, CASE ev_type WHEN '1' THEN 'alike' ELSE 'writes' END
                FROM dependent JOIN pg_rewrite o ON classid = o.tableoid AND objid = o.oid
              UNION ALL SELECT name, polrelid, 'alike' FROM dependent JOIN pg_policy o ON classid = o.tableoid AND objid = o.oid
              UNION ALL SELECT name, tgrelid, CASE WHEN name = (SELECT proname FROM pg_proc WHERE oid = tgfoid)
                  THEN 'trigger ' || encode(tgargs, 'hex') ELSE 'writes' END
                FROM dependent JOIN pg_trigger o ON classid = o.tableoid AND objid = o.oid AND calls
              UNION ALL SELECT name, adrelid, 'writes'
                FROM dependent JOIN pg_attrdef o ON classid = o.tableoid AND objid = o.oid AND NOT of_relation
              UNION ALL SELECT name, conrelid, 'writes'
                FROM dependent JOIN pg_constraint o ON classid = o.tableoid AND objid = o.oid AND NOT of_relation
              UNION ALL SELECT name, coalesce((SELECT indrelid FROM pg_index WHERE indexrelid = objid), objid), 'writes'
                FROM dependent WHERE classid = 'pg_class'::regclass AND NOT of_relation
              UNION ALL SELECT name, confrelid, 'writes' FROM target JOIN pg_constraint ON conrelid = id
                WHERE class = 'pg_class'::regclass AND (confdeltype IN ('c', 'n', 'd') OR confupdtype IN ('c', 'n', 'd'))
              UNION ALL SELECT name, inhparent, 'alike' FROM target JOIN pg_inherits ON inhrelid = id
                WHERE class = 'pg_class'::regclass)
            """;

    private static final String USES_IN_READS = USERS + encoded("""
            SELECT oid, relname, how FROM by_relation JOIN pg_class ON oid = relation WHERE how = 'alike' AND relkind <> 'm'
            UNION SELECT o.oid, proname, 'routine'
              FROM dependent JOIN pg_proc o ON classid = o.tableoid AND objid = o.oid AND NOT of_relation
            UNION SELECT o.oid, typname, 'alike'
              FROM dependent JOIN pg_type o ON classid = o.tableoid AND objid = o.oid AND NOT of_relation
              WHERE NOT calls OR typtype <> 'd'
            UNION SELECT contypid, typname, 'alike' FROM dependent JOIN pg_constraint o ON classid = o.tableoid AND objid = o.oid
              JOIN pg_type ON pg_type.oid = contypid WHERE calls
            UNION SELECT 0, '', 'always' FROM dependent WHERE calls AND classid IN ('pg_operator'::regclass, 'pg_cast'::regclass)
            """);

    private static final String USES = USERS + encoded("""
            SELECT name, relname, CASE relkind WHEN 'm' THEN 'writes' ELSE how END FROM by_relation JOIN pg_class ON oid = relation
            UNION SELECT name, proname, CASE prokind WHEN 'a' THEN 'always' ELSE 'routine' END
              FROM dependent JOIN pg_proc o ON classid = o.tableoid AND objid = o.oid AND calls
            UNION SELECT name, typname, 'always'
              FROM dependent JOIN pg_type o ON classid = o.tableoid AND objid = o.oid AND NOT of_relation
            UNION SELECT name, typname, 'domain' FROM dependent JOIN pg_constraint o ON classid = o.tableoid AND objid = o.oid
              JOIN pg_type ON pg_type.oid = contypid WHERE calls
            UNION SELECT name, '', 'always' FROM dependent WHERE calls AND classid IN ('pg_operator'::regclass, 'pg_cast'::regclass)
            UNION SELECT name, word::name, 'always' FROM dependent JOIN pg_event_trigger o ON classid = o.tableoid AND objid = o.oid,
              unnest(CASE evtevent WHEN 'login' THEN ARRAY['%s']
                ELSE '{create,alter,drop,grant,revoke,comment,security,refresh,reindex,import}' END) word
            """.formatted(CatalogReader.LOGIN_TRIGGER));

    /**
     * A routine's parameters as a DECLARE section, in hexadecimal digits. It tells text from what is none, and has $0 where a
     * parameter's number may not be its place in a call.
     */
    private static final String PARAMETERS = """
            (SELECT encode(convert_to(CASE lanname WHEN 'sql' THEN '#variable_conflict use_column ' ELSE '' END
              || 'declare ' || string_agg(concat(
                '"$', n, '" ', CASE WHEN lanname = 'sql' AND is_shifted THEN 'text' ELSE kind END, ' := coalesce(',
                CASE WHEN mode IN ('o', 't') AND lanname <> 'sql' THEN 'null' WHEN is_shifted THEN '$0' ELSE '$' || n END,
                ', ' || pg_get_function_arg_default(counted.oid, n::int), ');',
                quote_ident(nullif(name, '')) || ' alias for $' || n || ';'), '')
              || ' begin ', getdatabaseencoding()), 'hex')
              FROM unnest(types, proargnames, proargmodes) WITH ORDINALITY parameter(type, name, mode, n),
                LATERAL (SELECT CASE WHEN type = 'regprocedure'::regtype THEN 'text' WHEN type = 'uuid'::regtype
                  OR (SELECT typcategory IN ('B', 'D', 'I', 'N', 'T') FROM pg_type WHERE oid = type) THEN 'int' ELSE 'text' END,
                  array_to_string(proargmodes, '') ~ 'v|o.*[ib]') k(kind, is_shifted))""";

    /**
     * About a megabyte of the routines past oid $2: those whose oids are in $1, or all. The libraries listed keep nothing in a
     * session, and a routine with an internal argument cannot be called from SQL. One that returns nothing is called for its
     * effect, however it is declared. isn declares its one setter IMMUTABLE.
     */
    private static final String ROUTINES = """
            WITH routine AS (
              SELECT p.oid, proname, pronamespace, lanname IN ('sql', 'plpgsql') AS readable, lanname, provolatile, prorettype, proconfig,
                proargnames, proargmodes, coalesce(proallargtypes, proargtypes::oid[]) AS types, CASE
                  WHEN lanname = 'c' OR lanname = 'internal' THEN concat(probin, ' ', prosrc)
                  WHEN prosrc <> '' THEN prosrc
                  ELSE substring(pg_get_functiondef(p.oid) FROM chr(10) || '(?:BEGIN ATOMIC|RETURN ).*') END AS body
              FROM pg_proc p JOIN pg_language l ON l.oid = prolang
              WHERE p.oid > $2::text::oid AND (lanname NOT IN ('c', 'internal')
                OR (lanname = 'internal' AND prosrc ~ '^(set_config|pg_(try_)?advisory_(un)?lock|(next|set|curr|last)val|setseed)')
                OR prosrc = 'accept_weak_input'
                OR ((provolatile = 'v' OR prorettype = 'void'::regtype) AND lanname <> 'internal' AND prorettype <> 'language_handler'::regtype
                AND NOT proargtypes::oid[] && ARRAY['internal'::regtype, 'cstring'::regtype]::oid[]
                AND coalesce(probin, '') !~ ('/(uuid-ossp|pgcrypto|hstore|citext|ltree|btree_gin|btree_gist|cube|vector'
                  || '|moddatetime|insert_username|pg_stat_statements|pg_buffercache|pgstattuple|postgis-[0-9.]+)$')))),
            page AS (
              SELECT * FROM routine WHERE $1 = '' OR oid = ANY (string_to_array($1, ',')::oid[])
              ORDER BY oid LIMIT 1000)
            """ + encoded("""
            SELECT oid || CASE WHEN NOT readable
                  THEN CASE WHEN provolatile = 'v' OR prorettype = 'void'::regtype OR lanname = 'internal' THEN ' volatile ' ELSE ' stable ' END
                WHEN EXISTS (SELECT FROM pg_proc twin JOIN pg_language l ON l.oid = prolang WHERE twin.proname = counted.proname
                  AND (twin.oid < 16384 OR lanname NOT IN ('sql', 'plpgsql'))) THEN ' readable '
                ELSE ' provable ' END || provolatile::text
                || CASE WHEN prorettype IN ('trigger'::regtype, 'event_trigger'::regtype) THEN 't' ELSE '-' END
                || coalesce((SELECT string_agg(',' || split_part(clause, '=', 1), '') FROM unnest(proconfig) clause), '')
                || ' ' || pronamespace || ' ' || CASE WHEN readable AND cardinality(types) > 0 THEN %s ELSE '' END || ' ' || lanname, proname, body
            FROM (SELECT *, sum(octet_length(body)) OVER (ORDER BY oid) - octet_length(body) AS before FROM page) counted
            WHERE coalesce(before, 0) < 1000000
            """.formatted(PARAMETERS));

    /**
     * Views, rules, policies, defaults and checks that call a built-in function with session state, which leaves no dependency;
     * views, policies and domains that call one that writes, lock rows or can tell how they are run; and the names of those that write.
     */
    private static final String EXPRESSIONS = encoded("""
            SELECT concat_ws(' ', CASE WHEN ev_type = '1' AND relkind <> 'm' THEN 'alike' ELSE 'writes' END, c.oid),
                relname, CASE WHEN %s THEN pg_get_ruledef(o.oid) END
              FROM pg_rewrite o JOIN pg_class c ON c.oid = ev_class WHERE o.oid >= 16384 AND %s
            UNION ALL SELECT concat_ws(' ', 'alike', c.oid),
                relname, CASE WHEN %s THEN concat(pg_get_expr(polqual, c.oid), ';', pg_get_expr(polwithcheck, c.oid)) END
              FROM pg_policy JOIN pg_class c ON c.oid = polrelid WHERE %s
            UNION ALL SELECT concat_ws(' ', 'writes', adrelid, oid),
                (SELECT relname FROM pg_class WHERE oid = adrelid), pg_get_expr(adbin, adrelid)
              FROM pg_attrdef WHERE oid >= 16384 AND %s
            UNION ALL SELECT concat_ws(' ', CASE conrelid WHEN 0 THEN 'alike' ELSE 'writes' END, greatest(conrelid, contypid), oid),
                coalesce((SELECT relname FROM pg_class WHERE oid = conrelid), (SELECT typname FROM pg_type WHERE oid = contypid)),
                pg_get_expr(conbin, conrelid)
              FROM pg_constraint WHERE oid >= 16384 AND CASE contypid WHEN 0 THEN %s ELSE %s END
            UNION ALL SELECT DISTINCT 'sees', relname, ''
              FROM pg_proc p, regexp_split_to_table(lower(prosrc), '[^[:alnum:]_]+') word, pg_class c
              WHERE p.oid >= 16384 AND provolatile = 'i' AND prosrc ~* 'from|table' AND relname = word::name
                AND c.oid >= 16384 AND (relkind = 'v' OR relrowsecurity)
            UNION ALL SELECT 'built-in', proname, '' FROM pg_proc WHERE oid < 16384 AND %s
            """.formatted(
                    callsStateful("concat(ev_qual, ev_action)"),
                    isNoPlainRead("concat(ev_qual, ev_action)"),
                    callsStateful("concat(polqual, polwithcheck)"),
                    isNoPlainRead("concat(polqual, polwithcheck)"),
                    callsStateful("adbin::text"),
                    callsStateful("conbin::text"),
                    isNoPlainRead("conbin::text"),
                    WRITING));

    /** The constants that views and policies pass to current_setting. Spelling their SQL would wait for locks on tables. */
    private static final String READ_SETTINGS = encoded("""
            SELECT DISTINCT '', '', call[1] FROM (
                SELECT concat(polqual, polwithcheck) FROM pg_policy
                UNION SELECT concat(ev_qual, ev_action) FROM pg_rewrite WHERE oid >= 16384) o(tree),
              regexp_matches(tree, ':funcid (?:2077|3294) [^{]*[{]CONST [^[}]*[[]([- 0-9]+)', 'g') call
            ORDER BY 3 LIMIT 1000
            """);

    /** The routines that are no extension's, and that a read can run with no call in its text, or by what looks like a built-in function. */
    private static final String UNSEEN_CALLS = encoded("""
            SELECT '', proname, CASE WHEN is_disguised THEN 'routine' END FROM (
              SELECT p.oid, proname, EXISTS (SELECT FROM pg_proc twin WHERE twin.proname = p.proname AND twin.oid < 16384)
                  OR (pronargs - pronargdefaults <= 1 AND (SELECT typtype FROM pg_type WHERE oid = proargtypes[0]) IN ('c', 'p'))
                FROM pg_proc p WHERE p.oid >= 16384 AND prolang NOT IN (12, 13)) own(id, proname, is_disguised),
              LATERAL (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = id AND deptype = 'e' HAVING count(*) = 0) free
            WHERE is_disguised OR EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_proc'::regclass AND refobjid = id
              AND classid NOT IN ('pg_trigger'::regclass, 'pg_attrdef'::regclass))
            """);

    private CatalogQueries() {}

    /** Runs a query, and passes on its rows or its error. */
    static void ask(
            BiConsumer<OwnQuery, Consumer<OwnQuery>> server,
            OwnQuery query,
            Consumer<PgError> onFailure,
            Consumer<List<List<@Nullable String>>> onRows) {
        server.accept(query, done -> {
            PgError error = done.error();
            if (error != null) {
                onFailure.accept(error);
            } else {
                onRows.accept(
                        done.rows().stream().filter(row -> row.size() == 3).toList());
            }
        });
    }

    /** Rows of an oid, a name and how, for whatever lets a read run one of the names. */
    static OwnQuery usesInReads(Set<String> names) {
        return byIndexes(begin()).prepare(USES_IN_READS).execute(hexadecimal(names));
    }

    /** Rows whose second column is a routine's name, and whose third is {@link #ROUTINE} if that name alone may call it. */
    static OwnQuery unseenCalls() {
        return begin().prepare(UNSEEN_CALLS).execute();
    }

    /** Rows of the used name, its user, and how. */
    static OwnQuery uses(Set<String> names) {
        return byIndexes(begin()).prepare(USES).execute(hexadecimal(names));
    }

    /** Rows of an oid with a kind, its volatility ("t" follows for a trigger's, and the names in its SET clauses), a schema's oid, {@link #PARAMETERS} and a language, a name, and a body. With no oids, of every routine. */
    static OwnQuery routines(List<Long> oids, long afterOid) {
        return begin().prepare(ROUTINES)
                .execute(oids.stream().map(String::valueOf).collect(Collectors.joining(",")), Long.toString(afterOid));
    }

    /** Rows of how and the oids of a relation or domain and of any default or check, that owner's name, and SQL. */
    static OwnQuery expressions() {
        return begin().prepare(EXPRESSIONS).execute();
    }

    /** Rows whose third column is a text constant, as an expression's tree spells it. */
    static OwnQuery readSettings() {
        return begin().prepare(READ_SETTINGS).execute();
    }

    static OwnQuery begin() {
        OwnQuery query = OwnQuery.inBlock();
        NEUTRAL_SETTINGS.forEach(sql -> query.prepare(sql).execute());
        return query;
    }

    /** The planner cannot know how few names are wanted, and would read whole catalogs. */
    private static OwnQuery byIndexes(OwnQuery query) {
        return query.prepare("SET LOCAL enable_hashjoin = off")
                .execute()
                .prepare("SET LOCAL enable_mergejoin = off")
                .execute();
    }

    /** A condition on the text of an expression's tree. */
    static String callsStateful(String tree) {
        return tree + " ~ " + callsOf(isStateful());
    }

    private static String isNoPlainRead(String tree) {
        return "%s ~ (':hasForUpdate true|' || %s || '|' || %s)"
                .formatted(tree, SEES_ITS_REQUEST, callsOf(isStateful() + " OR " + WRITING));
    }

    private static String isStateful() {
        return "proname = ANY ('{%s}')".formatted(STATEFUL);
    }

    /** A pattern for a call of any built-in function that meets the condition. */
    private static String callsOf(String condition) {
        return "(SELECT ':funcid (?:' || string_agg(oid::text, '|') || ') ' FROM pg_proc WHERE (%s) AND oid < 16384)"
                .formatted(condition);
    }

    /** A query for the names in a parameter that {@link #hexadecimal} has written. */
    static String namesIn(String parameter) {
        return "SELECT convert_from(decode(digits, 'hex'), getdatabaseencoding())::name"
                + " FROM unnest(string_to_array(%s, ',')) digits".formatted(parameter);
    }

    static String hexadecimal(Set<String> names) {
        return names.stream()
                .filter(name -> !name.isEmpty())
                .map(CatalogQueries::hexadecimal)
                .collect(Collectors.joining(","));
    }

    static String hexadecimal(String name) {
        return HexFormat.of().formatHex(name.getBytes(ISO_8859_1));
    }

    static String encoded(String rows) {
        return Stream.of("a", "b", "c")
                .map("convert_to(coalesce(%s::text, ''), getdatabaseencoding())"::formatted)
                .collect(Collectors.joining(", ", "SELECT ", " FROM (" + rows + ") found(a, b, c)"));
    }
}
