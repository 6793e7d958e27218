package pgring.routines;

import static java.util.Objects.requireNonNull;
import static pgring.routines.CatalogQueries.begin;
import static pgring.routines.CatalogQueries.encoded;
import static pgring.routines.CatalogQueries.hexadecimal;
import static pgring.routines.CatalogQueries.namesIn;

import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.OwnQuery;

/**
 * The SQL that shows whether a catalog has changed. It runs every second, so it never scans a catalog that has rows for every
 * table. The first column of a row is one of the constants.
 */
final class WatchQueries {
    /** Which server answers, and its snapshot. */
    static final String MOMENT = "moment";

    /** A catalog, and a checksum of its rows' versions. */
    static final String VERSION = "version";

    /** The largest CACHE of the sequences that were read, or nothing, and whether the catalog is too large to read whole. */
    static final String SEQUENCES = "sequences";

    /** A checksum of the objects that have the given names, and of what depends on them. */
    static final String ANCHORS = "anchors";

    /** The oid of a default or check that calls a built-in function with session state. */
    static final String EXPRESSION = "expression";

    /** The oid and name of a relation or domain. */
    static final String OWNER = "owner";

    /** Where the oid counter stood at the last checkpoint, and the next transaction id. */
    static final String COUNTERS = "counters";

    /** A standby's snapshot does not list the running transactions, so there the position in the log tells of a commit. */
    private static final String NOW = """
            SELECT 'moment', concat(extract(epoch FROM pg_postmaster_start_time()), current_database()),
              concat(pg_current_snapshot(), ' ', CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() END)
            """;

    /** A row's xmin changes whenever it does. The difference of two ages is its number, and much cheaper than a cast. */
    private static final String VERSIONS = Stream.of(
                            "pg_proc WHERE oid",
                            "pg_rewrite WHERE oid",
                            "pg_policy WHERE oid",
                            "pg_operator WHERE oid",
                            "pg_cast WHERE oid",
                            "pg_constraint WHERE contypid")
                    .map("""
                        SELECT 'version', '%1$s', sum(hashint8(((SELECT age('3'::xid)::int8) - age(xmin)) & 4294967295))::text
                        FROM %1$s >= 16384 UNION ALL
                        """::formatted)
                    .collect(Collectors.joining())
            + """
            SELECT 'sequences', max(seqcache)::text,
              (count(*) = 2000 OR pg_relation_size('pg_attrdef') + pg_relation_size('pg_constraint') > 1000000)::text
            FROM (SELECT seqcache FROM pg_sequence LIMIT 2000) first
            """;

    private static final String DEPENDENTS = encoded("""
            SELECT 'anchors', count(*), sum(hashint8(hashname(name) + id::int8
              + coalesce((SELECT sum(hashoid(objid) + CASE classid WHEN 'pg_trigger'::regclass THEN xmin::text::int8 ELSE 0 END)::int8
                FROM pg_depend WHERE refclassid = class AND refobjid = id), 0)
              + coalesce((SELECT sum(hashoid(inhparent)) FROM pg_inherits WHERE inhrelid = id), 0)))
            FROM (SELECT tableoid, oid, proname FROM pg_proc WHERE proname = ANY (ARRAY(%s))
              UNION ALL SELECT tableoid, oid, relname FROM pg_class WHERE relname = ANY (ARRAY(%s))
              UNION ALL SELECT tableoid, oid, typname FROM pg_type WHERE typname = ANY (ARRAY(%s)) AND typrelid = 0
              ) target(class, id, name)
            """.formatted(namesIn("$1"), namesIn("$2"), namesIn("$3")));

    /**
     * Of the rows whose oid is from $1 to $2, those written since transaction $3. An expression is never changed in place.
     * OFFSET spares the older rows from being taken apart.
     */
    private static final String NEW_EXPRESSIONS = encoded("""
            SELECT 'expression', oid, '' FROM (
              SELECT oid, adbin FROM pg_attrdef WHERE %1$s UNION ALL SELECT oid, conbin FROM pg_constraint WHERE %1$s OFFSET 0
              ) o(oid, tree) WHERE %2$s
            """.formatted(
                    "oid BETWEEN $1::text::oid AND $2::text::oid AND age(xmin) <= (SELECT age($3::text::xid))",
                    CatalogQueries.callsStateful("tree::text")));

    private static final String KNOWN_OBJECTS = encoded("""
            SELECT 'expression', oid, '' FROM pg_attrdef WHERE oid = ANY (string_to_array($1, ',')::oid[])
            UNION ALL SELECT 'expression', oid, '' FROM pg_constraint WHERE oid = ANY (string_to_array($1, ',')::oid[])
            UNION ALL SELECT 'owner', oid, relname FROM pg_class WHERE oid = ANY (string_to_array($2, ',')::oid[])
            UNION ALL SELECT 'owner', oid, typname FROM pg_type WHERE oid = ANY (string_to_array($2, ',')::oid[])
            """);

    private static final String ALL_SEQUENCES = encoded("SELECT 'sequences', max(seqcache), true FROM pg_sequence");

    private static final String CHECKPOINT = encoded("""
            SELECT 'counters', next_oid, xmax::text::int8 + age(xmax::xid)
            FROM pg_control_checkpoint(), pg_snapshot_xmax(pg_current_snapshot()) xmax
            """);

    private WatchQueries() {}

    static OwnQuery moment() {
        return begin().prepare(encoded(NOW)).execute();
    }

    /** The moment comes first, so that the statements after it see at least what it does. */
    static OwnQuery versions() {
        return moment().prepare(encoded(VERSIONS)).execute();
    }

    /** A name is looked for among relations and types only if it may have been found as one. */
    static void addAnchors(OwnQuery query, Evidence.Sources sources) {
        Set<String> relations = new HashSet<>(sources.owners().values());
        relations.retainAll(sources.touching());
        Set<String> types = new HashSet<>(relations);
        for (List<@Nullable String> use : sources.uses()) {
            (CatalogQueries.ALWAYS.equals(use.get(2)) || CatalogQueries.IN_DOMAIN.equals(use.get(2))
                            ? types
                            : relations)
                    .add(requireNonNull(use.get(1)));
        }
        query.prepare(DEPENDENTS).execute(hexadecimal(sources.touching()), hexadecimal(relations), hexadecimal(types));
    }

    static void addNewExpressions(OwnQuery query, long firstOid, long lastOid, long sinceXid) {
        query.prepare(NEW_EXPRESSIONS)
                .execute(Long.toString(firstOid), Long.toString(lastOid), Long.toString(sinceXid));
    }

    /** Rows for those of them that still exist. */
    static void addKnownObjects(OwnQuery query, Collection<String> expressionOids, Collection<String> ownerOids) {
        query.prepare(KNOWN_OBJECTS).execute(String.join(",", expressionOids), String.join(",", ownerOids));
    }

    /** For a large catalog. The second statement fails where the role may not read the control file. */
    static OwnQuery survey() {
        return begin().prepare(ALL_SEQUENCES).execute().prepare(CHECKPOINT).execute();
    }
}
