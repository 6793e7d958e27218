package pgring.routines;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.agrona.collections.LongHashSet;
import pgring.sql.Reach;
import pgring.sql.Vocabulary;

/**
 * Sorts a database's routines into those that may write, those that are proved to only read, and the rest. It goes by the
 * words in their bodies, which errs towards writing.
 */
final class Writers {
    /** Calls that are nested deeper are not followed, and then every routine may write. */
    private static final int MAX_DEPTH = 64;

    /** PostgreSQL allows these only in a volatile routine. */
    private static final LongHashSet WRITING_STATEMENTS = hashes("""
            insert update delete merge truncate create alter drop grant revoke comment security refresh reindex cluster
            analyze import reassign lock share notify listen call copy commit rollback""");

    /** These may write in any routine, and are not among its calls. */
    private static final LongHashSet WRITING =
            hashes("execute nextval setval pg_notify txid_current pg_current_xact_id");

    /** Code that could tell how it is run: in a batch, or in a read-only transaction as on a replica. */
    private static final Pattern SEES_ITS_REQUEST = Pattern.compile("""
            (?ix) pg_settings | pg_show_all_settings | transaction_read_only | \\bshow\\s++all\\b | statement_timestamp
            | pg_stat_(?:get_|get_backend_)?activity | pg_cursor | pg_prepared_statement | current_query
            | current_setting (?! "?\\s*+\\(\\s*+' (?: \\w++\\. | \\w++'\\s*+(?:::text)?[,)] ) )""");

    private static final LongHashSet SEEING_SESSION =
            hashes("current_setting pg_settings show current_user current_role session_user user current_schema");

    /** Their results would tell a replica from the primary. */
    private static final LongHashSet REPORTING = hashes("version pg_backend_pid pg_is_in_recovery pg_sleep");

    /** In PL/pgSQL these may stand before a parenthesis without calling anything. */
    private static final LongHashSet KEYWORDS =
            hashes("if elsif while return query perform assert into strict default with");

    @SuppressWarnings("ArrayRecordComponent") // Never compared. Sets would take several times the memory.
    private record Routine(
            long oid, String name, long hash, long[] words, long[] calls, boolean provable, char volatility) {}

    private final List<Routine> routines = new ArrayList<>();
    private final LongHashSet writing = new LongHashSet();
    private final LongHashSet seeing = new LongHashSet();
    private final LongHashSet builtIns = new LongHashSet();
    private final Set<String> callable = new HashSet<>();
    private final Set<String> unannounced = new HashSet<>();

    /** A built-in function that may write. They must be known before any routine. */
    void addBuiltIn(String name) {
        builtIns.add(Reach.hashOf(name));
    }

    /** A relation whose rows may depend on the session. */
    void addSeeingRelation(String name) {
        seeing.add(Reach.hashOf(name));
    }

    /** A routine or aggregate that a query can call, unlike a trigger's. */
    void addCallable(String name) {
        callable.add(name);
    }

    Set<String> callableWriters() {
        return callable.stream()
                .filter(name -> writing.contains(Reach.hashOf(name)))
                .collect(Collectors.toSet());
    }

    /** A routine is provable if its body is all that a call of its name can run. */
    void add(long oid, String name, String code, Vocabulary body, boolean provable, char volatility) {
        Routine routine = new Routine(
                oid, name, Reach.hashOf(name), toArray(body.words), toArray(body.calls), provable, volatility);
        routines.add(routine);
        if (holdsAny(WRITING, routine.words)
                || holdsAny(builtIns, routine.calls)
                || SEES_ITS_REQUEST.matcher(code).find()
                || (volatility == 'v' && holdsAny(WRITING_STATEMENTS, routine.words))) {
            addWriter(name);
        }
    }

    /** The oids of the routines whose bodies have one of these names. */
    List<Long> mentioning(Set<String> names) {
        LongHashSet wanted = new LongHashSet();
        names.forEach(name -> wanted.add(Reach.hashOf(name)));
        return routines.stream()
                .filter(routine -> holdsAny(wanted, routine.words))
                .map(Routine::oid)
                .toList();
    }

    /** A routine or view that may write, or that must run as if it did. */
    void addWriter(String name) {
        if (writing.add(Reach.hashOf(name))) {
            unannounced.add(name);
        }
    }

    /** Follows the writers to the routines that mention them, and returns all that it has not returned before. */
    Set<String> takeNew() {
        spread(writing, this::addWriter);
        Set<String> taken = Set.copyOf(unannounced);
        unannounced.clear();
        return taken;
    }

    /** Those that are marked IMMUTABLE, so that a plan holds their result, although they read the session or call one that does. */
    List<String> folded() {
        seeing.addAll(SEEING_SESSION);
        spread(seeing, name -> seeing.add(Reach.hashOf(name)));
        return routines.stream()
                .filter(routine -> routine.volatility == 'i' && seeing.contains(routine.hash))
                .map(Routine::name)
                .toList();
    }

    /** Those that call only each other and simple built-in functions, and are not among the excluded. */
    long[] readers(Set<String> excluded) {
        LongHashSet readers = new LongHashSet();
        routines.forEach(routine -> readers.add(routine.hash));
        for (int depth = 0; depth < MAX_DEPTH; depth++) {
            int before = readers.size();
            for (Routine routine : routines) {
                if (readers.contains(routine.hash)
                        && (excluded.contains(routine.name) || !onlyReads(routine, readers))) {
                    readers.remove(routine.hash);
                }
            }
            if (readers.size() == before) {
                return toArray(readers);
            }
        }
        return new long[0];
    }

    /** Has every routine added to the set that mentions a member of it, directly or through others. */
    private void spread(LongHashSet members, Consumer<String> add) {
        for (int depth = 0, before = -1; members.size() > before; depth++) {
            before = members.size();
            for (Routine routine : routines) {
                if (!members.contains(routine.hash) && (depth == MAX_DEPTH || holdsAny(members, routine.words))) {
                    add.accept(routine.name);
                }
            }
        }
    }

    private boolean onlyReads(Routine routine, LongHashSet readers) {
        return routine.provable
                && !writing.contains(routine.hash)
                && !holdsAny(REPORTING, routine.words)
                && Arrays.stream(routine.calls).allMatch(call -> readers.contains(call) || KEYWORDS.contains(call));
    }

    private static boolean holdsAny(LongHashSet set, long[] hashes) {
        for (long hash : hashes) {
            if (set.contains(hash)) {
                return true;
            }
        }
        return false;
    }

    private static long[] toArray(LongHashSet set) {
        return set.stream().mapToLong(Long::longValue).toArray();
    }

    private static LongHashSet hashes(String words) {
        LongHashSet set = new LongHashSet();
        Arrays.stream(words.split("\\s+", -1)).forEach(word -> set.add(Reach.hashOf(word)));
        return set;
    }
}
