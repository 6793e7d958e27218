package pgring.relay;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import pgring.pipeline.Pipeline;
import pgring.sql.Command;
import pgring.sql.Verdict;
import pgring.state.ClientState;
import pgring.state.SetStatements;
import pgring.statements.Workspace;
import pgring.wire.Frame;

/**
 * Finds the startup parameters that a routine, a DO block or a set_config with NULL may reset. Only the server knows whether it
 * did, so a DO block behind that statement looks.
 */
final class ResetsInCode {
    private static final Command MAY_RESET = new Command.MayReset();

    private final ServerSession server;

    ResetsInCode(ServerSession server) {
        this.server = server;
    }

    /** If so, {@link #addTo} must know how the earlier requests have left the transaction. */
    boolean areIn(Verdict verdict, ClientState client) {
        return mayBeIn(verdict) && !concerned(namesOf(verdict), client).isEmpty();
    }

    /** Adds the blocks that a whole Query needs. */
    void addTo(QueryRewrite rewrite, Frame query, ClientState client, Workspace workspace) {
        Pipeline pipeline = server.pipeline;
        List<Integer> ends = rewrite.statementEnds(query, workspace);
        // Outside a block the last statement ends its transaction, and by itself it may COMMIT, which a second would
        // forbid.
        int followed = ends.size() == 1 && !pipeline.isInTransaction() ? 0 : ends.size();
        for (int i = 0; i < followed; i++) {
            int start = i == 0 ? 0 : ends.get(i - 1);
            Verdict own =
                    workspace.scan(server.dialect(), query.buffer(), query.bodyOffset() + start, ends.get(i) - start);
            if (areIn(own, client)) {
                rewrite.add(i + 1, blocksFor(concerned(namesOf(own), client), client), () -> {});
            }
        }
    }

    /** The verdict for a portal that may reset these names. {@link #blocksAfter} looks for the resets that it has without a parameter. */
    Verdict ofPortal(Verdict verdict, List<String> resets, ClientState client) {
        return resets.isEmpty() ? verdict : verdict.withResets(concerned(resets, client));
    }

    /** What must follow the Execute of such a portal. */
    List<String> blocksAfter(Verdict portal, ClientState client) {
        return mayBeIn(portal) ? blocksFor(namesOf(portal), client) : List.of();
    }

    private boolean mayBeIn(Verdict verdict) {
        return !verdict.resets().isEmpty() && verdict.commands().contains(MAY_RESET);
    }

    private static List<String> namesOf(Verdict verdict) {
        return verdict.resets().stream()
                .filter(reset -> reset.valueParameter() == 0)
                .map(Verdict.PossibleReset::name)
                .toList();
    }

    /** The role comes last, since it may lack the right to set the others. */
    private List<String> concerned(List<String> names, ClientState client) {
        List<String> found = new ArrayList<>();
        for (String name : server.settings().resetValuesOf(client).toMap().keySet()) {
            boolean isIdentity = name.equals(StartupValues.ROLE) || name.equals(StartupValues.AUTHORIZATION);
            boolean isMeant = names.contains(name) || (!isIdentity && names.contains(Command.Reset.ALL));
            if (isMeant && SetStatements.canName(name)) {
                found.add(isIdentity ? found.size() : 0, name);
            }
        }
        return found;
    }

    private List<String> blocksFor(List<String> names, ClientState client) {
        Map<String, String> values = server.settings().resetValuesOf(client).toMap();
        return names.stream()
                .map(name -> SetStatements.ifReset(name, values.getOrDefault(name, "")))
                .toList();
    }
}
