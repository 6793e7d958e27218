package pgring.state;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.handover.Fields;
import pgring.metrics.PinReason;
import pgring.pipeline.OwnQuery;
import pgring.sql.Effect;
import pgring.sql.Reach;
import pgring.wire.Parameters;

/** What one server's session holds, as far as pgring knows. It plans queries and takes note of them, but runs none. */
public final class ServerSettings {
    private static final long BEYOND_REPAIR = Effect.LOAD | Effect.BACKEND_STATE;

    private static final long NOBODY = -1;
    private static final long SEVERAL = -2;
    private static final int MAX_LIBRARIES = 16;
    private static final String DEFERRABLE = "default_transaction_deferrable";

    /** The clients' startup parameters that the backend was itself started with. A reset returns to them. */
    private Parameters login = Parameters.NONE;

    public final RoutinePlans routinePlans = new RoutinePlans();
    public final RoutineTypes routineTypes = new RoutineTypes();

    /** What connect_query and login triggers set, which every client starts from. */
    private Parameters baseline = Parameters.NONE;

    /** What the session has set now. */
    private Parameters actual = Parameters.NONE;

    /** The client settings that {@link #actual} amounts to, if any. */
    private @Nullable Parameters matching = Parameters.NONE;

    private long lastClient = NOBODY;

    /** The last loan that wrote or called a routine, until the session is scrubbed. */
    private long unscrubbedLoan = NOBODY;

    /** The loan whose values currval and lastval would give, or {@link #SEVERAL}. */
    private long sequenceLoan = NOBODY;

    /** The client that may have set the seed of random(), which no reset removes, or {@link #SEVERAL}. */
    private long seededBy = NOBODY;

    private List<String> libraries = List.of();
    private boolean scrubbedBefore;
    private boolean scrubbedSinceDiscard;
    private boolean mayHaveUsedTempBuffers;

    /** Code that pgring cannot see into may have set more than {@link #actual} shows. */
    private boolean tainted;

    /** What was run here was judged by routines that have changed since, so it may have left anything. */
    private boolean misjudged;

    private boolean lostState;
    private boolean beyondRepair;
    private boolean lentBefore;

    public Parameters login() {
        return login;
    }

    public void onStartedWith(Parameters startup) {
        login = startup;
    }

    /** Whether the backend was started with all that this client needs, and keeps no value or type of another's. No query can change that. */
    public boolean canBeGivenTo(ClientState client) {
        return login.include(client.login()) && client.startup.include(login) && routineTypes.suit(client);
    }

    /** The client's startup parameters that these resets concern, and that the backend should have been started with. */
    public Parameters lackedAtLogin(Collection<String> resets, ClientState client) {
        return withoutLogin(OwnLogin.valuesResetBy(resets, client));
    }

    /** Whether the server can serve this client without a query first. It may still need a {@link Scrub}. */
    public boolean suit(ClientState client) {
        return client.settings.equals(matching)
                && !mustResetFor(client)
                && !mustDiscardFor(client)
                && !mustDiscardPlansFor(client)
                && !mustReseedFor(client)
                && haveLibrariesOf(client)
                && !haveOtherLibrariesThan(client);
    }

    /** Whether another loan than this client's last has written or called a routine here. */
    public boolean mustScrubFor(ClientState client) {
        return unscrubbedLoan != NOBODY
                && unscrubbedLoan != client.lastWritingLoan
                && client.rules().sharesServers();
    }

    /** Whether any other client would need a scrub here, and this one does not. */
    public boolean awaitScrubAfter(ClientState client) {
        return unscrubbedLoan != NOBODY && unscrubbedLoan == client.lastWritingLoan;
    }

    /** Whether the session holds nothing that only its last client may find, once it has had any scrub that is due. */
    public boolean maySuitSeveral() {
        return !tainted && seededBy == NOBODY;
    }

    public boolean areScrubbed() {
        return unscrubbedLoan == NOBODY;
    }

    /** Whether a library is loaded that the client has not asked for, and that may change what its SQL does. */
    public boolean haveOtherLibrariesThan(ClientState client) {
        return !libraries.isEmpty() && !client.libraries.containsAll(libraries);
    }

    /** If so, PostgreSQL may refuse a change of temp_buffers. */
    public boolean mayHaveUsedTempBuffers() {
        return mayHaveUsedTempBuffers;
    }

    /** Whether nothing short of DISCARD ALL will do before this client. */
    public boolean mustDiscardFor(ClientState client) {
        return misjudged || (client.rules().strict() && lastClient != NOBODY && lastClient != client.id);
    }

    /** Whether every setting must be reset before this client's are applied. */
    public boolean mustResetFor(ClientState client) {
        return tainted && lastClient != client.id;
    }

    /** Whether a transaction would wait for a safe snapshot because of what a client has set. */
    public boolean mayDefer() {
        return !Objects.equals(actual.get(DEFERRABLE), baseline.get(DEFERRABLE));
    }

    /** Whether a client left what nothing short of closing the connection undoes. */
    public boolean areBeyondRepair() {
        return beyondRepair || routineTypes.suitNobody();
    }

    /** Whether currval or lastval could give this client another's value, or an outdated one of its own. */
    public boolean haveOtherSequencesThan(ClientState client) {
        return sequenceLoan != NOBODY && sequenceLoan != client.lastWritingLoan;
    }

    /** What RESET should give the client and will not by itself: the baseline, under its startup parameters. */
    public Parameters resetValuesOf(ClientState client) {
        return withoutLogin(baseline.overlaidWith(client.startup));
    }

    public void onSequencesDiscarded() {
        sequenceLoan = NOBODY;
    }

    /** The client's LOAD has run. Returns false if it has too many for that to be repeated on its next server. */
    public boolean onLoaded(ClientState client, String library) {
        if (library.equals("plpgsql") || library.equals("$libdir/plpgsql") || client.libraries.contains(library)) {
            // Anybody loads PL/pgSQL by using it.
            return true;
        }
        client.libraries = Stream.concat(client.libraries.stream(), Stream.of(library))
                .limit(MAX_LIBRARIES)
                .toList();
        libraries = client.libraries;
        return libraries.contains(library);
    }

    /** The server goes to a client that it {@link #suit}s. */
    public void handTo(ClientState client) {
        assert suit(client) : "a server is lent with another client's session";
        lastClient = client.id;
    }

    /** For a server that passes to the next process with this client. It is closed after that loan, so nothing else matters. */
    public Fields toFields(ClientState client) {
        return new Fields()
                .put("login", login)
                .put("baseline", baseline)
                .put("actual", actual)
                .put("other_sequences", haveOtherSequencesThan(client));
    }

    public void resume(Fields record, ClientState client) {
        login = record.has("login") ? record.parameters("login") : Parameters.NONE;
        baseline = record.parameters("baseline");
        actual = record.parameters("actual");
        matching = client.settings;
        libraries = client.libraries;
        sequenceLoan = record.flag("other_sequences") ? SEVERAL : NOBODY;
    }

    /** Takes what connect_query has set as the state that clients start from. */
    public void adoptBaseline(StateQuery found) {
        baseline = Parameters.of(found.settings);
        actual = baseline;
        matching = Parameters.NONE;
        tainted = false;
    }

    /** Makes the defaults that a client logged in with its own, now that this server has others. connect_query still wins. */
    public void keepDefaults(ClientState client, Parameters defaults) {
        Parameters kept = defaults;
        for (int i = 0; i < baseline.size(); i++) {
            kept = kept.without(baseline.name(i));
        }
        client.startup = kept.overlaidWith(client.startup);
        client.resetsHash = 0;
        client.settings = kept.overlaidWith(client.settings);
    }

    /** Returns true once. */
    public boolean takeFirstLoan() {
        boolean first = !lentBefore;
        lentBefore = true;
        return first;
    }

    /** Adds to the baseline what a server that has served no client holds, and that pgring did not set. */
    public void adoptLoginState(StateQuery found) {
        found.settings.keySet().removeAll(actual.toMap().keySet());

        found.settings
                .entrySet()
                .removeIf(entry ->
                        entry.getKey().indexOf('.') >= 0 && entry.getValue().isEmpty());
        Parameters triggered = Parameters.of(found.settings);
        baseline = baseline.overlaidWith(triggered);
        actual = actual.overlaidWith(triggered);
    }

    /** The database's routines are known to be others than they were. */
    public void onOtherRoutines(Reach reach) {
        misjudged |= lastClient != NOBODY;
        if (lentBefore && (reach.ofAnyRoutine() & Effect.UNSEEN_BUILT_IN) != 0) {
            seededBy = SEVERAL;
        }
    }

    /** A client has left state behind that it may not keep. */
    public void requireDiscard() {
        misjudged = true;
        lostState = true;
    }

    /** If so, DISCARD ALL should not wait for the next client, since the state may be a lock. */
    public boolean holdLostState() {
        return lostState;
    }

    /** The way from what the server has to a client's settings. */
    public RestoreQuery planRestore(ClientState client, boolean discardSequences) {
        List<String> removals = new ArrayList<>();
        if (mustScrubFor(client)) {
            removals.addAll(RestoreQuery.REMOVALS);
            removals.addAll(
                    discardSequences
                            ? List.of(RestoreQuery.SEQUENCES, RestoreQuery.UNLOCK)
                            : List.of(RestoreQuery.UNLOCK));
        }
        return new RestoreQuery(
                actual,
                baseline.overlaidWith(client.settings),
                mustResetFor(client) || !removals.isEmpty(),
                removals,
                mustDiscardPlansFor(client),
                mustReseedFor(client),
                haveLibrariesOf(client) ? List.of() : client.libraries);
    }

    /** The way to these settings alone. */
    public RestoreQuery planSettings(Parameters clientSettings, boolean fromScratch) {
        return new RestoreQuery(
                actual, baseline.overlaidWith(clientSettings), fromScratch, List.of(), false, false, List.of());
    }

    public void onRestored(RestoreQuery plan, Parameters clientSettings) {
        actual = plan.wanted();
        matching = clientSettings;
        tainted &= !plan.fromScratch();
        seededBy = plan.reseeds() ? NOBODY : seededBy;
        libraries = plan.libraries().isEmpty() ? libraries : plan.libraries();
        if (plan.discardsPlans()) {
            routinePlans.onDiscarded();
        }
        if (!plan.removals().isEmpty()) {
            scrubbedBefore = true;
            onScrubbed(plan.removals().contains(RestoreQuery.SEQUENCES));
        }
    }

    /** The custom settings to ask for by name when this client's session is read back. */
    public Set<String> customNamesOf(ClientState client) {
        Set<String> names = new HashSet<>(client.customSettings);
        actual.toMap().keySet().stream().filter(name -> name.indexOf('.') >= 0).forEach(names::add);
        return names;
    }

    /** The custom settings that the client had at login, and that it may have reset since. */
    public List<String> customResetsOf(ClientState client, TransactionEffects effects) {
        return resetValuesOf(client).toMap().keySet().stream()
                .filter(name -> name.indexOf('.') >= 0 && effects.mayHaveReset(name))
                .sorted()
                .toList();
    }

    /**
     * Makes what a read-back found the client's session.
     *
     * @param keepsChannels whether the client goes on listening on this server
     */
    public void adopt(StateQuery found, ClientState client, TransactionEffects effects, boolean keepsChannels) {
        Parameters resetValues = resetValuesOf(client);
        // Unseen code may have dropped the role by RESET or by SET ROLE NONE. In doubt the client gains no rights.
        boolean roleWasReset = effects.mayHaveReset(StateQuery.ROLE)
                || (effects.mayHaveDroppedRoleUnseen() && !found.role.equals(client.settings.get(StateQuery.ROLE)));
        if (resetValues.get(StateQuery.ROLE) != null && !roleWasReset) {
            found.settings.put(StateQuery.ROLE, found.role);
        }
        actual = Parameters.of(found.settings);
        // A custom setting that was reset has the server's default, where it should read as it did at login.
        customResetsOf(client, effects)
                .forEach(name -> found.settings.remove(name, found.defaults.getOrDefault(name, "")));
        // The baseline is this server's, and not the client's to take along.
        found.settings
                .entrySet()
                .removeIf(entry -> entry.getValue().equals(baseline.get(entry.getKey()))
                        && client.startup.get(entry.getKey()) == null);
        client.settings = client.startup.overlaidWith(Parameters.of(found.settings));
        if (client.rules().sharesServers()) {
            // A scrub spares what SQL prepared, so after a misjudgement that may be an earlier client's.
            boolean doubtful = misjudged
                    && scrubbedSinceDiscard
                    && !effects.has(Effect.SQL_PREPARE)
                    && !PinReason.SQL_PREPARE.isIn(client.pins);
            found.pins &= doubtful ? ~PinReason.SQL_PREPARE.bit() : -1;
            client.pins = effects.unverifiablePins() | found.pins | (keepsChannels ? PinReason.LISTEN.bit() : 0);
            beyondRepair |= PinReason.BACKEND_STATE.isIn(found.pins);
        }
        tainted |= effects.has(Effect.OPAQUE);
    }

    /** The client's role may not look at its own session, so the client keeps this server. */
    public void adoptUnread(ClientState client, TransactionEffects effects) {
        client.pins |= effects.unverifiablePins() | PinReason.UNNAMED_SETTING.bit();
        tainted = true;
        matching = null;
    }

    public void onTransactionEnded(ClientState client, TransactionEffects effects, long loan) {
        tainted |= effects.has(Effect.SETTINGS | Effect.OPAQUE);
        beyondRepair |= effects.has(BEYOND_REPAIR);
        if (effects.has(Effect.UNSEEN_BUILT_IN)) {
            seededBy = mustReseedFor(client) ? SEVERAL : client.id;
        }
        mayHaveUsedTempBuffers |= effects.has(Effect.TEMP_OBJECT | Effect.OPAQUE);
        if (effects.has(Effect.RUNS_ROUTINE | Effect.OPAQUE)) {
            sequenceLoan = haveOtherSequencesThan(client) ? SEVERAL : loan;
            unscrubbedLoan = loan;
            client.lastWritingLoan = loan;
            routinePlans.onRun(client, effects.haveOwnPlans());
        }
    }

    /** A client has gone before its session was read back. */
    public void onAbandoned(TransactionEffects effects, boolean leftState) {
        beyondRepair |= effects.has(BEYOND_REPAIR | Effect.OWN_TYPES) || effects.hasLoadUnderWay();
        if (leftState) {
            tainted = true;
            matching = null;
        }
    }

    /** No read-back has looked for what a superuser's dynamic SQL can leave through a built-in function. */
    public void onUncheckedSuperuser(TransactionEffects effects) {
        beyondRepair |= effects.has(Effect.UNSEEN_BUILT_IN) && effects.has(Effect.OPAQUE);
    }

    /** Takes note of what a reset query, or any other of pgring's, has done. */
    public void afterOwnQuery(OwnQuery query) {
        if (query.completed("DISCARD ALL")) {
            actual = Parameters.NONE;
            matching = baseline.size() == 0 ? Parameters.NONE : null;
            tainted = false;
            misjudged = false;
            lostState = false;
            onScrubbed(true);
            routinePlans.onDiscarded();
            scrubbedSinceDiscard = false;
            lastClient = NOBODY;
        } else if (query.isSimple() && (query.completed("RESET") || query.completed("SET"))) {
            matching = null;
            tainted = true;
            lastClient = NOBODY;
        }
    }

    Parameters actual() {
        return actual;
    }

    /** Whether a scrub has worked on this server, and so its user has the rights for one. */
    boolean hasBeenScrubbed() {
        return scrubbedBefore;
    }

    void onScrubbed(boolean withSequences) {
        scrubbedSinceDiscard = true;
        unscrubbedLoan = NOBODY;
        sequenceLoan = withSequences ? NOBODY : sequenceLoan;
    }

    private Parameters withoutLogin(Parameters values) {
        return login.size() == 0 ? values : values.only(name -> login.get(name) == null);
    }

    private boolean mustReseedFor(ClientState client) {
        return seededBy != NOBODY && seededBy != client.id;
    }

    private boolean mustDiscardPlansFor(ClientState client) {
        return routinePlans.areForeignTo(client, false);
    }

    private boolean haveLibrariesOf(ClientState client) {
        return client.libraries.isEmpty() || libraries.containsAll(client.libraries);
    }

    /** About the memory that it keeps of its last client, who may have gone. */
    public long footprint() {
        return (long) actual.footprint() + (matching == null || matching.equals(actual) ? 0 : matching.footprint());
    }
}
