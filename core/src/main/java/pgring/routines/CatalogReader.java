package pgring.routines;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.collect.Interner;
import pgring.pipeline.OwnQuery;
import pgring.sql.Effect;
import pgring.sql.Reach;
import pgring.sql.SqlScanner;
import pgring.sql.Verdict;
import pgring.sql.Vocabulary;
import pgring.wire.PgError;

/**
 * Brings a pool's knowledge up to date, on a server that a client is about to use. As a rule one query shows that nothing has
 * changed. Otherwise it scans every routine, and then follows those that touch the session outwards, through their callers,
 * triggers, views and so on, until it finds no more.
 */
public final class CatalogReader {
    /** The name under which a {@link Reach} holds what a login trigger does. */
    public static final String LOGIN_TRIGGER = "login trigger";

    public static final int LAST_BUILT_IN_OID = 16_383;

    /** What outlasts a routine's call, or changes how its session's later statements are handled. */
    private static final int TOUCHING = Effect.SETTINGS
            | Effect.LOCAL_PARSE_SETTINGS
            | Effect.UNNAMED_SETTING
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

    /** How often the catalogs that grow with the number of tables are read whole. */
    private static final long THOROUGH_EVERY_NS = 30_000_000_000L;

    /** An equal result keeps its identity, so that what was judged under it stays valid. Pools of one database share it. */
    private static final Interner<Reach> INTERNER = new Interner<>();

    /** All pools of a database, and of its copies, read the same rows. */
    private static final Interner<Set<List<@Nullable String>>> ROWS = new Interner<>();

    private final Knowledge knowledge;
    private final BiConsumer<OwnQuery, Consumer<OwnQuery>> server;
    private final Runnable then;
    private final long startNs;
    private final long definitions;
    private final Set<List<@Nullable String>> evidence = new HashSet<>();
    private final Map<String, Reach.Entry> found = new HashMap<>();
    private Set<List<@Nullable String>> thoroughEvidence = Set.of();
    private long thoroughNs;
    private @Nullable Writers writers;
    private final Set<String> writingViews = new HashSet<>();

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
        Knowledge.Evidence before = last.evidence();
        if (before != null && last.definitions() == definitions && startNs - before.thoroughNs() < THOROUGH_EVERY_NS) {
            thoroughEvidence = before.thorough();
            thoroughNs = before.thoroughNs();
            compare(last);
        } else {
            ask(CatalogQueries.thoroughEvidence(), rows -> {
                thoroughEvidence = Set.copyOf(rows);
                thoroughNs = startNs;
                compare(last);
            });
        }
    }

    private void compare(Knowledge.Reading last) {
        ask(CatalogQueries.evidence(touching(last.reach().byName())), rows -> {
            evidence.addAll(rows);
            Knowledge.Evidence before = last.evidence();
            if (before != null && evidence.equals(before.quick()) && thoroughEvidence.equals(before.thorough())) {
                finish(last.reach(), last.sequences(), null);
                return;
            }
            // The uses are gathered anew, for the names that are found now.
            evidence.removeIf(row -> isUse(requireNonNull(row.get(2))));
            writers = new Writers();
            ask(CatalogQueries.expressions(), expressions -> {
                expressions.forEach(this::onExpression);
                readRoutines(List.of(), Reach.NONE, LAST_BUILT_IN_OID);
            });
        });
    }

    /** Leaves out the views that only write. */
    private static Set<String> touching(Map<String, Reach.Entry> names) {
        return names.keySet().stream()
                .filter(name -> (requireNonNull(names.get(name)).onWrite().effects() & TOUCHING) != 0)
                .collect(Collectors.toSet());
    }

    private static boolean isUse(String how) {
        return Set.of(CatalogQueries.ALIKE, CatalogQueries.IN_WRITES, CatalogQueries.ALWAYS)
                .contains(how);
    }

    private void readRoutines(List<Long> oids, Reach known, long afterOid) {
        ask(CatalogQueries.routines(oids, afterOid), rows -> {
            long lastOid = afterOid;
            for (List<@Nullable String> row : rows) {
                String kind = requireNonNull(row.get(0));
                long oid = Long.parseLong(kind, kind.indexOf(' ') + 1, kind.length(), 10);
                lastOid = Math.max(lastOid, oid);
                String name = requireNonNull(row.get(1));
                Vocabulary body = oids.isEmpty() ? new Vocabulary() : null;
                Reach.Touch touch = scan(requireNonNull(row.get(2)), known, TOUCHING, body);
                if (kind.startsWith(CatalogQueries.OPAQUE)) {
                    touch = touch.with(Reach.Touch.ANYTHING);
                    writers().addWriter(name);
                }
                if (body != null) {
                    writers().add(oid, name, body, kind.startsWith(CatalogQueries.PROVABLE));
                }
                add(name, new Reach.Entry(touch, touch));
            }
            if (rows.isEmpty()) {
                followGrown();
            } else {
                readRoutines(oids, known, lastOid);
            }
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
            evidence.addAll(rows);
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

    /** Finds the views and policies through which a plain read may write. */
    private void followWriters() {
        Set<String> names = writers().takeNew();
        if (!names.isEmpty()) {
            ask(CatalogQueries.usesInReads(names), rows -> {
                rows.forEach(row -> onWritingView(requireNonNull(row.get(1))));
                followWriters();
            });
            return;
        }
        writingViews.forEach(view -> add(view, new Reach.Entry(Reach.Touch.WRITES, Reach.Touch.WRITES)));
        Reach reach = new Reach(found, writers().readers(found.keySet()));
        ask(
                CatalogQueries.sequences(),
                rows -> finish(
                        reach.equals(Reach.NONE) ? Reach.NONE : INTERNER.intern(reach),
                        rows.isEmpty()
                                ? Knowledge.SequenceKinds.NONE
                                : "1".equals(rows.getFirst().getFirst())
                                        ? Knowledge.SequenceKinds.UNCACHED
                                        : Knowledge.SequenceKinds.CACHED,
                        null));
    }

    private void onWritingView(String name) {
        writingViews.add(name);
        writers().addWriter(name);
    }

    private Writers writers() {
        return requireNonNull(writers);
    }

    private void onExpression(List<@Nullable String> row) {
        if (CatalogQueries.ALIKE.equals(row.get(0))) {
            onWritingView(requireNonNull(row.get(1)));
        }
        // A rule is spelled as its CREATE RULE.
        Reach.Touch touch = scan(requireNonNull(row.get(2)), Reach.NONE, TOUCHING & ~Effect.DEFINES, null);
        inherit(requireNonNull(row.get(1)), new Reach.Entry(touch, touch), requireNonNull(row.get(0)));
    }

    private void inherit(String user, Reach.Entry used, String how) {
        Reach.Touch onRead = switch (how) {
            case CatalogQueries.ALIKE -> used.onRead();
            case CatalogQueries.IN_WRITES -> Reach.Touch.NOTHING;
            default -> used.onWrite();
        };
        add(user, new Reach.Entry(onRead, used.onWrite()));
    }

    private void add(String name, Reach.Entry more) {
        Reach.Entry before = found.getOrDefault(name, Reach.Entry.NOTHING);
        Reach.Entry after = before.with(more);
        if (!after.equals(before)) {
            found.put(name, after);
            grown.add(name);
        }
    }

    private Reach.Touch scan(String code, Reach known, int wanted, @Nullable Vocabulary vocabulary) {
        if (scanner == null) {
            scanner = new SqlScanner();
        }
        Verdict verdict = scanner.scanRoutine(new UnsafeBuffer(code.getBytes(ISO_8859_1)), known, vocabulary);
        return new Reach.Touch(verdict.effects() & wanted, Set.copyOf(verdict.customSettings()));
    }

    private void ask(OwnQuery query, Consumer<List<List<@Nullable String>>> onRows) {
        server.accept(query, done -> {
            if (done.error() != null) {
                finish(Reach.UNKNOWN, Knowledge.SequenceKinds.CACHED, done.error());
            } else {
                onRows.accept(
                        done.rows().stream().filter(row -> row.size() == 3).toList());
            }
        });
    }

    private void finish(Reach reach, Knowledge.SequenceKinds sequences, @Nullable PgError error) {
        if (error != null) {
            knowledge.warnOf(error);
        }
        Knowledge.Evidence seen =
                new Knowledge.Evidence(ROWS.intern(Set.copyOf(evidence)), ROWS.intern(thoroughEvidence), thoroughNs);
        knowledge.publish(new Knowledge.Reading(reach, error == null ? seen : null, sequences, startNs, definitions));
        then.run();
    }
}
