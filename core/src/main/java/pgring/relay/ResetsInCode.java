package pgring.relay;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.sql.Verdict.PossibleReset;
import pgring.state.ClientState;
import pgring.state.SetStatements;
import pgring.state.TransactionEffects;
import pgring.statements.Workspace;
import pgring.wire.Frame;
import pgring.wire.Parameters;

/**
 * Brings back the values that a routine, a DO block or a set_config with NULL may reset, and that the backend was not started with. Only the server knows whether it
 * did, so a DO block behind that statement looks. Where that could not tell, one in front of the statement refuses it.
 */
final class ResetsInCode {
    private final ServerSession server;
    private final TransactionEffects effects;

    ResetsInCode(ServerSession server, TransactionEffects effects) {
        this.server = server;
        this.effects = effects;
    }

    /** If so, {@link #addTo} must know how the earlier requests have left the transaction. */
    boolean areIn(Verdict verdict, ClientState client) {
        return !concernedBy(verdict, client).isEmpty();
    }

    /** The startup parameters that the text may reset whatever its parameters, named as in {@link PossibleReset}. */
    List<String> concernedBy(Verdict verdict, ClientState client) {
        return verdict.canBeFollowedUp() ? concerned(verdict.sureResets(), client) : List.of();
    }

    /** Adds the blocks that a whole Query needs. With {@code untouched}, the settings before it are as they were last read back. */
    void addTo(QueryRewrite rewrite, Frame query, ClientState client, boolean untouched, Workspace workspace) {
        List<Verdict> statements = rewrite.verdictsOf(query, workspace);
        // Outside a block the last statement ends its transaction, and by itself it may COMMIT, which a second would
        // forbid.
        boolean alone =
                statements.size() == 1 && !server.pipeline.isInTransaction() && !server.pipeline.hasExecutedSinceSync();
        for (int i = 0; i < statements.size(); i++) {
            List<String> resets = concernedBy(statements.get(i), client);
            List<String> guards = blocksBefore(resets, client, untouched && i == 0);
            if (!guards.isEmpty()) {
                rewrite.add(i, guards, () -> {});
            }
            if ((!alone || !guards.isEmpty()) && !resets.isEmpty()) {
                rewrite.add(i + 1, blocksFor(resets, client), () -> {});
                effects.onResetsFollowedUp();
            }
        }
    }

    /** What must precede a statement that may reset these. A value that is known to be no default needs nothing. */
    List<String> blocksBefore(List<String> resets, ClientState client, boolean untouched) {
        Parameters startup = server.settings().resetValuesOf(client);
        return resets.stream()
                .map(PossibleReset::settingOf)
                .filter(name -> name.equals(StartupValues.ROLE) || name.indexOf('.') >= 0)
                .filter(name -> !untouched || client.hasCleared(name))
                .map(name -> SetStatements.refuseAtDefault(name, valueOf(startup, name)))
                .toList();
    }

    /** The verdict for a portal that may reset these names. {@link #blocksAfter} looks for the resets that it has without a parameter. */
    Verdict ofPortal(Verdict verdict, List<String> resets, ClientState client) {
        return resets.isEmpty() ? verdict : verdict.withResets(concerned(resets, client));
    }

    /** What must follow the Execute of such a portal. Only its data can follow that of a COPY. */
    List<String> blocksAfter(Verdict portal, ClientState client) {
        return portal.canBeFollowedUp() && !portal.has(Effect.COPY)
                ? blocksFor(portal.sureResets(), client)
                : List.of();
    }

    /** The role comes last, since it may lack the right to set the others. */
    private List<String> concerned(List<String> resets, ClientState client) {
        List<String> found = new ArrayList<>();
        for (String name : server.settings().resetValuesOf(client).toMap().keySet()) {
            boolean forSession = resets.stream().anyMatch(reset -> PossibleReset.covers(reset, name));
            boolean locally = resets.contains(PossibleReset.local(name))
                    || resets.contains(PossibleReset.local(PossibleReset.ANY));
            if ((forSession || locally) && SetStatements.canName(name)) {
                found.add(
                        PossibleReset.isIdentity(name) ? found.size() : 0,
                        forSession ? name : PossibleReset.local(name));
            }
        }
        return found;
    }

    private List<String> blocksFor(List<String> resets, ClientState client) {
        Parameters startup = server.settings().resetValuesOf(client);
        return resets.stream()
                .map(reset -> {
                    String name = PossibleReset.settingOf(reset);
                    return SetStatements.ifReset(name, valueOf(startup, name), !name.equals(reset));
                })
                .toList();
    }

    private static String valueOf(Parameters startup, String name) {
        return requireNonNullElse(startup.get(name), "");
    }
}
