package pgring.state;

import static java.util.Objects.requireNonNull;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.agrona.AsciiSequenceView;
import org.jspecify.annotations.Nullable;
import pgring.metrics.PinReason;
import pgring.sql.Command;
import pgring.sql.Effect;
import pgring.sql.Reach;
import pgring.sql.Verdict;
import pgring.statements.Unnamed;
import pgring.wire.Frame;
import pgring.wire.MessageReader;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** What a client may have done to its session since that was last known, as bits of {@link Effect}. */
public final class TransactionEffects {
    public static final long PINNING = Effect.TEMP_OBJECT
            | Effect.ADVISORY_LOCK
            | Effect.HELD_CURSOR
            | Effect.SQL_PREPARE
            | Effect.LISTEN
            | Effect.LOAD
            | Effect.BACKEND_STATE
            | Effect.UNNAMED_SETTING
            | Effect.OPAQUE;

    /** After one of these, nothing tells what a text means until the session has been read back. */
    private static final long UNSETTLING =
            Effect.SETTINGS | Effect.LOCAL_PARSE_SETTINGS | Effect.UNNAMED_SETTING | Effect.OPAQUE;

    private static final long RELEVANT =
            PINNING | UNSETTLING | Effect.RELEASE | Effect.DEALLOCATE | Effect.NOTIFY | Effect.DEFINES;

    /** The pins that a server can be asked about. */
    private static final int DETECTABLE = PinReason.TEMP_OBJECT.bit()
            | PinReason.ADVISORY_LOCK.bit()
            | PinReason.HELD_CURSOR.bit()
            | PinReason.SQL_PREPARE.bit()
            | PinReason.LISTEN.bit();

    private static final int MAX_RESETS = 1024;

    public final ListenBlock listenBlock = new ListenBlock();

    private final MessageReader reader = new MessageReader();
    private final AsciiSequenceView boundName = new AsciiSequenceView();
    private @Nullable ClientState client;
    private long effects;
    private Parameters knownSettings = Parameters.NONE;
    private boolean discarded;

    /** Named as in {@link Verdict.PossibleReset}: what code may have reset, and what a RESET has. */
    private final Set<String> resets = new HashSet<>();

    private final Set<String> sureResets = new HashSet<>();

    /** The startup parameters that the client's SQL has set, and those of them that nothing has reset since. */
    private final Set<String> ownSets = new HashSet<>();

    private Set<String> keptAsSet = Set.of();

    /** The message that has shown a setting to be at its default before the code that might have reset it. */
    private @Nullable String refusal;

    private boolean loadUnderWay;

    /** Whether a text with this verdict may change a session. */
    public static boolean matter(Verdict verdict) {
        return verdict.has(RELEVANT | Effect.LOGINS | Effect.OWN_TYPES | Effect.UNSEEN_BUILT_IN | Effect.SPLICED)
                || !verdict.boundSettings().isEmpty()
                || !verdict.commands().isEmpty();
    }

    /** Starts afresh, for this client or for none. */
    public void reset(@Nullable ClientState forClient) {
        client = forClient;
        knownSettings = forClient == null ? Parameters.NONE : forClient.settings;
        effects = 0;
        discarded = false;
        if (!resets.isEmpty()) {
            resets.clear();
        }
        if (!sureResets.isEmpty()) {
            sureResets.clear();
        }
        if (!ownSets.isEmpty()) {
            ownSets.clear();
        }
        keptAsSet = Set.of();
        refusal = null;
        loadUnderWay = false;
        listenBlock.reset();
    }

    public boolean has(long anyOf) {
        return (effects & anyOf) != 0;
    }

    /** Whether plans that have been made since the session was last known may hold what only this client has set. */
    public boolean haveOwnPlans() {
        return has(Effect.OWN_PLANS | Effect.UNNAMED_SETTING)
                || isPinnedBy(PinReason.UNNAMED_SETTING)
                || !knownSettings.routineContext().equals(client().settings.routineContext());
    }

    /** Whether a bare name may have meant something else, at any time since the session was last known, than it did then. */
    public boolean mayHaveChangedPath() {
        return has(Effect.PATH | Effect.UNNAMED_SETTING)
                || isPinnedBy(PinReason.UNNAMED_SETTING)
                || !RoutineTypes.haveOnePath(knownSettings, client().settings);
    }

    boolean mayHaveTemporaryObjects() {
        return has(Effect.TEMP_OBJECT) || isPinnedBy(PinReason.TEMP_OBJECT);
    }

    /** Stands for the settings under which a text with this verdict would be parsed now. */
    public Object parseContext(Verdict verdict) {
        return areSettingsKnown() && !verdict.has(Effect.OWN_PLANS)
                ? client().settings.parseContext()
                : client().privateContext();
    }

    /** Whether the session is worth reading back at all. If it keeps its server, only RESET can need correcting. */
    public boolean areTracked() {
        return client().rules().sharesServers() || client().startup.size() > 0;
    }

    /** Whether the server must be asked what the session holds now. */
    public boolean needServerState() {
        long watched = Effect.SETTINGS | Effect.OPAQUE;
        if (client().rules().sharesServers()) {
            watched |= PINNING | (client().pins == 0 ? 0 : Effect.RELEASE);
        }
        return has(watched);
    }

    public boolean mayHaveNotifiedItself() {
        return has(Effect.NOTIFY) && !client().sharedChannels().isEmpty();
    }

    /** Whether the loan has only listened, so that it can still take effect a moment later on another connection. */
    public boolean onlyListened() {
        boolean alone = !has(Effect.NOT_ONLY_LISTEN)
                || (listenBlock.isCommitted() && !has(Effect.RUNS_ROUTINE | Effect.NOTIFY));
        return has(Effect.LISTEN) && alone && !isPinnedBy(PinReason.LISTEN);
    }

    public boolean hearsOnThisServer(String channel) {
        if (!client().rules().sharesServers()) {
            return true;
        }
        boolean listens = isPinnedBy(PinReason.LISTEN) || (has(Effect.LISTEN | Effect.OPAQUE) && !onlyListened());
        return listens && !client().sharedChannels().contains(channel);
    }

    public boolean mayHoldSqlStatements() {
        return has(Effect.SQL_PREPARE | Effect.OPAQUE) || isPinnedBy(PinReason.SQL_PREPARE);
    }

    /** Whether a DO block may have deallocated the server's copies, which no tag would show. */
    public boolean mayHaveDroppedCopies() {
        return has(Effect.OPAQUE) && has(Effect.RELEASE);
    }

    /** The kinds of pin that a read-back must look for. */
    public int suspectedPins() {
        if (!client().rules().sharesServers()) {
            return 0;
        }
        if (has(Effect.OPAQUE) || client().pins != 0) {
            return DETECTABLE | pinIf(Effect.UNSEEN_BUILT_IN, PinReason.BACKEND_STATE);
        }
        return pinIf(Effect.TEMP_OBJECT, PinReason.TEMP_OBJECT)
                | pinIf(Effect.ADVISORY_LOCK, PinReason.ADVISORY_LOCK)
                | pinIf(Effect.HELD_CURSOR, PinReason.HELD_CURSOR)
                | pinIf(Effect.SQL_PREPARE, PinReason.SQL_PREPARE)
                | pinIf(Effect.LISTEN, PinReason.LISTEN);
    }

    /** A text is about to be bound or run. */
    public void note(Verdict verdict) {
        effects |= verdict.effects();
        if (verdict.has(Effect.CREATE)) {
            // It is temporary if search_path starts with pg_temp, which a role's default may do.
            effects |= Effect.TEMP_OBJECT;
        }
        for (int i = 0; i < verdict.commands().size(); i++) {
            if (verdict.commands().get(i) instanceof Command.Load) {
                loadUnderWay = true;
                effects |= Effect.SETTINGS;
            }
        }
        for (int i = 0; i < verdict.resets().size(); i++) {
            if (verdict.resets().get(i).valueParameter() == 0) {
                noteReset(verdict.resets().get(i).name());
            }
        }
        List<String> customSettings = verdict.customSettings();
        for (int i = 0; i < customSettings.size(); i++) {
            if (!client().noteCustomSetting(customSettings.get(i))) {
                effects |= Effect.UNNAMED_SETTING;
            }
            if (client().startup.get(customSettings.get(i)) != null) {
                ownSets.add(customSettings.get(i));
            }
        }
        if (verdict.has(Effect.CLEARS_ROLE)) {
            ownSets.add(StateQuery.ROLE);
        }
    }

    /** Whether enough of a Bind is at hand for {@link #noteBind}. */
    public static boolean canJudge(Verdict verdict, Frame bind) {
        return bind.isWhole()
                || (verdict.boundSettings().isEmpty() && verdict.resets().isEmpty() && !verdict.has(Effect.SPLICED))
                || bind.length() > Unnamed.MAX_KEPT_BYTES;
    }

    /** Returns the names that the text may reset with these parameters. */
    public List<String> noteBind(Verdict verdict, Frame bind, int formatsOffset) {
        note(verdict);
        List<Verdict.BoundSetting> calls = verdict.boundSettings();
        for (int i = 0; i < calls.size(); i++) {
            effects |= BoundSettings.judge(calls.get(i), bind, formatsOffset, client(), reader, boundName);
        }
        List<String> names = BoundSettings.resetsOf(verdict, bind, formatsOffset, reader);
        for (int i = 0; i < names.size(); i++) {
            noteReset(names.get(i));
        }
        return names;
    }

    /** A stand-in for one of the client's statements is about to run through SQL's EXECUTE. */
    public void noteExecuted(Verdict verdict) {
        note(verdict);
        effects |= verdict.has(Effect.SPLICED) ? Effect.OF_UNKNOWN_SQL : 0;
        if (!verdict.boundSettings().isEmpty()) {
            effects |= Effect.SETTINGS | Effect.UNNAMED_SETTING | Effect.UNSEEN_BUILT_IN;
        }
    }

    /** SQL is about to run whose text pgring does not have, so it may lead to any routine that touches a session. */
    public void noteUnseen(Reach reach) {
        effects |= Effect.NOT_PLAIN_READ | Effect.RUNS_ROUTINE;
        if (reach.touchesSessions()) {
            noteAnyOf(reach);
        }
    }

    /** Anything may have run, known or not. */
    public void noteAnyOf(Reach reach) {
        note(Verdict.of(Effect.OPAQUE | Effect.NOT_PLAIN_READ | Effect.RUNS_ROUTINE, List.copyOf(reach.settings())));
        effects |= reach.ofAnyRoutine() & Effect.UNSEEN_BUILT_IN;
        reach.resets().forEach(this::noteReset);
    }

    /** The client's own new routines fail if they reset a startup parameter. So one that it has set, and that is now empty, was set to that. */
    public void onDefinitionsEnded() {
        keptAsSet = ownSets.stream()
                .filter(name -> !hasRunUnseenCode() && !covers(resets, name))
                .collect(Collectors.toSet());
    }

    /** A routine may have run with these effects, which no read-back shows. */
    public void noteUnfindable(long more) {
        effects |= more;
    }

    /** A Close message may end what SQL made, if the client has anything of that kind. */
    public void noteClose(PinReason kind) {
        if (isPinnedBy(kind)) {
            effects |= Effect.RELEASE;
        }
    }

    /** The RESETs of this text are about to leave the server's defaults in place of startup parameters. */
    public void noteBareResets(Verdict verdict) {
        for (Command command : verdict.commands()) {
            if (command instanceof Command.Reset reset && !reset.local()) {
                sureResets.add(sureResets.size() < MAX_RESETS ? reset.name() : Verdict.PossibleReset.ANY);
            }
        }
    }

    /** A block follows the code that may reset, so a value that is at its default later on has been set to that. */
    public void onResetsFollowedUp() {
        if (!resets.contains(Verdict.PossibleReset.GOES_ON)) {
            resets.removeIf(name -> !name.equals(Verdict.PossibleReset.UNSEEN));
        }
    }

    public void onError(PgError error) {
        if (error.sqlState().equals(SqlState.FEATURE_NOT_SUPPORTED) && !resets.isEmpty()) {
            refusal = error.message();
        }
    }

    private void noteReset(String name) {
        resets.add(resets.size() < MAX_RESETS ? name : Verdict.PossibleReset.ANY);
    }

    /** A library has been loaded that cannot follow the client. */
    public void noteUnrepeatableLoad() {
        effects |= Effect.LOAD;
    }

    public void noteFunctionCall(int oid) {
        listenBlock.ruleOut();
        effects |= Effect.NOT_ONLY_LISTEN | Effect.NOT_PLAIN_READ | Effect.RUNS_ROUTINE | BuiltIns.effectsOf(oid);
    }

    /** DISCARD ALL has run. */
    public void noteDiscarded() {
        discarded = true;
    }

    /** For a custom setting or the role. */
    boolean mayHaveReset(String name) {
        return covers(sureResets, name)
                || (covers(resets, name)
                        && !keptAsSet.contains(name)
                        && !client().hasCleared(name)
                        && !SetStatements.refusalOf(name).equals(refusal));
    }

    private static boolean covers(Set<String> names, String setting) {
        return names.stream().anyMatch(name -> Verdict.PossibleReset.covers(name, setting));
    }

    public boolean hasRunUnseenCode() {
        return resets.contains(Verdict.PossibleReset.UNSEEN);
    }

    boolean mayHaveDroppedRoleUnseen() {
        return hasRunUnseenCode() && !keptAsSet.contains(StateQuery.ROLE);
    }

    boolean hasLoadUnderWay() {
        return loadUnderWay;
    }

    /** The pins that rest on the scanner's word alone. */
    int unverifiablePins() {
        int kept = client().pins
                & (PinReason.LOAD.bit()
                        | PinReason.BACKEND_STATE.bit()
                        | (discarded ? 0 : PinReason.UNNAMED_SETTING.bit()));
        return kept
                | pinIf(Effect.UNNAMED_SETTING, PinReason.UNNAMED_SETTING)
                | pinIf(Effect.LOAD, PinReason.LOAD)
                | pinIf(Effect.BACKEND_STATE, PinReason.BACKEND_STATE);
    }

    /** Whether the settings that can be read back are as they last were. */
    public boolean areSettingsUntouched() {
        return !has(UNSETTLING);
    }

    public boolean areSettingsKnown() {
        return areSettingsUntouched() && !isPinnedBy(PinReason.UNNAMED_SETTING);
    }

    private boolean isPinnedBy(PinReason reason) {
        return reason.isIn(client().pins);
    }

    private int pinIf(long effect, PinReason reason) {
        return has(effect) ? reason.bit() : 0;
    }

    private ClientState client() {
        return requireNonNull(client);
    }
}
