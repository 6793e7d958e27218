package pgring.sql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/**
 * The names in one database whose mention may touch a session or write, because they are or lead to a routine that does, and
 * the routines that are proved to only read. Names are bare, so any schema's object of that name counts. Immutable.
 */
public final class Reach {
    /** Stands for every statement, as for a cast or an operator, which no name shows. */
    public static final String EVERYWHERE = "";

    private static final long BEYOND_ASCII = 0;
    private static final long LASTING = Effect.BACKEND_STATE | Effect.LOAD;

    /** What a read-back would not find, and so must be assumed of a call that may be of any routine. */
    private static final long UNFINDABLE = LASTING
            | Effect.UNNAMED_SETTING
            | Effect.LOCAL_PARSE_SETTINGS
            | Effect.OWN_PLANS
            | Effect.PATH
            | Effect.OWN_TYPES
            | Effect.UNSEEN_BUILT_IN;

    /** In place of a {@link Verdict#calls}. */
    public static final long ALL_CALLS = -1;

    public static final Reach NONE = new Reach(Map.of());

    /** For a database whose catalog cannot be read. */
    public static final Reach UNKNOWN = new Reach(Map.of(EVERYWHERE, new Entry(Touch.ANYTHING, Touch.ANYTHING)));

    /**
     * What may happen to a session.
     *
     * @param effects bits of {@link Effect}
     * @param settings the custom settings that may be set
     * @param resets the names of {@link Verdict.PossibleReset}s
     */
    public record Touch(long effects, Set<String> settings, Set<String> resets) {
        public static final Touch NOTHING = new Touch(0, Set.of(), Set.of());
        public static final Touch ANYTHING =
                new Touch(Effect.OPAQUE | Effect.RUNS_ROUTINE, Set.of(), Set.of(Verdict.PossibleReset.UNSEEN));
        public static final Touch CALLS = new Touch(Effect.RUNS_ROUTINE, Set.of(), Set.of());
        public static final Touch FOLDS = new Touch(Effect.RUNS_ROUTINE | Effect.OWN_PLANS, Set.of(), Set.of());
        public static final Touch SEEDS = new Touch(Effect.RUNS_ROUTINE | Effect.BACKEND_STATE, Set.of(), Set.of());
        public static final Touch KEEPS_TYPES = new Touch(Effect.RUNS_ROUTINE | Effect.OWN_TYPES, Set.of(), Set.of());
        public static final Touch WRITES = new Touch(Effect.NOT_PLAIN_READ | Effect.RUNS_ROUTINE, Set.of(), Set.of());

        public Touch with(Touch other) {
            return new Touch(effects | other.effects, union(settings, other.settings), union(resets, other.resets));
        }

        public Touch without(long unwanted) {
            return new Touch(effects & ~unwanted, settings, resets);
        }

        /** For a call that no text shows, as in a view. */
        public Touch withUnknownArguments() {
            return (effects & Effect.SPLICED) == 0
                    ? this
                    : new Touch((effects & ~Effect.SPLICED) | Effect.OF_UNKNOWN_SQL, settings, resets);
        }

        boolean showsResets() {
            return resets.size()
                    > (resets.contains(Verdict.PossibleReset.UNSEEN) ? 1 : 0)
                            + (resets.contains(Verdict.PossibleReset.UNREADABLE) ? 1 : 0);
        }

        boolean hasNames() {
            return !settings.isEmpty() || !resets.isEmpty();
        }

        private static Set<String> union(Set<String> some, Set<String> more) {
            Set<String> both = new HashSet<>(some);
            both.addAll(more);
            return Set.copyOf(both);
        }
    }

    /**
     * What one name leads to: in a plain read, such as a view's routines, and in any other statement, such as triggers too.
     *
     * @param isRoutine whether it leads there only as a routine's name
     */
    public record Entry(Touch onRead, Touch onWrite, boolean isRoutine) {
        public static final Entry NOTHING = ofRoutine(Touch.NOTHING);

        public Entry(Touch onRead, Touch onWrite) {
            this(onRead, onWrite, false);
        }

        public static Entry ofRoutine(Touch touch) {
            return new Entry(touch, touch, true);
        }

        public Entry with(Entry other) {
            return new Entry(onRead.with(other.onRead), onWrite.with(other.onWrite), isRoutine && other.isRoutine);
        }

        private boolean has(long anyOf) {
            return (onWrite.effects() & anyOf) != 0;
        }
    }

    private final Map<String, Entry> byName;
    private final byte[] @Nullable [] spellings;
    private final @Nullable Entry[] entries;
    private final @Nullable Entry everywhere;
    private final Set<String> settings = new HashSet<>();
    private final Set<String> resets = new HashSet<>();
    private final Set<String> unseenResets;
    private final int resetsHash;
    private final long ofAnyRoutine;

    /** The pins that a table, a view or the like may lead to, and that no read-back would find. */
    private final long ofAnyRelation;

    /** The names that routines declare as types and that a temporary relation would hide, as by {@link #hashOf}. */
    private final long[] declared;

    /** The bytes of such names depend on an encoding, so any of them stands for all. */
    private final @Nullable Entry beyondAscii;

    private final long[] readers;

    /** The routines that may write. A text can call one by a built-in function's name, or as if it were a column. */
    private final long[] writers;

    private final boolean touchesSessions;
    private final int hashCode;

    public Reach(Map<String, Entry> byName) {
        this(byName, new long[0], Set.of(), Set.of(), new long[0]);
    }

    /** Names have one char for each byte. The readers and the declared names are given as by {@link #hashOf}. */
    public Reach(
            Map<String, Entry> byName, long[] readers, Set<String> writers, Set<String> unseenResets, long[] declared) {
        this.declared = Arrays.stream(declared).sorted().toArray();
        this.writers = writers.stream()
                .mapToLong(name -> isAscii(name) ? hashOf(name) : BEYOND_ASCII)
                .distinct()
                .sorted()
                .toArray();
        this.readers = Arrays.stream(readers).sorted().toArray();
        touchesSessions = byName.values().stream()
                .anyMatch(entry -> (entry.onWrite().effects() & ~(Touch.WRITES.effects() | Effect.OWN_PLANS)) != 0);
        ofAnyRoutine = byName.values().stream()
                .mapToLong(entry -> entry.onWrite().withUnknownArguments().effects() & UNFINDABLE)
                .reduce(0, (some, more) -> some | more);
        ofAnyRelation = byName.values().stream()
                .filter(entry -> !entry.isRoutine())
                .mapToLong(entry -> (entry.has(LASTING) ? Effect.BACKEND_STATE : 0)
                        | (entry.onWrite().effects() & Effect.UNNAMED_SETTING))
                .reduce(0, (some, more) -> some | more);
        hashCode = 31 * byName.hashCode() + Arrays.hashCode(this.readers);
        this.byName = Map.copyOf(byName);
        int slots = BitUtil.findNextPositivePowerOfTwo(byName.size() * 4 + 1);
        spellings = new byte[slots][];
        entries = new Entry[slots];
        Entry foreign = null;
        for (Map.Entry<String, Entry> named : byName.entrySet()) {
            byte[] spelling = named.getKey().getBytes(ISO_8859_1);
            int slot = Long.hashCode(hashOf(spelling, spelling.length));
            if (!isAscii(spelling, spelling.length)) {
                foreign = named.getValue().with(requireNonNullElse(foreign, Entry.NOTHING));
            }
            while (entries[slot & (slots - 1)] != null) {
                slot++;
            }
            spellings[slot & (slots - 1)] = spelling;
            entries[slot & (slots - 1)] = named.getValue();
            settings.addAll(named.getValue().onWrite().settings());
            resets.addAll(named.getValue().onWrite().resets());
        }
        this.unseenResets = Touch.union(
                unseenResets, resets.contains(Verdict.PossibleReset.UNSEEN) ? Touch.ANYTHING.resets() : Set.of());
        resetsHash = resets.hashCode() + 31 * this.unseenResets.hashCode();
        beyondAscii = foreign;
        everywhere = byName.get(EVERYWHERE);
    }

    public static long hashOf(String rawName) {
        return hashOf(rawName.getBytes(ISO_8859_1), rawName.length());
    }

    /** The bits that stand for a name in a Bloom filter. */
    static long filterOf(long hash) {
        return (1L << (hash >>> 32)) | (1L << hash);
    }

    /** FNV-1a. */
    static long hashOf(byte[] name, int length) {
        long hash = 0xcbf29ce484222325L;
        for (int i = 0; i < length; i++) {
            hash = (hash ^ (name[i] & 0xff)) * 0x100000001b3L;
        }
        return hash;
    }

    /** For when the catalog cannot be read any more: anything may happen, and what was known to pin or be set still does. */
    public Reach orAnything() {
        Map<String, Entry> all = new HashMap<>(byName);
        UNKNOWN.byName.forEach((name, entry) -> all.merge(name, entry, Entry::with));
        return new Reach(all, new long[0], Set.of(), unseenResets, declared);
    }

    public boolean touchesSessions() {
        return touchesSessions;
    }

    /** Whether SQL that was judged by the other may have left more in a session than was seen. */
    public boolean revises(Reach other) {
        return !equals(other) && touchesSessions && !byName.equals(other.byName);
    }

    /** Whether SQL that was judged by the other may have left plans that hold its client's settings unseen. */
    public boolean revisesPlans(Reach other) {
        return addsTo(other, Effect.OWN_PLANS);
    }

    /** The same for the types of routines' variables. */
    public boolean revisesTypes(Reach other) {
        return addsTo(other, Effect.OWN_TYPES);
    }

    /** The same for a setting whose name is computed. */
    public boolean revisesUnnamedSettings(Reach other) {
        return addsTo(other, Effect.UNNAMED_SETTING);
    }

    /** The same for what only the end of the backend removes, after a call of the routines in this {@link Verdict#calls}. */
    public boolean revisesBackendState(Reach other, long calls) {
        return (ofAnyRoutine & LASTING) != 0
                && !equals(other)
                && byName.entrySet().stream()
                        .filter(named -> !named.getValue().isRoutine()
                                || !isAscii(named.getKey())
                                || (filterOf(hashOf(named.getKey())) & ~calls) == 0)
                        .anyMatch(named -> {
                            long before = other.lastingOf(other.byName.getOrDefault(named.getKey(), Entry.NOTHING));
                            return (before & LASTING) == 0 && (lastingOf(named.getValue()) & ~before) != 0;
                        });
    }

    /** The effects of a call that may be of any of its routines, besides those that a read-back finds. */
    public long ofAnyRoutine() {
        return ofAnyRoutine;
    }

    /** Those of any code that cannot be read. They do not pin. */
    long ofUnseenCode() {
        return ofAnyRoutine & Effect.OWN_TYPES;
    }

    /** What else SQL with these effects may reach, since dynamic SQL can name any relation. */
    public long ofDynamicSql(long effects) {
        return (effects & Effect.DYNAMIC_SQL) != 0 ? ofAnyRelation : 0;
    }

    /** Whether the word names what may do more than a read-back finds. */
    boolean leadsToUnfindable(Text word) {
        Entry entry = find(word);
        return entry != null && entry.has(UNFINDABLE | Effect.SPLICED);
    }

    /** The ways in which a name with this entry may leave what only the end of the backend removes. */
    private long lastingOf(Entry entry) {
        long effects = entry.onWrite().effects();
        return (effects | ofDynamicSql(effects)) & (LASTING | Effect.SPLICED);
    }

    boolean declares(Text name) {
        return Arrays.binarySearch(declared, name.hash()) >= 0;
    }

    /** Whether some name has one of these effects here, and none of them there. */
    private boolean addsTo(Reach other, long effects) {
        return (ofAnyRoutine & effects) != 0
                && !equals(other)
                && byName.entrySet().stream()
                        .anyMatch(named -> named.getValue().has(effects)
                                && !other.byName
                                        .getOrDefault(named.getKey(), Entry.NOTHING)
                                        .has(effects));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof Reach that
                        && hashCode == that.hashCode
                        && byName.equals(that.byName)
                        && unseenResets.equals(that.unseenResets)
                        && Arrays.equals(declared, that.declared)
                        && Arrays.equals(readers, that.readers)
                        && Arrays.equals(writers, that.writers));
    }

    @Override
    public int hashCode() {
        return hashCode;
    }

    boolean onlyReads(long routine) {
        return Arrays.binarySearch(readers, routine) >= 0;
    }

    /** Whether the word names a routine that may write. Allocates nothing. */
    boolean mayWrite(Text word) {
        return writers.length > 0
                && Arrays.binarySearch(writers, isAscii(word.bytes, word.length) ? word.hash() : BEYOND_ASCII) >= 0;
    }

    public Map<String, Entry> byName() {
        return byName;
    }

    /** Every custom setting that any of its routines may set. */
    public Set<String> settings() {
        return Collections.unmodifiableSet(settings);
    }

    /** Every setting that any of its routines may reset. */
    public Set<String> resets() {
        return Collections.unmodifiableSet(resets);
    }

    /** The {@link Verdict.PossibleReset#unseen} resets of its routines, views and the like, including those that leave nothing else. */
    public Set<String> unseenResets() {
        return unseenResets;
    }

    /** Tells without allocating whether the resets of either kind have changed. It is 0 if there are none. */
    public int resetsHash() {
        return resetsHash;
    }

    @Nullable
    Entry everywhere() {
        return everywhere;
    }

    /** Allocates nothing. */
    @Nullable
    Entry find(Text word) {
        if (byName.isEmpty()) {
            return null;
        }
        if (beyondAscii != null && !isAscii(word.bytes, word.length)) {
            return beyondAscii;
        }
        int hash = Long.hashCode(word.hash());
        for (int slot = hash & (entries.length - 1); entries[slot] != null; slot = (slot + 1) & (entries.length - 1)) {
            byte[] spelling = requireNonNull(spellings[slot]);
            if (spelling.length == word.length && word.startsWith(spelling)) {
                return entries[slot];
            }
        }
        return null;
    }

    private static boolean isAscii(String rawName) {
        return isAscii(rawName.getBytes(ISO_8859_1), rawName.length());
    }

    private static boolean isAscii(byte[] name, int length) {
        for (int i = 0; i < length; i++) {
            if (name[i] < 0) {
                return false;
            }
        }
        return true;
    }
}
