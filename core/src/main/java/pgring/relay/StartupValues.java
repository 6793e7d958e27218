package pgring.relay;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import pgring.pipeline.Pipeline;
import pgring.pipeline.Requests;
import pgring.sql.Command;
import pgring.sql.Verdict;
import pgring.state.ClientState;
import pgring.state.SetStatements;
import pgring.state.TransactionEffects;
import pgring.statements.RequestLayout;
import pgring.statements.Workspace;
import pgring.wire.Frame;
import pgring.wire.Parameters;
import pgring.wire.ProtocolViolation;
import pgring.wire.SqlState;

/**
 * Makes RESET return to a client's startup parameter, which the server never got as one. A SET follows each such RESET:
 * inside the text of a Query, or as hidden requests behind an Execute.
 */
final class StartupValues {
    private static final byte[] NAME = Requests.reserved("reset");
    static final String ROLE = "role";
    private static final String AUTHORIZATION = "session_authorization";

    final ResetsInCode inCode;
    final UnseenResets unseen;

    private final ServerSession server;
    private final Requests requests;
    private final TransactionEffects effects;

    StartupValues(ServerSession server, Requests requests, TransactionEffects effects) {
        this.server = server;
        this.requests = requests;
        this.effects = effects;
        inCode = new ResetsInCode(server, effects);
        unseen = new UnseenResets(server);
    }

    /** Whether what {@link #addTo} adds depends on how the earlier requests have left the transaction. */
    boolean dependOnTransaction(Verdict verdict, ClientState client) {
        return inCode.areIn(verdict, client) || unseen.areIn(verdict, client);
    }

    /** The verdict for a portal of this statement, whose parameters may cause these resets. */
    Verdict ofPortal(Verdict verdict, List<String> resets, ClientState client) {
        return unseen.ofPortal(inCode.ofPortal(verdict, resets, client), verdict, client);
    }

    /** Adds the SETs that a whole Query needs. */
    void addTo(
            QueryRewrite rewrite,
            Frame query,
            Verdict verdict,
            ClientState client,
            boolean untouched,
            Workspace workspace) {
        Pipeline pipeline = server.pipeline;
        if (inCode.areIn(verdict, client)) {
            pipeline.sendPrelude();
            inCode.addTo(rewrite, query, client, untouched, workspace);
        }
        if (unseen.areIn(verdict, client)) {
            pipeline.sendPrelude();
            unseen.addTo(rewrite, query, client, workspace);
        }
        noteUnnameable(verdict, client);
        List<Command.Reset> resets = resetsOf(verdict, client);
        if (resets.isEmpty()) {
            return;
        }
        pipeline.sendPrelude();
        boolean alone =
                pipeline.isIdle() && rewrite.statementEnds(query, workspace).size() == 1;
        // The read-back after the transaction is soon enough for these, and DISCARD ALL must stay alone.
        if (alone || resets.stream().anyMatch(reset -> reset.name().equals(Command.Reset.DISCARD_ALL))) {
            effects.noteBareResets(verdict);
            return;
        }
        resets.forEach(reset -> rewrite.add(reset.statement() + 1, setsAfter(reset, client), () -> {}));
    }

    /** Whether a Query of this size is awaited whole. A long one is, if SETs may have to be put into it. */
    boolean awaitsWhole(int queryBytes, ClientState client) {
        return queryBytes <= RequestLayout.MAX_WHOLE_QUERY_BYTES
                || (queryBytes <= RequestLayout.MAX_REWRITTEN_QUERY_BYTES
                        && !namesThatMatter(client).isEmpty());
    }

    /** A longer Query has been scanned, and the server has all but its end. Throws if it would go on with a server's default. */
    void checkStreamed(Verdict verdict, ClientState client) {
        List<String> resets = new ArrayList<>();
        resetsOf(verdict, client).forEach(reset -> resets.add(reset.name()));
        inCode.concernedBy(verdict, client).forEach(reset -> resets.add(Verdict.PossibleReset.settingOf(reset)));
        for (String name : namesThatMatter(client)) {
            if (resets.stream().anyMatch(reset -> Verdict.PossibleReset.covers(reset, name))) {
                throw tooLongToReset(name);
            }
        }
        effects.noteBareResets(verdict);
    }

    static ProtocolViolation tooLongToReset(String name) {
        return new ProtocolViolation(
                SqlState.FEATURE_NOT_SUPPORTED,
                "a query over 1 MB may not reset the startup parameter " + Parameters.readable(name)
                        + ", or run dynamic SQL that might: send that statement by itself");
    }

    /** A Bind of a statement with this verdict comes next. */
    void beforeBind(Verdict verdict, ClientState client) {
        List<String> resets = inCode.concernedBy(verdict, client);
        if (!resets.isEmpty()) {
            inCode.blocksBefore(resets, client, effects.areSettingsUntouched()).forEach(this::runHidden);
        }
    }

    /** The Execute of a portal with this verdict has just been forwarded. */
    void afterExecute(Verdict verdict, ClientState client) {
        noteUnnameable(verdict, client);
        for (Command.Reset reset : resetsOf(verdict, client)) {
            List<String> sets = new ArrayList<>(setsAfter(reset, client));
            if (reset.name().equals(Command.Reset.DISCARD_ALL)) {
                // It commits at once, and what follows it expects no transaction to have begun.
                sets.addFirst("BEGIN");
                sets.addLast("COMMIT");
            }
            sets.forEach(this::runHidden);
        }
        for (String block : inCode.blocksAfter(verdict, client)) {
            runHidden(block);
            effects.onResetsFollowedUp();
        }
        if (!verdict.commands().isEmpty()) {
            unseen.blocksAfter(verdict, client).forEach(this::runHidden);
        }
    }

    /** A value that no SET can give returns with the read-back. */
    private void noteUnnameable(Verdict verdict, ClientState client) {
        if (!verdict.commands().isEmpty()
                && !server.settings().resetValuesOf(client).toMap().keySet().stream()
                        .allMatch(SetStatements::canName)) {
            effects.noteBareResets(verdict);
        }
    }

    private List<String> namesThatMatter(ClientState client) {
        return server.settings().resetValuesOf(client).toMap().keySet().stream()
                .filter(name -> !name.equals(ClientState.NAME))
                .toList();
    }

    private void runHidden(String sql) {
        requests.run(NAME, sql, false);
    }

    private List<Command.Reset> resetsOf(Verdict verdict, ClientState client) {
        if (verdict.commands().isEmpty()) {
            return List.of();
        }
        return verdict.commands().stream()
                .filter(Command.Reset.class::isInstance)
                .map(Command.Reset.class::cast)
                .filter(reset -> !setsAfter(reset, client).isEmpty())
                .toList();
    }

    private List<String> setsAfter(Command.Reset reset, ClientState client) {
        Map<String, String> values = server.settings().resetValuesOf(client).toMap();
        return values.keySet().stream()
                .filter(SetStatements::canName)
                .filter(name -> Verdict.PossibleReset.covers(reset.name(), name))
                .sorted(Comparator.comparing(ROLE::equals).thenComparing(AUTHORIZATION::equals))
                .map(name -> SetStatements.of(name, values.get(name), reset.local()))
                .toList();
    }
}
