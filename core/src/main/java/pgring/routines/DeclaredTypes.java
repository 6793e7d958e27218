package pgring.routines;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.OwnQuery;
import pgring.sql.Declarations;

/**
 * What the names in the declarations of a database's PL/pgSQL routines stood for at one look. No DISCARD makes a backend look them up
 * again, so it matters where they differ between schemas, and when they change.
 *
 * @param parted the routines whose variables get other types under another search_path
 * @param changes how many looks have found a meaning changed
 * @param snapshot under which nothing can have changed since
 */
record DeclaredTypes(
        Map<Declarations.Type, Meaning> meanings, Set<String> parted, long changes, String snapshot, long dueNs) {
    static final DeclaredTypes NONE = new DeclaredTypes(Map.of(), Set.of(), 0, "", Long.MIN_VALUE);

    /** Each name and each type that has it puts the next look off by this, so that PostgreSQL's work does not grow with them. */
    private static final long PAUSE_PER_ROW_NS = 2_000_000;

    /** A name, and for each routine that declares it, in how many schemas that has a copy. None if it has its own search_path. */
    record Use(Declarations.Type type, Map<String, Integer> copies) {
        /** With a copy in each schema that has the type, every copy keeps its own. */
        private int fewestCopies() {
            return copies.values().stream().min(Integer::compare).orElse(Integer.MAX_VALUE);
        }
    }

    /**
     * What one name stands for.
     *
     * @param checksum changes with the type in any schema
     * @param lastOid that of the newest type of that name
     */
    record Meaning(String checksum, String lastOid) {}

    /** Row types with the same columns serve alike, unless a routine or a column has one of them. */
    private static final String MEANINGS = CatalogQueries.encoded("""
            WITH wanted AS MATERIALIZED (
              SELECT place, copies::int, known::oid, convert_from(decode(type, 'hex'), getdatabaseencoding())::name AS type,
                convert_from(decode(field, 'hex'), getdatabaseencoding())::name AS field
              FROM unnest(string_to_array($1, ','), string_to_array($2, ','), string_to_array($3, ','), string_to_array($4, ','))
                WITH ORDINALITY given(type, field, copies, known, place))
            SELECT place, CASE WHEN count(DISTINCT coalesce(meaning, columns)) > 1 THEN count(*) ELSE 0 END || ' ' || count(*),
              concat_ws(' ', max(oid), sum(hashtext(concat(oid, ' ', meaning))),
                sum(CASE WHEN oid <= known THEN hashtext(concat(oid, ' ', meaning)) ELSE 0 END))
            FROM (
              SELECT place, known, oid,
                CASE WHEN field <> '' THEN (SELECT concat_ws(' ', atttypid, atttypmod, attcollation) FROM pg_attribute
                    WHERE attrelid = typrelid AND attname = field)
                  WHEN typrelid = 0 THEN oid::text END AS meaning,
                CASE WHEN coalesce(field, '') = '' AND twins > copies THEN concat((
                  SELECT string_agg(concat_ws(' ', attname, atttypid, atttypmod, attcollation), ',' ORDER BY attnum)
                  FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped),
                  (SELECT min(refobjid) FROM pg_depend WHERE refclassid = 'pg_type'::regclass AND refobjid = twin.oid
                    AND classid <> 'pg_type'::regclass)) END AS columns
              FROM wanted, LATERAL (
                SELECT oid, typrelid, count(*) OVER () AS twins FROM pg_type
                WHERE typname = type AND oid >= 16384
                  AND (SELECT nspname FROM pg_namespace n WHERE n.oid = typnamespace) NOT LIKE 'pg\\_temp\\_%') twin
              OFFSET 0) each
            GROUP BY place
            """);

    OwnQuery query(List<Use> uses) {
        return CatalogQueries.begin()
                .prepare(MEANINGS)
                .execute(
                        joined(uses, use -> CatalogQueries.hexadecimal(use.type.name())),
                        joined(uses, use -> CatalogQueries.hexadecimal(use.type.column())),
                        joined(uses, use -> Integer.toString(use.fewestCopies())),
                        joined(uses, use -> meanings.getOrDefault(use.type, new Meaning("", "0")).lastOid));
    }

    boolean isDue(String nowSnapshot, boolean afterDefinition, long nowNs) {
        return !nowSnapshot.equals(snapshot) && (afterDefinition || nowNs >= dueNs);
    }

    /** Takes the rows of {@link #query}. */
    DeclaredTypes after(List<Use> uses, List<List<@Nullable String>> rows, String nowSnapshot, long nowNs) {
        Map<Declarations.Type, Meaning> found = new HashMap<>();
        Set<String> routines = new HashSet<>();
        long read = uses.size();
        boolean changed = false;
        for (List<@Nullable String> row : rows) {
            Use use = uses.get(Integer.parseInt(requireNonNull(row.get(0))) - 1);
            List<String> counts = List.of(requireNonNull(row.get(1)).split(" ", 2));
            int differing = Integer.parseInt(counts.getFirst());
            List<String> sums = List.of(requireNonNull(row.get(2)).split(" ", 3));
            Meaning meaning = new Meaning(sums.get(1), sums.getFirst());
            read += Integer.parseInt(counts.getLast());
            use.copies.forEach((routine, copies) -> {
                if (copies < differing) {
                    routines.add(routine);
                }
            });
            // A further schema changes nothing that a backend keeps, unless its type differs and so may hide another.
            Meaning old = meanings.get(use.type);
            changed |= old != null && !old.checksum.equals(differing > 0 ? meaning.checksum : sums.getLast());
            found.put(use.type, meaning);
        }
        // A table that no schema has may be each client's temporary one.
        uses.stream()
                .filter(use -> !found.containsKey(use.type)
                        && !use.type.column().isEmpty()
                        && !use.type.name().startsWith("pg_"))
                .forEach(use -> use.copies.keySet().stream()
                        // A routine's own name qualifies its arguments.
                        .filter(routine -> !routine.equals(use.type.name()))
                        .forEach(routines::add));
        // One that has been dropped may come back as another.
        uses.stream()
                .map(Use::type)
                .filter(meanings::containsKey)
                .forEach(type -> found.putIfAbsent(type, meanings.get(type)));
        return new DeclaredTypes(
                Map.copyOf(found),
                Set.copyOf(routines),
                changes + (changed ? 1 : 0),
                nowSnapshot,
                nowNs + read * PAUSE_PER_ROW_NS);
    }

    private static String joined(List<Use> uses, Function<Use, String> part) {
        return uses.stream().map(part).collect(Collectors.joining(","));
    }

    /** Gathers the uses in one reading of the routines. */
    static final class Gathering {
        /** For each type, the schemas of each routine that looks it up by its caller's search_path. */
        private final Map<Declarations.Type, Map<String, Set<String>>> routines = new HashMap<>();

        private final Map<String, Set<String>> makersOfTemporary = new HashMap<>();

        void add(String routine, String schema, Set<Declarations.Type> types, boolean hasOwnPath) {
            for (Declarations.Type type : types) {
                Map<String, Set<String>> schemas = routines.computeIfAbsent(type, _ -> new HashMap<>());
                if (!type.qualified() && !hasOwnPath) {
                    schemas.computeIfAbsent(routine, _ -> new HashSet<>()).add(schema);
                }
            }
        }

        void addTemporary(String routine, Set<String> relations) {
            relations.forEach(name -> makersOfTemporary
                    .computeIfAbsent(name, _ -> new HashSet<>())
                    .add(routine));
        }

        /** The names that a temporary relation would hide. It comes first in any search_path that does not name it. */
        Set<String> bareNames() {
            return routines.keySet().stream()
                    .filter(type -> !type.qualified())
                    .map(Declarations.Type::name)
                    .collect(Collectors.toSet());
        }

        /** The routines that make one of those. */
        Stream<String> hidingTypes() {
            return bareNames().stream().flatMap(name -> makersOfTemporary.getOrDefault(name, Set.of()).stream());
        }

        List<Use> uses() {
            return routines.entrySet().stream()
                    .map(entry -> new Use(
                            entry.getKey(),
                            entry.getValue().entrySet().stream()
                                    .collect(Collectors.toUnmodifiableMap(
                                            Map.Entry::getKey,
                                            copies -> copies.getValue().size()))))
                    .toList();
        }
    }
}
