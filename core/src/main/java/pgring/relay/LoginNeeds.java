package pgring.relay;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.sql.Verdict.PossibleReset;
import pgring.state.BoundSettings;
import pgring.state.ClientState;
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
 * gets another backend. A later one runs only if {@link ResetsInCode} can bring the value back before anything uses it.
 */
final class LoginNeeds {
    private final ServerSession server;
    private final MessageReader reader = new MessageReader();
    private final Frame next = new Frame();

    LoginNeeds(ServerSession server) {
        this.server = server;
    }

    /** Whether the text is such a request. If so, the client's next backend will do for it. */
    boolean areUnmet(Verdict verdict, ClientState client) {
        if (!verdict.hasSureResets() || lacked(verdict, client).size() == 0) {
            return false;
        }
        client.needAtLogin(verdict.sureResets());
        return true;
    }

    /** For one statement whose needs are unmet. */
    @Nullable
    PgError refusalOf(Verdict verdict, ClientState client) {
        // As a rule, DDL only names a routine.
        boolean runs = verdict.canBeFollowedUp() || !verdict.has(Effect.DEFINES | Effect.RELEASE | Effect.LOGINS);
        Parameters lacked = lacked(verdict, client);
        if (!runs || lacked.size() == 0 || !verdict.sureResets().contains(PossibleReset.GOES_ON)) {
            return null;
        }
        return PgError.error(
                SqlState.FEATURE_NOT_SUPPORTED,
                "this statement may reset the startup parameter " + Parameters.readable(lacked.name(0))
                        + " and then use it, which this server connection cannot do: SET the value instead, or run it again "
                        + (client.rules().sharesServers() && client.pins() == 0
                                ? "in a new transaction"
                                : "as the first of a new session"));
    }

    /** The verdict on a statement with the values of the Bind that follows its Parse, if that is at hand. */
    Verdict ofParse(Scanned statement, Frame parse, ClientState client, Workspace workspace) {
        boolean bindFollows = parse.inputEnd() - parse.end() >= Frames.HEADER_BYTES
                && parse.buffer().getByte(parse.end()) == ClientMessage.BIND;
        if (!bindFollows || !mayDependOnValues(statement.verdict(), client)) {
            return statement.verdict();
        }
        next.wrap(parse.buffer(), parse.end(), parse.inputEnd());
        return ofBind(statement, next, client, workspace);
    }

    /** Whether more of the Bind must be at hand for {@link #ofBind}. */
    boolean awaitWhole(Verdict verdict, Frame bind, ClientState client) {
        return !bind.isWhole() && bind.length() <= Unnamed.MAX_KEPT_BYTES && mayDependOnValues(verdict, client);
    }

    /** The verdict on a statement with this Bind's values, as far as resets go. */
    Verdict ofBind(Scanned statement, Frame bind, ClientState client, Workspace workspace) {
        Verdict verdict = statement.verdict();
        if (!bind.isWhole() || !mayDependOnValues(verdict, client)) {
            return verdict;
        }
        int formatsOffset = RequestLayout.nameEnd(bind, RequestLayout.nameEnd(bind, bind.bodyOffset()) + 1) + 1;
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

    private static boolean mayDependOnValues(Verdict verdict, ClientState client) {
        return verdict.resets().isEmpty()
                ? verdict.has(Effect.NOT_PLAIN_READ) && client.hasCustomStartupValues()
                : client.hasStartupValues();
    }

    private Parameters lacked(Verdict verdict, ClientState client) {
        return server.settings().lackedAtLogin(verdict.sureResets(), client);
    }
}
