package pgring.routines;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.OwnQuery;
import pgring.routines.Evidence.Look;
import pgring.routines.Evidence.Sources;
import pgring.routines.Evidence.Survey;
import pgring.routines.Knowledge.SequenceKinds;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/**
 * One check of whether the last reading of a catalog still holds. Any change of a routine, rule, policy, operator, cast or domain's check ends it. Other DDL,
 * such as a new table, ends it only if a reading would now find something else.
 */
final class CatalogWatch {
    private static final long SURVEY_EVERY_NS = 30_000_000_000L;
    private static final long FIRST_OID = CatalogReader.LAST_BUILT_IN_OID + 1L;
    private static final long LAST_UINT = 0xffffffffL;

    /** A checkpoint counts up to so many oids that have not been given out yet. */
    private static final long PREFETCHED_OIDS = 8192;

    /** Both counters wrap. Neither advances half as far as this between two checkpoints, or in {@link #LONG_AGO_NS}. */
    private static final long FAR = 1L << 30;

    private static final long LONG_AGO_NS = 3_600_000_000_000L;

    /** It is older than every transaction. */
    private static final long FROZEN_XID = 2;

    private final @Nullable Evidence before;
    private final long nowNs;
    private final BiConsumer<OwnQuery, Consumer<OwnQuery>> server;
    private final Consumer<PgError> onFailure;
    private final Consumer<CatalogWatch> then;
    private final boolean afterDefinition;
    private final boolean afterLongPause;

    private @Nullable Look look;
    private Survey survey;
    private SequenceKinds sequences;
    private boolean large;
    private String anchors = "";
    private boolean holds;

    CatalogWatch(
            Knowledge.Reading last,
            long definitions,
            long nowNs,
            BiConsumer<OwnQuery, Consumer<OwnQuery>> server,
            Consumer<PgError> onFailure,
            Consumer<CatalogWatch> then) {
        this.nowNs = nowNs;
        this.server = server;
        this.onFailure = onFailure;
        this.then = then;
        before = last.evidence();
        afterDefinition = last.definitions() != definitions;
        afterLongPause = before != null && nowNs - last.startNs() > LONG_AGO_NS;
        survey = before == null || afterLongPause ? Survey.NONE : before.survey();
        sequences = last.sequences();
    }

    void start() {
        if (before == null || !before.look().calm() || afterDefinition || afterLongPause || isSurveyDue()) {
            lookAgain(afterLongPause);
            return;
        }
        Look last = before.look();
        ask(WatchQueries.moment(), rows -> {
            if (rows.equals(List.of(List.of(WatchQueries.MOMENT, last.server(), last.snapshot())))) {
                look = last;
                anchors = before.anchors();
                holds = true;
                then.accept(this);
            } else {
                lookAgain(false);
            }
        });
    }

    /** The sources of the last reading if that still holds, or null. */
    @Nullable
    Sources confirmed() {
        return holds ? requireNonNull(before).sources() : null;
    }

    /** For those sources, or for those of a reading that began after this check. */
    Evidence evidenceFor(Sources sources) {
        return new Evidence(sources, requireNonNull(look), holds ? anchors : "", survey);
    }

    /** Equal for two checks with no commit between them. */
    String snapshot() {
        return requireNonNull(look).snapshot();
    }

    boolean followsDefinition() {
        return afterDefinition;
    }

    SequenceKinds sequences() {
        return sequences;
    }

    private boolean isSurveyDue() {
        return !survey.equals(Survey.NONE) && (afterDefinition || nowNs >= survey.dueNs());
    }

    /** With {@code whole}, at every default and check, and not only at the new ones. */
    private void lookAgain(boolean whole) {
        OwnQuery query = WatchQueries.versions();
        if (before != null) {
            Sources sources = before.sources();
            long sinceXid = whole ? FROZEN_XID : before.look().oldestXid() & LAST_UINT;
            long floorOid = Math.max(survey.floorOid(), FIRST_OID);
            WatchQueries.addNewExpressions(query, floorOid, Math.min(LAST_UINT, ceilingOid()), sinceXid);
            if (survey.floorOid() != 0 && ceilingOid() > LAST_UINT) {
                WatchQueries.addNewExpressions(query, FIRST_OID, ceilingOid() - LAST_UINT, sinceXid);
            }
            if (!sources.touching().isEmpty()) {
                WatchQueries.addAnchors(query, sources);
            }
            if (!sources.owners().isEmpty()) {
                WatchQueries.addKnownObjects(
                        query, sources.expressions(), sources.owners().keySet());
            }
        }
        ask(query, rows -> onLooked(rows, whole));
    }

    private long ceilingOid() {
        return survey.floorOid() == 0 ? LAST_UINT : survey.floorOid() + FAR;
    }

    private void onLooked(List<List<@Nullable String>> rows, boolean whole) {
        Map<String, Map<String, String>> byKind = byKind(rows);
        Map.Entry<String, String> moment = only(byKind, WatchQueries.MOMENT);
        Map.Entry<String, String> ofSequences = only(byKind, WatchQueries.SEQUENCES);
        if (moment == null || ofSequences == null || !moment.getValue().matches("\\d{1,18}:.*")) {
            onFailure.accept(PgError.error(SqlState.PROTOCOL_VIOLATION, "the answer is malformed"));
            return;
        }
        Look seen = new Look(
                moment.getKey(),
                moment.getValue(),
                before != null && before.look().snapshot().equals(moment.getValue()),
                new TreeMap<>(byKind.getOrDefault(WatchQueries.VERSION, Map.of()))
                        .values()
                        .toString());
        if (before != null && !whole && !seen.server().equals(before.look().server())) {
            // Its counters may be others.
            survey = Survey.NONE;
            lookAgain(true);
            return;
        }
        look = seen;
        sequences = kindsOf(ofSequences.getKey());
        large = Boolean.parseBoolean(ofSequences.getValue());
        survey = large ? survey.after(seen) : Survey.NONE;
        anchors = byKind.getOrDefault(WatchQueries.ANCHORS, Map.of()).toString();
        holds = before != null
                && seen.versions().equals(before.look().versions())
                && byKind.getOrDefault(WatchQueries.EXPRESSION, Map.of())
                        .keySet()
                        .equals(before.sources().expressions())
                && byKind.getOrDefault(WatchQueries.OWNER, Map.of())
                        .entrySet()
                        .containsAll(before.sources().owners().entrySet());
        confirmUses();
    }

    private void confirmUses() {
        if (!holds || before == null || before.sources().touching().isEmpty() || anchors.equals(before.anchors())) {
            surveyIfDue();
            return;
        }
        Sources sources = before.sources();
        ask(CatalogQueries.uses(sources.touching()), rows -> {
            holds = new HashSet<>(rows).equals(sources.uses());
            surveyIfDue();
        });
    }

    private void surveyIfDue() {
        if (!large || !(survey.equals(Survey.NONE) || isSurveyDue())) {
            finish();
            return;
        }
        server.accept(WatchQueries.survey(), done -> {
            Map<String, Map<String, String>> byKind = byKind(done.rows());
            Map.Entry<String, String> cache = only(byKind, WatchQueries.SEQUENCES);
            Map.Entry<String, String> counters = only(byKind, WatchQueries.COUNTERS);
            boolean cached = cache == null || kindsOf(cache.getKey()) == SequenceKinds.CACHED;
            long dueNs = nowNs + SURVEY_EVERY_NS;
            survey = counters == null || !(counters.getKey() + " " + counters.getValue()).matches("\\d{1,10} \\d{1,18}")
                    ? new Survey(dueNs, cached, 0, 0, Long.MAX_VALUE)
                    : surveyed(dueNs, cached, Long.parseLong(counters.getKey()), Long.parseLong(counters.getValue()));
            finish();
        });
    }

    /** A floor that a long transaction has held back too far is given up. */
    private Survey surveyed(long dueNs, boolean cached, long nextOid, long nextXid) {
        long floorOid = (nextOid - PREFETCHED_OIDS) & LAST_UINT;
        long inUse = isNear(survey.floorOid(), nextOid) ? survey.floorOid() : 0;
        return survey.nextFloorOid() != 0 && isNear(survey.nextFloorOid(), nextOid)
                ? new Survey(dueNs, cached, inUse, survey.nextFloorOid(), survey.nextXid())
                : new Survey(dueNs, cached, inUse, floorOid, nextXid);
    }

    private static boolean isNear(long floorOid, long nextOid) {
        return ((nextOid - floorOid) & LAST_UINT) < FAR / 2;
    }

    private void finish() {
        sequences = survey.cachedSequences() ? SequenceKinds.CACHED : sequences;
        then.accept(this);
    }

    private static SequenceKinds kindsOf(String largestCache) {
        return switch (largestCache) {
            case "" -> SequenceKinds.NONE;
            case "1" -> SequenceKinds.UNCACHED;
            default -> SequenceKinds.CACHED;
        };
    }

    /** For each value of the first column, the third by the second. */
    private static Map<String, Map<String, String>> byKind(List<List<@Nullable String>> rows) {
        Map<String, Map<String, String>> byKind = new HashMap<>();
        for (List<@Nullable String> row : rows) {
            if (row.size() == 3) {
                byKind.computeIfAbsent(requireNonNull(row.get(0)), _ -> new HashMap<>())
                        .put(requireNonNull(row.get(1)), requireNonNull(row.get(2)));
            }
        }
        return byKind;
    }

    private static Map.@Nullable Entry<String, String> only(Map<String, Map<String, String>> byKind, String kind) {
        Map<String, String> rows = byKind.get(kind);
        return rows == null ? null : rows.entrySet().iterator().next();
    }

    private void ask(OwnQuery query, Consumer<List<List<@Nullable String>>> onRows) {
        CatalogQueries.ask(server, query, onFailure, onRows);
    }
}
