package pgring.routines;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.collect.Interner;
import pgring.pipeline.OwnQuery;
import pgring.sql.Effect;
import pgring.sql.Reach;
import pgring.sql.SettingNames;
import pgring.sql.SplicedValue;
import pgring.sql.SqlScanner;
import pgring.sql.Verdict;
import pgring.sql.Vocabulary;
import pgring.wire.PgError;

/**
 * Brings a pool's knowledge up to date, on a server that a client is about to use. As a rule a {@link CatalogWatch} shows that
 * nothing has changed. Otherwise it scans every routine, and then follows those that touch the session outwards, through their callers,
 * triggers, views and so on, until it finds no more.
 */
public final class CatalogReader {
    /** The name under which a {@link Reach} holds what a login trigger does. */
    public static final String LOGIN_TRIGGER = "login trigger";

    public static final int LAST_BUILT_IN_OID = 16_383;

    /** What outlasts a routine's call, or changes how its session's later statements are handled. */
    private static final long TOUCHING = Effect.SETTINGS
            | Effect.LOCAL_PARSE_SETTINGS
            | Effect.UNNAMED_SETTING
            | Effect.OWN_PLANS
            | Effect.PATH
            | Effect.OWN_TYPES
            | Effect.UNKNOWN_SQL
            | Effect.DYNAMIC_SQL
            | Effect.SPLICED
            | Effect.UNSEEN_BUILT_IN
            | Effect.TEMP_OBJECT
            | Effect.ADVISORY_LOCK
            | Effect.HELD_CURSOR
            | Effect.SQL_PREPARE
            | Effect.LISTEN
            | Effect.LOAD
            | Effect.BACKEND_STATE
            | Effect.RELEASE
            | Effect.OPAQUE
            | Effect.SEQUENCE_STATE
            | Effect.SEQUENCE_POSITION
            | Effect.TRANSACTION_LOCK
            | Effect.LOGINS
            | Effect.DEFINES;

    /** An equal result keeps its identity, so that what was judged under it stays valid. Pools of one database share it. */
    private static final Interner<Reach> INTERNER = new Interner<>();

    /** All pools of a database, and of its copies, read the same rows. */
    private static final Interner<Evidence.Sources> SOURCES = new Interner<>();

    private final Knowledge knowledge;
    private final BiConsumer<OwnQuery, Consumer<OwnQuery>> server;
    private final Runnable then;
    private final long startNs;
    private final long definitions;
    private final Stateless stateless;
    private final Set<List<@Nullable String>> uses = new HashSet<>();
    private final Set<String> expressions = new HashSet<>();
    private final Map<String, String> owners = new HashMap<>();
    private final Map<String, Reach.Entry> found = new HashMap<>();
    private @Nullable CatalogWatch watch;
    private @Nullable Writers writers;
    private final Set<String> writingViews = new HashSet<>();
    private final Set<String> calling = new HashSet<>();
    private final Set<String> unreadable = new HashSet<>();
    private final Set<String> unknownLibraries = new TreeSet<>();
    private final ReadSettings readSettings = new ReadSettings();
    private final Set<String> unseenResets = new HashSet<>();
    private final DeclaredTypes.Gathering gathering = new DeclaredTypes.Gathering();
    private List<DeclaredTypes.Use> declared = List.of();
    private DeclaredTypes types;

    /** The names whose entries have grown since their users were last looked for. */
    private final Set<String> grown = new HashSet<>();

    private @Nullable SqlScanner scanner;

    private CatalogReader(
            Knowledge knowledge, long nowNs, BiConsumer<OwnQuery, Consumer<OwnQuery>> server, Runnable then) {
        this.knowledge = knowledge;
        this.server = server;
        this.then = then;
        startNs = nowNs;
        definitions = knowledge.definitions();
        stateless = knowledge.stateless();
        types = knowledge.reading().types();
    }

    /**
     * Reads the catalog. If that fails, the pool trusts no statement until its next reading.
     *
     * @param server runs a query, and passes it on once it is answered
     */
    public static void read(
            Knowledge knowledge, long nowNs, BiConsumer<OwnQuery, Consumer<OwnQuery>> server, Runnable then) {
        new CatalogReader(knowledge, nowNs, server, then).check();
    }

    private void check() {
        Knowledge.Reading last = knowledge.reading();
        new CatalogWatch(last, definitions, startNs, server, this::fail, checked -> {
                    watch = checked;
                    Evidence.Sources sources = checked.confirmed();
                    if (sources == null || !sources.stateless().equals(stateless)) {
                        readExpressions();
                    } else if (types.isDue(checked.snapshot(), checked.followsDefinition(), startNs)) {
                        confirmTypes(last, sources);
                    } else {
                        finish(last.reach(), sources);
                    }
                })
                .start();
    }

    private void confirmTypes(Knowledge.Reading last, Evidence.Sources sources) {
        readTypes(sources.declared(), () -> {
            if (types.parted().equals(last.types().parted())) {
                finish(last.reach(), sources);
            } else {
                readExpressions();
            }
        });
    }

    private void readTypes(List<DeclaredTypes.Use> wanted, Runnable next) {
        Consumer<List<List<@Nullable String>>> onRows = rows -> {
            types = types.after(wanted, rows, requireNonNull(watch).snapshot(), startNs);
            next.run();
        };
        if (wanted.isEmpty()) {
            onRows.accept(List.of());
        } else {
            ask(types.query(wanted), onRows);
        }
    }

    private void readExpressions() {
        writers = new Writers();
        ask(CatalogQueries.expressions(), rows -> {
            rows.forEach(this::onExpression);
            readRoutines(List.of(), Reach.NONE, LAST_BUILT_IN_OID);
        });
    }

    private void readRoutines(List<Long> oids, Reach known, long afterOid) {
        ask(CatalogQueries.routines(oids, afterOid), rows -> {
            long lastOid = afterOid;
            for (List<@Nullable String> row : rows) {
                List<String> about = List.of(requireNonNull(row.get(0)).split(" ", 6));
                long oid = Long.parseLong(about.getFirst());
                lastOid = Math.max(lastOid, oid);
                String name = requireNonNull(row.get(1));
                Vocabulary words = oids.isEmpty() ? new Vocabulary() : null;
                Reach.Touch touch = judge(name, about, requireNonNull(row.get(2)), known, words);
                if (words != null) {
                    writers()
                            .add(
                                    oid,
                                    name,
                                    requireNonNull(row.get(2)),
                                    words,
                                    about.get(1).equals(CatalogQueries.PROVABLE),
                                    about.get(2).charAt(0));
                    if (about.get(2).charAt(1) != 't') {
                        writers().addCallable(name);
                    }
                    gathering.addTemporary(name, words.temporary);
                    if (about.get(5).equals("plpgsql")) {
                        gathering.add(
                                name, about.get(3), words.declared, about.get(2).contains(",search_path"));
                    }
                    if (touch.resets().contains(Verdict.PossibleReset.UNSEEN)) {
                        unreadable.add(name);
                    }
                    readSettings.addThoseIn(requireNonNull(row.get(2)));
                }
                for (String clause :
                        Stream.of(about.get(2).split(",", -1)).skip(1).toList()) {
                    touch = SettingNames.partsRoutinePlans(clause) ? touch.with(Reach.Touch.FOLDS) : touch;
                    touch = SettingNames.isSeed(clause) ? touch.with(Reach.Touch.SEEDS) : touch;
                }
                add(name, Reach.Entry.ofRoutine(stateless.apply(name, touch)));
            }
            if (!rows.isEmpty()) {
                readRoutines(oids, known, lastOid);
            } else if (oids.isEmpty()) {
                declared = gathering.uses();
                readTypes(declared, this::afterAllRoutines);
            } else {
                followGrown();
            }
        });
    }

    private void afterAllRoutines() {
        Stream.concat(types.parted().stream(), gathering.hidingTypes())
                .forEach(name -> add(name, Reach.Entry.ofRoutine(Reach.Touch.KEEPS_TYPES)));
        writers().folded().forEach(name -> add(name, Reach.Entry.ofRoutine(Reach.Touch.FOLDS)));
        if (unreadable.isEmpty()) {
            followGrown();
        } else {
            suspectUnreadableRoutines();
        }
    }

    private Reach.Touch judge(String name, List<String> about, String body, Reach known, @Nullable Vocabulary words) {
        String kind = about.get(1);
        boolean isVolatile = kind.equals(CatalogQueries.VOLATILE);
        if (!isVolatile && !kind.equals(CatalogQueries.STABLE)) {
            return scan(fromHexadecimal(about.get(4)) + body, known, TOUCHING, words);
        }
        ForeignRoutine routine = new ForeignRoutine(about.get(5), isVolatile, body);
        if (isVolatile) {
            writers().addWriter(name);
        }
        if (routine.isCompiled()) {
            unreadable.add(name);
            if (stateless.libraries().isUnknown(Libraries.nameIn(body))) {
                unknownLibraries.add(Libraries.nameIn(body));
            }
        }
        return scan(routine.words(), known, TOUCHING, words).with(routine.touch(stateless.libraries()));
    }

    /** Their code cannot be read, so each may set whatever custom setting the database reads. */
    private void suspectUnreadableRoutines() {
        ask(CatalogQueries.readSettings(), rows -> {
            rows.forEach(row -> readSettings.addConstant(requireNonNull(row.get(2))));
            Reach.Touch touch = new Reach.Touch(0, readSettings.names(), Set.of());
            unreadable.forEach(name -> add(name, Reach.Entry.ofRoutine(touch)));
            followGrown();
        });
    }

    private void followGrown() {
        grown.remove(Reach.EVERYWHERE);
        if (grown.isEmpty()) {
            followWriters();
            return;
        }
        Set<String> names = Set.copyOf(grown);
        grown.clear();
        ask(CatalogQueries.uses(names), rows -> {
            uses.addAll(rows);
            rows.forEach(row -> inherit(
                    requireNonNull(row.get(1)),
                    found.getOrDefault(row.get(0), Reach.Entry.NOTHING),
                    requireNonNull(row.get(2))));
            // What holds everywhere is added to every client's statement, so no routine need carry it.
            Map<String, Reach.Entry> named = new HashMap<>(found);
            named.remove(Reach.EVERYWHERE);
            List<Long> callers = writers().mentioning(names);
            if (callers.isEmpty()) {
                followGrown();
            } else {
                readRoutines(callers, new Reach(named), LAST_BUILT_IN_OID);
            }
        });
    }

    /** Finds the views, policies, domains, aggregates, operators and casts through which a plain read may write. */
    private void followWriters() {
        Set<String> names = writers().takeNew();
        if (!names.isEmpty()) {
            ask(CatalogQueries.usesInReads(names), rows -> {
                rows.forEach(this::onUserOfWriter);
                followWriters();
            });
            return;
        }
        ask(CatalogQueries.unseenCalls(), rows -> {
            Set<String> routines = new HashSet<>();
            for (List<@Nullable String> row : rows) {
                routines.add(requireNonNull(row.get(1)));
                if (CatalogQueries.ROUTINE.equals(row.get(2))) {
                    calling.add(requireNonNull(row.get(1)));
                }
            }
            followCalls(routines, new HashSet<>(routines));
        });
    }

    /** Any routine may be replaced at any moment, so a read that runs one through a view or the like is scrubbed after. */
    private void followCalls(Set<String> names, Set<String> followed) {
        if (names.isEmpty()) {
            conclude();
            return;
        }
        ask(CatalogQueries.usesInReads(names), rows -> {
            Set<String> users = new HashSet<>();
            for (List<@Nullable String> row : rows) {
                String name = requireNonNull(row.get(1));
                if (!CatalogQueries.ROUTINE.equals(row.get(2))) {
                    calling.add(name);
                }
                if (CatalogQueries.ALIKE.equals(row.get(2))) {
                    owners.putIfAbsent(requireNonNull(row.get(0)), name);
                }
                if (!name.equals(Reach.EVERYWHERE) && followed.add(name)) {
                    users.add(name);
                }
            }
            followCalls(users, followed);
        });
    }

    private void conclude() {
        Set<String> touching = found.keySet().stream()
                .filter(name -> !name.equals(Reach.EVERYWHERE))
                .collect(Collectors.toUnmodifiableSet());
        writingViews.forEach(view -> add(view, new Reach.Entry(Reach.Touch.WRITES, Reach.Touch.WRITES)));
        long[] readers = writers()
                .readers(found.keySet().stream()
                        .filter(name ->
                                (requireNonNull(found.get(name)).onWrite().effects() & ~Reach.Touch.FOLDS.effects())
                                        != 0)
                        .collect(Collectors.toSet()));
        calling.forEach(name -> add(name, new Reach.Entry(Reach.Touch.CALLS, Reach.Touch.CALLS)));
        Reach reach = new Reach(
                found,
                readers,
                writers().callableWriters(),
                unseenResets,
                gathering.bareNames().stream().mapToLong(Reach::hashOf).toArray());
        List<String> unknown = List.copyOf(unknownLibraries);
        knowledge.warnOfLibraries(unknown);
        finish(
                reach.equals(Reach.NONE) ? Reach.NONE : INTERNER.intern(reach),
                SOURCES.intern(new Evidence.Sources(
                        touching,
                        Set.copyOf(uses),
                        Set.copyOf(expressions),
                        Map.copyOf(owners),
                        declared,
                        stateless,
                        unknown)));
    }

    private void onUserOfWriter(List<@Nullable String> row) {
        String name = requireNonNull(row.get(1));
        switch (requireNonNull(row.get(2))) {
            case CatalogQueries.ROUTINE -> {
                writers().addWriter(name);
                writers().addCallable(name);
            }
            case CatalogQueries.ALWAYS -> writingViews.add(Reach.EVERYWHERE);
            default -> onWritingView(requireNonNull(row.get(0)), name);
        }
    }

    private void onWritingView(String oid, String name) {
        owners.putIfAbsent(oid, name);
        writingViews.add(name);
        writers().addWriter(name);
    }

    private Writers writers() {
        return requireNonNull(writers);
    }

    private void onExpression(List<@Nullable String> row) {
        List<String> about = List.of(requireNonNull(row.get(0)).split(" ", -1));
        String how = about.getFirst();
        String owner = requireNonNull(row.get(1));
        if (how.equals(CatalogQueries.BUILT_IN)) {
            writers().addBuiltIn(owner);
            return;
        }
        if (how.equals(CatalogQueries.SEES_SESSION)) {
            writers().addSeeingRelation(owner);
            return;
        }
        owners.putIfAbsent(about.get(1), owner);
        expressions.addAll(about.subList(2, about.size()));
        if (how.equals(CatalogQueries.ALIKE)) {
            onWritingView(about.get(1), owner);
        }
        // A rule is spelled as its CREATE RULE.
        Reach.Touch touch = scan(requireNonNull(row.get(2)), Reach.NONE, TOUCHING & ~Effect.DEFINES, null);
        inherit(owner, new Reach.Entry(touch, touch), how);
    }

    private void inherit(String user, Reach.Entry used, String how) {
        if (how.startsWith(CatalogQueries.BY_TRIGGER)) {
            String arguments = fromHexadecimal(how.substring(CatalogQueries.BY_TRIGGER.length()));
            Reach.Touch touch = Stream.of(arguments.split("\0", -1))
                            .anyMatch(argument -> SplicedValue.isSuspect(
                                    argument, used.onWrite().effects()))
                    ? used.onWrite().withUnknownArguments()
                    : used.onWrite().without(Effect.SPLICED);
            add(user, new Reach.Entry(Reach.Touch.NOTHING, touch));
            return;
        }
        if (how.equals(CatalogQueries.ROUTINE)) {
            // Its body shows the call's arguments, and is scanned again.
            Reach.Touch touch = stateless.apply(user, used.onWrite().without(Effect.SPLICED));
            add(user, new Reach.Entry(touch, touch));
            return;
        }
        Reach.Touch onRead = switch (how) {
            case CatalogQueries.ALIKE -> used.onRead();
            case CatalogQueries.IN_WRITES -> Reach.Touch.NOTHING;
            default -> used.onWrite();
        };
        add(user, new Reach.Entry(onRead.withUnknownArguments(), used.onWrite().withUnknownArguments()));
        if (how.equals(CatalogQueries.IN_DOMAIN) && (used.onWrite().effects() & Effect.OWN_PLANS) != 0) {
            // A backend keeps a domain's check, with its constants, through any DISCARD.
            Reach.Touch lasting = new Reach.Touch(Effect.BACKEND_STATE, Set.of(), Set.of());
            add(user, new Reach.Entry(lasting, lasting));
        }
    }

    private static String fromHexadecimal(String digits) {
        return new String(HexFormat.of().parseHex(digits), ISO_8859_1);
    }

    private void add(String name, Reach.Entry more) {
        Reach.Entry before = found.getOrDefault(name, Reach.Entry.NOTHING);
        Reach.Entry after = before.with(more);
        if (!after.equals(before) && !more.onWrite().equals(Reach.Touch.NOTHING)) {
            found.put(name, after);
            grown.add(name);
        }
    }

    private Reach.Touch scan(String code, Reach known, long wanted, @Nullable Vocabulary vocabulary) {
        if (scanner == null) {
            scanner = new SqlScanner();
        }
        Verdict verdict = scanner.scanRoutine(new UnsafeBuffer(code.getBytes(ISO_8859_1)), known, vocabulary);
        Set<String> resets = new HashSet<>();
        for (Verdict.PossibleReset reset : verdict.resets()) {
            boolean unseen = Verdict.PossibleReset.isUnseen(reset.name());
            if (unseen) {
                unseenResets.add(reset.name());
            }
            // A helper that only sets a local value must cost its callers nothing.
            if (!unseen || (verdict.has(Effect.OPAQUE) && reset.name().equals(Verdict.PossibleReset.UNSEEN))) {
                resets.add(reset.name());
            }
        }
        return new Reach.Touch(verdict.effects() & wanted, Set.copyOf(verdict.customSettings()), Set.copyOf(resets));
    }

    private void ask(OwnQuery query, Consumer<List<List<@Nullable String>>> onRows) {
        CatalogQueries.ask(server, query, this::fail, onRows);
    }

    private void fail(PgError error) {
        knowledge.warnOf(error);
        publish(INTERNER.intern(knowledge.reach().orAnything()), null, Knowledge.SequenceKinds.CACHED);
    }

    private void finish(Reach reach, Evidence.Sources sources) {
        CatalogWatch checked = requireNonNull(watch);
        publish(reach, checked.evidenceFor(sources), checked.sequences());
    }

    private void publish(Reach reach, @Nullable Evidence evidence, Knowledge.SequenceKinds sequences) {
        knowledge.publish(new Knowledge.Reading(reach, evidence, sequences, types, startNs, definitions));
        then.run();
    }
}
