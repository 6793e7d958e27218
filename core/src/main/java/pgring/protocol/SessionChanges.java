package pgring.protocol;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.wire.Frame;

/** What the attached client may have done to its session since its state was last read back. */
final class SessionChanges {
    static final int PINNING = Effect.TEMP_OBJECT
            | Effect.ADVISORY_LOCK
            | Effect.HELD_CURSOR
            | Effect.SQL_PREPARE
            | Effect.LISTEN
            | Effect.LOAD
            | Effect.UNNAMED_SETTING
            | Effect.OPAQUE;

    private static final int UNSETTLING =
            Effect.SETTINGS | Effect.LOCAL_PARSE_SETTINGS | Effect.UNNAMED_SETTING | Effect.OPAQUE;
    private static final int RELEVANT = PINNING | UNSETTLING | Effect.RELEASE | Effect.DEALLOCATE | Effect.NOTIFY;

    private static final int SET_CONFIG_OID = 2078;
    private static final int FIRST_ADVISORY_OID = 2880;
    private static final int LAST_ADVISORY_OID = 2892;

    private final Exchange exchange;

    /** Shared channels given up in the open transaction, and in committed ones. */
    private final Set<String> unlistenedTentatively = new HashSet<>();

    private final Set<String> unlistened = new HashSet<>();

    private int effects;
    private boolean unlistening;
    private boolean deallocationInFlight;
    private boolean discarded;
    private Parameters reportedWhenKnown = Parameters.NONE;

    SessionChanges(Exchange exchange) {
        this.exchange = exchange;
    }

    static boolean matters(Verdict verdict) {
        return verdict.has(RELEVANT) || !verdict.boundSettings().isEmpty();
    }

    void onLoanStart() {
        markKnown();
        unlistened.clear();
        unlistenedTentatively.clear();
    }

    /** The session's state has been read back. */
    void markKnown() {
        effects = 0;
        discarded = false;
        unlistening = false;
        reportedWhenKnown = exchange.reported;
    }

    int effects() {
        return effects;
    }

    boolean sawDiscardAll() {
        return discarded;
    }

    /** Whether the end of the transaction, which any batch may bring, has to be followed up. */
    boolean maySettle() {
        return needReadBack() || unlistening;
    }

    boolean mayDeallocate() {
        return deallocationInFlight;
    }

    Object parseContext() {
        ClientState client = exchange.client();
        boolean known = (effects & UNSETTLING) == 0 && !Pin.UNNAMED_SETTING.isIn(client.pins);
        return known ? client.settings.parseContext() : client.privateContext();
    }

    boolean needReadBack() {
        return needServerState() || !unlistened.isEmpty() || mayHaveNotifiedItself();
    }

    /** Whether the server must be asked what the session holds now. */
    boolean needServerState() {
        ClientState client = exchange.client();
        int watched = Effect.SETTINGS | Effect.OPAQUE;
        if (client.rules.sharesServers()) {
            watched |= PINNING | (client.pins == 0 ? 0 : Effect.RELEASE);
        } else if (client.startup.size() == 0) {
            // The client keeps this server, and RESET has nothing of the client's to return to.
            return false;
        }
        return (effects & watched) != 0
                || exchange.sqlNames.hasStandIns()
                || !exchange.reported.equals(reportedWhenKnown);
    }

    boolean mayHaveNotifiedItself() {
        return (effects & Effect.NOTIFY) != 0
                && !exchange.client().sharedChannels.isEmpty();
    }

    /** Whether the loan has only listened, so that it can still take effect a moment later on another connection. */
    boolean onlyListened() {
        return (effects & (Effect.LISTEN | Effect.NOT_ONLY_LISTEN)) == Effect.LISTEN
                && !Pin.LISTEN.isIn(exchange.client().pins);
    }

    boolean hearsOnThisServer(String channel) {
        ClientState client = exchange.client();
        if (!client.rules.sharesServers()) {
            return true;
        }
        boolean listens =
                Pin.LISTEN.isIn(client.pins) || ((effects & (Effect.LISTEN | Effect.OPAQUE)) != 0 && !onlyListened());
        return listens && !client.sharedChannels.contains(channel);
    }

    /** The server listens to these, so any UNLISTEN of one was followed by a LISTEN, and must leave no gap. */
    void keepShared(Set<String> channels) {
        unlistened.removeAll(channels);
    }

    /** The client's shared channels after the UNLISTEN statements that have committed. */
    Set<String> takeRemainingChannels() {
        Set<String> remaining = new HashSet<>(exchange.client().sharedChannels);
        remaining.removeAll(unlistened);
        unlistened.clear();
        return remaining;
    }

    boolean mayHoldSqlStatements() {
        return (effects & (Effect.SQL_PREPARE | Effect.OPAQUE)) != 0 || Pin.SQL_PREPARE.isIn(exchange.client().pins);
    }

    /** Whether a DO block may have deallocated the server's copies, which no tag would show. */
    boolean mayHaveDroppedCopies() {
        return (effects & Effect.OPAQUE) != 0 && (effects & Effect.RELEASE) != 0;
    }

    /** A text is about to run. Its reply is null if the server is skipping it. */
    void noteRun(Verdict verdict, @Nullable Reply reply) {
        note(verdict);
        if (reply != null) {
            reply.verdict = verdict;
            if (verdict.has(Effect.COPY)) {
                exchange.replies.expectCopy();
            }
        }
        deallocationInFlight |= verdict.has(Effect.DEALLOCATE);
        unlistening |= !verdict.unlistened().isEmpty()
                && !exchange.client().sharedChannels.isEmpty();
    }

    private void note(Verdict verdict) {
        effects |= verdict.effects();
        if (verdict.has(Effect.CREATE) && mayCreateInTempSchema()) {
            effects |= Effect.TEMP_OBJECT;
        }
        if (matters(verdict)) {
            noteNames(verdict);
        }
    }

    /** Whether enough of a Bind is at hand for {@link #noteBind}. */
    boolean canJudge(Verdict verdict, Frame bind) {
        return verdict.boundSettings().isEmpty() || bind.isWhole() || bind.length() > Unnamed.MAX_KEPT_BYTES;
    }

    void noteBind(Verdict verdict, Frame bind, int formatsOffset) {
        exchange.sequences.before(verdict, false);
        exchange.portals.onBind(bind, verdict, exchange.workspace.reader);
        note(verdict);
        List<Verdict.BoundSetting> calls = verdict.boundSettings();
        for (int i = 0; i < calls.size(); i++) {
            effects |= BoundSettings.judge(
                    calls.get(i), bind, formatsOffset, exchange.client(), exchange.workspace.reader);
        }
    }

    /** A Close message may end what SQL made, if the client has anything of that kind. */
    void noteClose(Pin kind) {
        if (kind.isIn(exchange.client().pins)) {
            effects |= Effect.RELEASE;
        }
    }

    /** A statement is bound whose text pgring has not kept, so it may write. */
    void noteUnknownStatement() {
        effects |= Effect.NOT_PLAIN_READ;
    }

    void noteFunctionCall(int oid) {
        effects |= Effect.NOT_ONLY_LISTEN | Effect.NOT_PLAIN_READ;
        if (oid == SET_CONFIG_OID) {
            effects |= Effect.SETTINGS | Effect.UNNAMED_SETTING;
        } else if (oid >= FIRST_ADVISORY_OID && oid <= LAST_ADVISORY_OID) {
            effects |= Effect.ADVISORY_LOCK | Effect.RELEASE;
        }
    }

    void onTag(Frame frame, Reply reply) {
        if (exchange.replies.hasDoubtfulSyncs() && startsWith(frame, "COPY ")) {
            exchange.replies.onCopySucceeded();
        }
        if ((effects & (Effect.RELEASE | Effect.DEALLOCATE)) == 0) {
            return;
        }
        if (startsWith(frame, "DEALLOCATE\0")) {
            String name = nextDeallocated(reply);
            if (name != null) {
                exchange.sqlNames.onDeallocated(name);
            }
        } else if (startsWith(frame, "DEALLOCATE ALL")) {
            exchange.sqlNames.onAllDeallocated();
        } else if (startsWith(frame, "DISCARD ALL")) {
            exchange.sqlNames.onAllDeallocated();
            discarded = true;
            // It commits at once, whatever becomes of the rest of its batch.
            onUnlistened("");
            commitUnlistened();
        } else if (startsWith(frame, "UNLISTEN")) {
            onUnlistened(nextUnlistened(reply));
        } else if (startsWith(frame, "COMMIT")) {
            commitUnlistened();
        } else if (startsWith(frame, "ROLLBACK")) {
            unlistenedTentatively.clear();
        }
    }

    void onError() {
        unlistenedTentatively.clear();
    }

    void onReady(boolean transactionEnded) {
        if (transactionEnded) {
            commitUnlistened();
        }
        if (exchange.replies.isEmpty()) {
            deallocationInFlight = false;
        }
    }

    private boolean mayCreateInTempSchema() {
        return (effects & UNSETTLING) != 0
                || Pin.UNNAMED_SETTING.isIn(exchange.client().pins)
                || exchange.settings.searchPath().contains("pg_temp");
    }

    private static @Nullable String nextDeallocated(Reply reply) {
        List<Verdict.StatementUse> uses = reply.verdict == null ? List.of() : reply.verdict.statementUses();
        while (reply.statementUsesSeen < uses.size()) {
            Verdict.StatementUse use = uses.get(reply.statementUsesSeen++);
            if (use.kind() == Verdict.StatementUse.Kind.DEALLOCATE) {
                return use.name();
            }
        }
        return null;
    }

    private static @Nullable String nextUnlistened(Reply reply) {
        List<String> channels = reply.verdict == null ? List.of() : reply.verdict.unlistened();
        return reply.unlistensSeen < channels.size() ? channels.get(reply.unlistensSeen++) : null;
    }

    private void noteNames(Verdict verdict) {
        ClientState client = exchange.client();
        List<String> customSettings = verdict.customSettings();
        for (int i = 0; i < customSettings.size(); i++) {
            if (!client.noteCustomSetting(customSettings.get(i))) {
                effects |= Effect.UNNAMED_SETTING;
            }
        }
    }

    /** A stand-in for one of the client's statements is about to run through SQL's EXECUTE. */
    void noteExecuted(Verdict verdict) {
        note(verdict);
        if (!verdict.boundSettings().isEmpty()) {
            effects |= Effect.SETTINGS | Effect.UNNAMED_SETTING;
        }
    }

    private void onUnlistened(@Nullable String channel) {
        Set<String> shared = exchange.client().sharedChannels;
        if ("".equals(channel)) {
            unlistenedTentatively.addAll(shared);
        } else if (channel != null && shared.contains(channel)) {
            unlistenedTentatively.add(channel);
        }
    }

    private void commitUnlistened() {
        if (!unlistenedTentatively.isEmpty()) {
            unlistened.addAll(unlistenedTentatively);
            unlistenedTentatively.clear();
        }
    }

    private static boolean startsWith(Frame tag, String prefix) {
        boolean same = tag.end() - tag.bodyOffset() >= prefix.length();
        for (int i = 0; same && i < prefix.length(); i++) {
            same = tag.buffer().getByte(tag.bodyOffset() + i) == prefix.charAt(i);
        }
        return same;
    }
}
