package pgring.relay;

import java.util.ArrayList;
import java.util.List;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.routines.Knowledge;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.sql.Verdict.PossibleReset;
import pgring.state.BoundSettings;
import pgring.state.ClientState;
import pgring.state.SetStatements;
import pgring.state.SplicedBinds;
import pgring.state.TransactionEffects;
import pgring.statements.RequestLayout;
import pgring.statements.Scanned;
import pgring.statements.Unnamed;
import pgring.statements.Workspace;
import pgring.wire.ClientMessage;
import pgring.wire.Frame;
import pgring.wire.Frames;
import pgring.wire.MessageReader;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/**
 * Finds the requests whose code may reset a startup parameter that their backend was not started with. The first of a loan
 * gets another backend. A later one runs only if {@link ResetsInCode} can bring the value back before anything uses it,
 * or if no statement shows the reset, which {@link UnseenResets} then looks for.
 */
final class LoginNeeds {
    /** For a Query that goes to the server before pgring has its end. */
    static final Verdict UNREAD = Verdict.NONE.withResets(List.of(PossibleReset.UNSEEN));

    private static final long PINS = TransactionEffects.PINNING & ~(Effect.LISTEN | Effect.OPAQUE);

    private static final Verdict RESETS_ANY =
            Verdict.NONE.withResets(List.of(PossibleReset.ANY, PossibleReset.GOES_ON));

    private final ServerSession server;
    private final QueryRewrite rewrite;
    private final UnseenResets unseen;
    private final MessageReader reader = new MessageReader();
    private final Frame next = new Frame();
    private final SplicedBinds splicedBinds = new SplicedBinds();

    /** What the routines may reset that this transaction has defined, and that the catalog does not show yet. */
    private Parameters resetByNewRoutines = Parameters.NONE;

    private Parameters lackedLate = Parameters.NONE;

    LoginNeeds(ServerSession server, QueryRewrite rewrite, UnseenResets unseen) {
        this.unseen = unseen;
        this.server = server;
        this.rewrite = rewrite;
    }

    void onTransactionEnded(@Nullable Knowledge knowledge) {
        if (lackedLate.size() > 0 && knowledge != null) {
            knowledge.onLateReset(lackedLate);
        }
        lackedLate = Parameters.NONE;
        resetByNewRoutines = Parameters.NONE;
        unseen.onTransactionEnded();
    }

    /** Whether the text is such a request. If so, the client's next backend will do for it. */
    boolean areUnmet(Verdict verdict, ClientState client) {
        return takeLacked(verdict, client).size() > 0;
    }

    /**
     * The same for a loan's first request. A client that it pins may run anything later, with no chance of another
     * backend. One that begins a transaction with DDL may go on to define code that cannot be read, and to run it.
     */
    boolean areUnmetAtFirst(Verdict verdict, ClientState client, boolean hasBegun) {
        boolean migrates = verdict.has(Effect.DEFINES) && (hasBegun || verdict.has(Effect.OPENS_TRANSACTION));
        boolean byLaterCode = (migrates || verdict.has(PINS)) && areUnmet(UNREAD, client);
        return areUnmet(verdict, client) || byLaterCode;
    }

    /** A Query has been scanned, and the server has all but its end, behind which nothing can be added. Throws if something must be. */
    void checkStreamed(Verdict verdict, ClientState client) {
        Parameters lacked = verdict.canBeFollowedUp() ? takeLacked(verdict, client) : Parameters.NONE;
        lackedLate = lackedLate.overlaidWith(lacked);
        if (lacked.size() > 0) {
            throw StartupValues.tooLongToReset(lacked.name(0));
        }
    }

    /** For one statement that stays on this server. */
    @Nullable
    PgError refusalOf(Verdict verdict, ClientState client) {
        Parameters lacked = takeLacked(verdict, client);
        lackedLate = lackedLate.overlaidWith(lacked);
        unseen.note(verdict, client);
        Parameters undone = Parameters.NONE;
        if (lacked.size() > 0) {
            undone = unseen.undoneBy(verdict, client);
            lacked = server.settings()
                    .lackedAtLogin(
                            verdict.sureResets().stream()
                                    .filter(name -> !PossibleReset.isUnseen(name))
                                    .toList(),
                            client);
        }
        if (verdict.has(Effect.DEFINES | Effect.RELEASE | Effect.LOGINS) && !verdict.canBeFollowedUp()) {
            // As a rule, DDL only names a routine. But a new default, check or index runs its calls for the rows that
            // exist.
            boolean mayCall = verdict.calls() != 0 && !verdict.has(Effect.DEFINES_ROUTINE);
            Parameters byCalls = mayCall ? resetByNewRoutines.overlaidWith(undone) : Parameters.NONE;
            if (byCalls.size() > 0) {
                return refusal(byCalls);
            }
            resetByNewRoutines = resetByNewRoutines.overlaidWith(
                    verdict.has(Effect.DEFINES) ? lacked.overlaidWith(undone) : Parameters.NONE);
            return null;
        }
        if (lacked.size() > 0 && verdict.sureResets().contains(PossibleReset.GOES_ON)) {
            return refusal(lacked);
        }
        undone = verdict.canBeFollowedUp() && undone.size() > 0 ? undone : unseen.undoneByNewRoutines(verdict, client);
        if (undone.size() > 0) {
            return refusal(undone);
        }
        boolean evaluates = verdict.has(Effect.RUNS_ROUTINE)
                || !verdict.has(Effect.NOT_PLAIN_READ | Effect.ENDS_TRANSACTION | Effect.OPENS_TRANSACTION);
        return evaluates && resetByNewRoutines.size() > 0 ? refusal(resetByNewRoutines) : null;
    }

    /**
     * For a whole Query that stays on this server, and is about to be sent: a statement that is refused fails in its turn. Returns the
     * verdict without the pins of what will not run, which would keep the client from the backend that it needs.
     */
    Verdict addRefusal(Verdict verdict, Frame query, ClientState client, Workspace workspace) {
        Verdict whole = ofQuery(verdict, query, client, workspace);
        unseen.note(whole, client);
        if (resetByNewRoutines.size() == 0
                && !areUnmet(whole, client)
                && unseen.undoneByNewRoutines(whole, client).size() == 0) {
            return verdict;
        }
        long spared = Effect.BACKEND_STATE | Effect.UNNAMED_SETTING;
        List<DirectBuffer> statements = rewrite.statementsOf(query, workspace);
        for (int i = 0; i < statements.size(); i++) {
            Verdict statement = workspace.withEveryReset(server.dialect(), statements.get(i));
            PgError refusal = refusalOf(statement, client);
            if (refusal != null) {
                rewrite.add(i, List.of(SetStatements.refuse(refusal.message())), () -> {});
                return verdict.withEffects(verdict.effects() & ~spared);
            }
            spared &= ~statement.effects();
        }
        return verdict;
    }

    /** The verdict on a whole Query, as far as resets go. */
    Verdict ofQuery(Verdict verdict, Frame query, ClientState client, Workspace workspace) {
        return defines(verdict, client)
                ? workspace.withEveryReset(
                        server.dialect(),
                        new UnsafeBuffer(query.buffer(), query.bodyOffset(), query.length() - Frames.HEADER_BYTES))
                : verdict;
    }

    /** The verdict on a statement with the values of the Bind that follows its Parse, if that is at hand. */
    Verdict ofParse(Scanned statement, Frame parse, ClientState client, Workspace workspace) {
        if (defines(statement.verdict(), client)) {
            return workspace.withEveryReset(server.dialect(), statement);
        }
        boolean bindFollows = parse.inputEnd() - parse.end() >= Frames.HEADER_BYTES
                && parse.buffer().getByte(parse.end()) == ClientMessage.BIND;
        if (!bindFollows
                || !(mayDependOnValues(statement.verdict(), client)
                        || statement.verdict().has(Effect.SPLICED))) {
            return statement.verdict();
        }
        next.wrap(parse.buffer(), parse.end(), parse.inputEnd());
        Verdict bound = ofBind(statement, next, client, workspace);
        return next.isWhole()
                ? bound.with(
                        splicedBinds.effectsOf(bound, next, server.dialect().reach()))
                : bound;
    }

    /** Whether more of the Bind must be at hand for {@link #ofBind}. */
    boolean awaitWhole(Verdict verdict, Frame bind, ClientState client) {
        return !bind.isWhole() && bind.length() <= Unnamed.MAX_KEPT_BYTES && mayDependOnValues(verdict, client);
    }

    /** The verdict on a statement with this Bind's values, as far as resets go. */
    Verdict ofBind(Scanned statement, Frame bind, ClientState client, Workspace workspace) {
        Verdict verdict = statement.verdict();
        if (defines(verdict, client)) {
            return workspace.withEveryReset(server.dialect(), statement);
        }
        if (!bind.isWhole() || !mayDependOnValues(verdict, client)) {
            return verdict;
        }
        int formatsOffset = RequestLayout.formatsOffset(bind);
        if (!BoundSettings.hasNull(bind, formatsOffset, reader)) {
            return verdict;
        }
        Verdict full = workspace.withEveryReset(server.dialect(), statement);
        List<String> resets = new ArrayList<>(BoundSettings.resetsOf(full, bind, formatsOffset, reader));
        if (resets.size() > full.sureResets().size()) {
            // The set_config returns the value.
            resets.add(PossibleReset.GOES_ON);
        }
        return full.withResets(resets);
    }

    /** The verdict on a fast-path call of set_config, whose arguments lie behind its oid as those of a Bind do. */
    Verdict ofSetConfig(Frame call) {
        return !call.isWhole() || BoundSettings.hasNull(call, call.bodyOffset() + Integer.BYTES, reader)
                ? RESETS_ANY
                : Verdict.NONE;
    }

    private static PgError refusal(Parameters lacked) {
        return PgError.error(SqlState.FEATURE_NOT_SUPPORTED, refusalOf(lacked.name(0)));
    }

    static String refusalOf(String setting) {
        return "this statement may reset the startup parameter "
                + setting.replaceAll("[^ -~]", "?")
                + " and then use it, which this server connection cannot do: run it again in a new transaction,"
                + " or in a new session if this one keeps its server";
    }

    private static boolean defines(Verdict verdict, ClientState client) {
        return verdict.has(Effect.DEFINES) && (client.hasStartupValues() || client.hasName());
    }

    private static boolean mayDependOnValues(Verdict verdict, ClientState client) {
        return verdict.resets().isEmpty()
                ? verdict.has(Effect.NOT_PLAIN_READ) && client.hasCustomStartupValues()
                : client.hasStartupValues();
    }

    /** The startup values that the text may reset and that this backend lacks. The client's next one will have them. */
    private Parameters takeLacked(Verdict verdict, ClientState client) {
        if (!verdict.hasSureResets() || !client.hasStartupValues()) {
            return Parameters.NONE;
        }
        List<String> resets = verdict.sureResets();
        Parameters lacked = server.settings().lackedAtLogin(resets, client);
        if (lacked.size() > 0) {
            client.needAtLogin(resets);
        }
        return lacked;
    }
}
