package pgring.sql;

import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.agrona.AsciiSequenceView;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.dynamic.BuiltSql;
import pgring.sql.Verdict.BoundSetting;
import pgring.sql.Verdict.PossibleReset;
import pgring.sql.Verdict.StatementUse;

/** Collects the verdict on one text. */
final class Findings {
    /** The most names that one verdict carries. */
    static final int MAX_NAMES = 1024;

    /** What is assumed of a text that cannot be followed. */
    static final long ANYTHING = Effect.SETTINGS
            | Effect.LOCAL_PARSE_SETTINGS
            | Effect.UNNAMED_SETTING
            | Effect.BACKEND_STATE
            | Effect.OWN_PLANS
            | Effect.TEMP_OBJECT
            | Effect.ADVISORY_LOCK
            | Effect.HELD_CURSOR
            | Effect.SQL_PREPARE
            | Effect.OPAQUE
            | Effect.UNSEEN_BUILT_IN
            | Effect.LOGINS
            | Effect.NOT_ONLY_LISTEN
            | Effect.RUNS_ROUTINE
            | Effect.NOT_PLAIN_READ;

    /** These pin on the scanner's word alone, since the server cannot be asked. */
    private static final long UNVERIFIABLE = Effect.UNNAMED_SETTING | Effect.LOAD | Effect.BACKEND_STATE;

    /** So a column that is named like a routine does not bring them. */
    private static final long SURE_PINS = UNVERIFIABLE | Effect.UNKNOWN_SQL | Effect.DYNAMIC_SQL;

    private static final PossibleReset UNSEEN = new PossibleReset(PossibleReset.UNSEEN, 0);

    private static final int CACHE_BITS = 12;
    private static final int CACHE_PROBES = 8;

    /** Verdicts without names, shared by all shards. They are immutable, so a race only loses an entry. */
    private static final @Nullable Verdict[] CACHE = new Verdict[(1 << CACHE_BITS) + CACHE_PROBES];

    private static final class Names {
        final Set<String> custom = new LinkedHashSet<>();
        final Set<PossibleReset> resets = new LinkedHashSet<>();
        final List<BoundSetting> bound = new ArrayList<>();
        final List<StatementUse> uses = new ArrayList<>();
        final List<String> unlistened = new ArrayList<>();
        final List<String> databases = new ArrayList<>();
        final List<Command> commands = new ArrayList<>();

        /** Found in the strings of a DO block, which may be mere data. */
        final Set<PossibleReset> doubtedResets = new LinkedHashSet<>();

        /** The settings that the statement at hand gives a computed value. */
        final Set<String> computed = new LinkedHashSet<>();

        boolean hasSureReset;

        void addReset(String name, int valueParameter) {
            resets.add(new PossibleReset(name, valueParameter));
            hasSureReset |= valueParameter == 0;
        }

        int count() {
            return custom.size()
                    + resets.size()
                    + doubtedResets.size()
                    + computed.size()
                    + bound.size()
                    + uses.size()
                    + unlistened.size()
                    + databases.size()
                    + commands.size();
        }
    }

    ClientEncoding encoding = ClientEncoding.UTF8;
    boolean standardStrings = true;
    /** Whether a DO block has a statement that runs a string. */
    boolean runsStrings;

    /** Whether the string at hand has a SET whose name is computed. It may be that of an UPDATE in another string. */
    boolean hasOpenSet;

    /** Whether the string at hand is run as it starts, with other parts that may be the word DEFAULT. */
    boolean valuesMayBeDefault;

    /** Whether strings inside code are scanned as code too. */
    boolean readsNestedStrings = true;

    /** Whether the last string in code is the body of a DO. */
    boolean inNestedBlock;

    /** How many strings inside code are being scanned. */
    int openStrings;

    boolean findsSavepoints;
    boolean findsEveryReset;

    /** Counts the places that may reset a setting. */
    int resetsSeen;

    /** The {@link Effect#SPLICED} bits of the routine that the last word names. */
    long splicedByWord;

    boolean goesOnAfterReset;

    /** Whether this is a routine's body, or a top-level statement is a query, a change of rows, a COPY, a DO or a CALL. */
    boolean evaluates;

    /** Whether it has a CALL, or code with a COMMIT or ROLLBACK. Dynamic SQL can do neither. */
    boolean mayCommit;

    /** Whether it has a DO at the top level. */
    boolean hasBlock;

    Reach reach = Reach.NONE;

    /** Takes the words of a routine's body. */
    @Nullable
    Vocabulary vocabulary;

    /** Whether a string would end elsewhere under the other value of standard_conforming_strings. */
    boolean dependsOnStringSyntax;

    private final UnsafeBuffer settingBytes = new UnsafeBuffer();
    private final AsciiSequenceView settingName = new AsciiSequenceView();
    private long subjects;
    private long calls;
    private boolean mayDraw;

    /** What the text's names lead to, if it turns out to be a plain read and if not. */
    private long reachedOnRead;

    private long reachedOnWrite;

    /** What the last word adds to that if it is called. */
    private long ifCalled;

    private final Set<Reach.Entry> reachedSettings = Collections.newSetFromMap(new IdentityHashMap<>(4));

    private long effects;
    private long effectsIfStringsRun;
    private @Nullable Names names;

    void reset() {
        effects = 0;
        effectsIfStringsRun = 0;
        subjects = 0;
        calls = 0;
        mayDraw = false;
        dependsOnStringSyntax = false;
        runsStrings = false;
        evaluates = false;
        mayCommit = false;
        hasBlock = false;
        openStrings = 0;
        goesOnAfterReset = false;
        hasOpenSet = false;
        reachedOnRead = 0;
        reachedOnWrite = 0;
        if (!reachedSettings.isEmpty()) {
            reachedSettings.clear();
        }
        names = null;
    }

    void onWord(Text word) {
        Reach.Entry entry = reach.find(word);
        // A string may be given to a call as its name.
        ifCalled = entry != null && entry.isRoutine() && openStrings == 0
                ? entry.onWrite().effects() & SURE_PINS
                : 0;
        splicedByWord = entry == null ? 0 : entry.onWrite().effects() & Effect.SPLICED;
        onReached(entry, ifCalled | Effect.SPLICED);
        if (vocabulary != null) {
            vocabulary.words.add(word.hash());
            if (Words.find(word) == Token.PG_NAME) {
                // What it shows may depend on the server that is asked.
                vocabulary.calls.add(word.hash());
            }
        }
    }

    /** The last word stands where it would be called, if it is a routine's name. */
    void onCallSyntax() {
        reachedOnRead |= ifCalled;
        reachedOnWrite |= ifCalled;
    }

    /** A function that may be a user's. */
    void call(Text name, boolean mayCallNextval, boolean isOnlyNamed) {
        long hash = name.hash();
        calls |= isOnlyNamed ? 0 : Reach.filterOf(hash);
        boolean reads = reach.onlyReads(hash);
        add(Effect.RUNS_ROUTINE | (reads ? 0 : Effect.NOT_PLAIN_READ));
        subjects = subjects * 31 + hash;
        mayDraw |= mayCallNextval && !reads;
        if (vocabulary != null) {
            vocabulary.calls.add(hash);
        }
    }

    /** A word that looks like a built-in function or a column, but calls a user's function if there is one of that name. */
    void possibleCall(Text name) {
        add(reach.mayWrite(name) ? Effect.NOT_PLAIN_READ | Effect.RUNS_ROUTINE : 0);
    }

    void insertInto(Text table) {
        subjects = subjects * 31 + table.hash();
        mayDraw = true;
    }

    void command(Command command) {
        if (hasRoom()) {
            names().commands.add(command);
        }
    }

    private void onReached(Reach.@Nullable Entry entry, long without) {
        if (entry != null) {
            reachedOnRead |= entry.onRead().effects() & ~without;
            reachedOnWrite |= entry.onWrite().effects() & ~without;
            if (entry.onWrite().hasNames()) {
                reachedSettings.add(entry);
                resetsSeen += entry.onWrite().showsResets() ? 1 : 0;
            }
        }
    }

    private void addReached() {
        int seenInText = resetsSeen;
        onReached(reach.everywhere(), 0);
        goesOnAfterReset |= resetsSeen != seenInText;
        boolean writes = (effects & Effect.NOT_PLAIN_READ) != 0;
        long reached = writes ? reachedOnWrite : reachedOnRead;
        if ((reached & Effect.RUNS_ROUTINE) != 0 && (reached & ~Reach.Touch.FOLDS.effects()) == 0) {
            // That routine only reads.
            add(evaluates || (effects & Effect.RUNS_ROUTINE) != 0 ? reached : 0);
        } else if (reached != 0) {
            add(reached | Effect.NOT_PLAIN_READ);
            if (!reachedSettings.isEmpty()) {
                for (Reach.Entry entry : reachedSettings) {
                    Reach.Touch touch = writes ? entry.onWrite() : entry.onRead();
                    names().custom.addAll(touch.settings());
                    touch.resets().forEach(name -> names().addReset(name, 0));
                }
            }
        }
    }

    void add(long effect) {
        effects |= effect;
    }

    void remove(long effect) {
        effects &= ~effect;
    }

    long effects() {
        return effects;
    }

    long reachedSoFar() {
        Reach.Entry everywhere = reach.everywhere();
        return reachedOnWrite | (everywhere == null ? 0 : everywhere.onWrite().effects());
    }

    /** What was found since these effects came from a string in a DO block, which may be mere data. */
    void doubtSince(long earlierEffects) {
        long doubted = effects & ~earlierEffects & UNVERIFIABLE;
        effectsIfStringsRun |= doubted;
        remove(doubted);
    }

    /** A change of a setting whose name cannot be seen. */
    void unnamedSetting(boolean local) {
        add(SettingNames.effectsOfUnknown(local));
    }

    void setting(Text name, boolean local) {
        if (!isSettingName(name)) {
            unnamedSetting(local);
            return;
        }
        settingBytes.wrap(name.bytes);
        add(SettingNames.effectsOf(settingName.wrap(settingBytes, 0, name.length), local));
        if (!local) {
            add(Effect.SETTINGS | (name.is("role") || name.is("session_authorization") ? Effect.CLEARS_ROLE : 0));
            if (name.contains('.') && hasRoom()) {
                names().custom.add(name.toLowerCase());
            }
        }
    }

    /** A null name is not known. */
    void possibleReset(@Nullable Text name, int valueParameter, boolean local) {
        resetsSeen++;
        if (hasRoom()) {
            String setting = name == null ? PossibleReset.ANY : name.toLowerCase();
            addReset(local ? PossibleReset.local(setting) : setting, valueParameter);
            // A routine passes its names on to its callers only with an effect.
            add(local && valueParameter == 0 ? Effect.LOCAL_PARSE_SETTINGS : 0);
        }
    }

    /** A value that may be NULL or DEFAULT is given to a setting, which is named as in {@link PossibleReset}. */
    void computedValue(String setting, boolean mayBeSeveral) {
        if (!hasRoom()) {
            return;
        }
        if (openStrings > 0 || mayBeSeveral) {
            addReset(PossibleReset.undone(setting), 0);
        } else {
            names().computed.add(setting);
        }
    }

    /** Only a client's bare call is sure to run once, with nothing behind it. */
    void onStatementEnded(boolean isBareCall) {
        if (names != null && !names.computed.isEmpty()) {
            for (String setting : names.computed) {
                names.addReset(isBareCall ? PossibleReset.unseen(setting) : PossibleReset.undone(setting), 0);
            }
            names.computed.clear();
        }
    }

    /** Code in another language, or an extension's, is being defined. */
    void definesUnreadableCode() {
        if (findsEveryReset) {
            possibleReset(PossibleReset.UNREADABLE);
        }
    }

    /** A function runs a query that it is given as text. */
    void runsQuery() {
        add(Effect.NOT_PLAIN_READ | Effect.OPAQUE);
        runsStrings = true;
        names().addReset(PossibleReset.UNSEEN, 0);
    }

    /** The text runs this SQL, if it runs any. */
    void runs(BuiltSql sql, boolean inCode) {
        // No Bind reaches into a block.
        if (!sql.isUnknown() && !(inCode && hasBlock && sql.splices() != 0)) {
            add(sql.splices() | (sql.computesField() ? Effect.UNSEEN_BUILT_IN : 0));
        } else if (inCode) {
            effectsIfStringsRun |= Effect.OF_UNKNOWN_SQL;
        } else {
            add(Effect.OF_UNKNOWN_SQL);
        }
    }

    /** A string that may be run is itself dynamic SQL, which is not followed. */
    void runsNestedSql() {
        effectsIfStringsRun |= Effect.OF_UNKNOWN_SQL;
    }

    /** A routine that declares a type of this name would find that of the temporary relation, and keep it. */
    void temporaryName(Text name) {
        if (vocabulary != null) {
            vocabulary.temporary.add(name.toString());
        }
        add(reach.declares(name) ? Effect.OWN_TYPES : 0);
    }

    void possibleReset(String name) {
        resetsSeen++;
        if (hasRoom()) {
            addReset(name, 0);
        }
    }

    private void addReset(String name, int valueParameter) {
        if (openStrings > 0) {
            names().doubtedResets.add(new PossibleReset(name, 0));
        } else {
            names().addReset(name, valueParameter);
        }
    }

    /** False for a name that was cut short, or that holds an escape or a placeholder of format(). */
    boolean isSettingName(Text name) {
        for (int i = 0; i < name.length; i++) {
            int b = name.bytes[i] & 0xff;
            if (b >= 0x80 ? encoding.hidesAscii() : b != '.' && !Lexer.isWordByte(b)) {
                return false;
            }
        }
        return !name.isFull();
    }

    void boundSetting(BoundSetting setting) {
        if (hasRoom()) {
            names().bound.add(setting);
        }
    }

    void statementUse(StatementUse use) {
        add(use.kind() == StatementUse.Kind.EXECUTE ? reach.ofUnseenCode() : 0);
        if (hasRoom()) {
            names().uses.add(use);
        }
    }

    void unlisten(String channel) {
        if (hasRoom()) {
            names().unlistened.add(channel);
        }
    }

    void needsAlone(String database) {
        if (hasRoom()) {
            names().databases.add(database);
        }
    }

    private boolean hasRoom() {
        if (names != null && names.count() >= MAX_NAMES) {
            add(ANYTHING);
            return false;
        }
        return true;
    }

    private Names names() {
        if (names == null) {
            names = new Names();
        }
        return names;
    }

    Verdict verdict() {
        if (runsStrings) {
            add(effectsIfStringsRun);
            names().doubtedResets.forEach(reset -> names().addReset(reset.name(), 0));
        }
        if (runsStrings && hasBlock && !findsEveryReset) {
            // No backend is started with this one. Behind a DO, unlike behind each call of a routine, looking for it
            // costs little.
            names().addReset("application_name", 0);
        }
        if (runsStrings || (effects & ANYTHING) == ANYTHING) {
            add(Effect.DYNAMIC_SQL);
            names().addReset(PossibleReset.UNSEEN, 0);
        }
        addReached();
        if ((effects & ANYTHING) == ANYTHING) {
            names().addReset(PossibleReset.UNREADABLE, 0);
        }
        add((effects & Effect.UNKNOWN_SQL) != 0 ? reach.ofAnyRoutine() : 0);
        add(names != null && names.resets.contains(UNSEEN) ? reach.ofUnseenCode() : 0);
        add(reach.ofDynamicSql(effects));
        if ((effects & Effect.NOT_PLAIN_READ) != 0) {
            remove(Effect.BEGIN_READ_ONLY);
        }
        Names found = names;
        if (found == null) {
            return nameless();
        }
        names = null;
        if (goesOnAfterReset && found.hasSureReset) {
            found.addReset(PossibleReset.GOES_ON, 0);
        }
        if (evaluates && !found.resets.isEmpty()) {
            found.commands.add(new Command.MayReset());
            if (mayCommit) {
                found.commands.add(new Command.MayCommit());
            }
        }
        return new Verdict(
                effects,
                subjects,
                calls,
                mayDraw,
                List.copyOf(found.custom),
                List.copyOf(found.resets),
                List.copyOf(found.bound),
                List.copyOf(found.uses),
                List.copyOf(found.unlistened),
                List.copyOf(found.databases),
                List.copyOf(found.commands));
    }

    private Verdict nameless() {
        int slot = ((Long.hashCode(effects) + Long.hashCode(subjects)) * 0x9E3779B1) >>> (Integer.SIZE - CACHE_BITS);
        for (int last = slot + CACHE_PROBES; ; slot++) {
            Verdict cached = CACHE[slot];
            if (cached != null
                    && cached.effects() == effects
                    && cached.subjects() == subjects
                    && cached.calls() == calls
                    && cached.mayDraw() == mayDraw) {
                return cached;
            }
            if (cached == null || slot == last) {
                Verdict verdict = new Verdict(
                        effects, subjects, calls, mayDraw, List.of(), List.of(), List.of(), List.of(), List.of(),
                        List.of(), List.of());
                CACHE[slot] = verdict;
                return verdict;
            }
        }
    }
}
