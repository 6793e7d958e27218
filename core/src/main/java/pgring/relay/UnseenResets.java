package pgring.relay;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.sql.Command;
import pgring.sql.Effect;
import pgring.sql.FirstWord;
import pgring.sql.Reach;
import pgring.sql.SettingNames;
import pgring.sql.Verdict;
import pgring.sql.Verdict.PossibleReset;
import pgring.state.ClientState;
import pgring.state.SetStatements;
import pgring.statements.Workspace;
import pgring.wire.Frame;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/**
 * Guards a loan whose backend lacks startup values that code may reset unseen, which shows only once it is too late to get
 * another. Code that could also set the value again is refused. Any other runs, and a block behind it fails the transaction if it
 * has reset one.
 * Only application_name, which no backend has, is given back instead.
 */
final class UnseenResets {
    /** Other statements, such as VACUUM or a CALL, may have to be alone in their Query. */
    private static final Set<String> MAY_BE_FOLLOWED = Set.of("""
            select with values table insert update delete merge copy execute explain fetch do truncate refresh
            create alter drop grant revoke comment""".split("\\s+", -1));

    private static final Set<String> DDL = Set.of("create", "alter", "drop");
    private static final Pattern DDL_THAT_RUNS_ALONE = Pattern.compile("""
            (?ix) \\b(?:create|alter|drop) \\s++ (?:unique\\s++)? (?:database|tablespace|subscription|system|index\\s++concurrently)\\b
            | \\bdetach\\s++partition\\s++\\S++\\s++concurrently\\b""");

    private static final Command MAY_COMMIT = new Command.MayCommit();

    private final ServerSession server;

    /** What the code may reset that has been defined since the loan began. Any later statement may run it. */
    private Parameters byNewCode = Parameters.NONE;

    /** Those of them that a routine in the catalog may reset and set again. */
    private Parameters undoneByNewRoutines = Parameters.NONE;

    private boolean nameIsResetForSession;
    private int resetsHash;

    UnseenResets(ServerSession server) {
        this.server = server;
    }

    /** The backend has all that the routines known now may reset. */
    void onLoanBegun() {
        byNewCode = Parameters.NONE;
        undoneByNewRoutines = Parameters.NONE;
        resetsHash = server.dialect().reach().resetsHash();
    }

    /** The backend was chosen by another process, which may have known other routines. */
    void onResumed() {
        resetsHash = 0;
    }

    /** A text stays on this server. The verdict has the resets of the routines that it defines. */
    void note(Verdict verdict, ClientState client) {
        if (verdict.has(Effect.DEFINES | Effect.SQL_PREPARE) && verdict.hasSureResets()) {
            byNewCode = byNewCode.overlaidWith(lackedBy(verdict, client));
            for (String reset : client.hasName() ? verdict.sureResets() : List.<String>of()) {
                String setting = PossibleReset.settingOf(reset);
                if (PossibleReset.covers(setting, ClientState.NAME)) {
                    byNewCode = byNewCode.with(ClientState.NAME, "");
                    nameIsResetForSession |= setting.equals(reset);
                }
            }
        }
    }

    /** The catalog now shows which statements reach a routine that resets the name. */
    void onTransactionEnded() {
        nameIsResetForSession = false;
        byNewCode = byNewCode.get(ClientState.NAME) == null ? byNewCode : byNewCode.without(ClientState.NAME);
    }

    /** The values that a text may reset, use and set again, which no block behind it would find. */
    Parameters undoneBy(Verdict verdict, ClientState client) {
        return lackedAmong(
                verdict.sureResets(),
                verdict.has(Effect.UNKNOWN_SQL) ? PossibleReset::isUnseen : PossibleReset::isUndone,
                client);
    }

    /** The same for the routines that the catalog has gained since the loan began. A verdict does not show every local change. */
    Parameters undoneByNewRoutines(Verdict verdict, ClientState client) {
        followRoutines(client);
        if (undoneByNewRoutines.size() == 0 || !verdict.has(Effect.RUNS_ROUTINE)) {
            return Parameters.NONE;
        }
        return undoneByNewRoutines.only(
                name -> verdict.has(Effect.SETTINGS | Effect.LOCAL_PARSE_SETTINGS | Effect.OPAQUE)
                        || SettingNames.effectsOf(name, true) == 0);
    }

    /** Whether a text needs any block. If so, {@link #addTo} must know how the earlier requests have left the transaction. */
    boolean areIn(Verdict verdict, ClientState client) {
        return !doubtedIn(verdict, client).isEmpty();
    }

    /** Adds one block for each doubted value behind every run of such statements in a whole Query. */
    void addTo(QueryRewrite rewrite, Frame query, ClientState client, Workspace workspace) {
        List<Verdict> statements = rewrite.verdictsOf(query, workspace);
        if (statements.size() == 1 && !server.pipeline.isInTransaction() && !server.pipeline.hasExecutedSinceSync()) {
            Verdict alone = statements.getFirst();
            String refusal = refusalOutsideBlock(alone, client);
            if (refusal != null) {
                refuse(rewrite, refusal);
                return;
            }
            String text = textOf(rewrite.statementsOf(query, workspace).getFirst());
            String word = FirstWord.of(text);
            boolean runsAlone = !MAY_BE_FOLLOWED.contains(word)
                    || (DDL.contains(word) && DDL_THAT_RUNS_ALONE.matcher(text).find());
            // Without a reset of its own, a DO does not show whether it commits.
            if (runsAlone
                    || (word.equals("do") && !alone.canBeFollowedUp())
                    || alone.commands().contains(MAY_COMMIT)) {
                return;
            }
        }
        List<List<String>> doubts =
                statements.stream().map(verdict -> doubtedIn(verdict, client)).toList();
        if (doubts.size() == 1 && !server.pipeline.isInTransaction() && server.pipeline.hasExecutedSinceSync()) {
            // With a second statement, the Query would commit what PostgreSQL 18 leaves open.
            refusalOf(doubts.getFirst().stream()).ifPresent(message -> refuse(rewrite, message));
            return;
        }
        for (int i = 0; i < doubts.size(); i++) {
            List<String> names = new ArrayList<>(doubts.get(i));
            List<String> next = i + 1 < doubts.size() ? doubts.get(i + 1) : List.of();
            boolean isLast = i + 1 == doubts.size();
            // Behind the last one, ResetName can wait for the server's report.
            names.removeIf(name -> name.equals(ClientState.NAME) ? isLast : next.contains(name));
            if (!names.isEmpty()) {
                rewrite.add(i + 1, blocksFor(names, client), () -> {});
            }
        }
    }

    /** The verdict for a portal of this statement, for {@link #blocksAfter}. Only its data can follow the Execute of a COPY, so {@link #refusalOfBind} refuses that. */
    Verdict ofPortal(Verdict portal, Verdict statement, ClientState client) {
        List<String> names = doubtedIn(statement, client);
        return names.isEmpty() || statement.has(Effect.COPY)
                ? portal
                : portal.withCommands(Stream.concat(Stream.of(new Command.Doubts(names)), portal.commands().stream())
                        .toList());
    }

    List<String> blocksAfter(Verdict portal, ClientState client) {
        return !portal.commands().isEmpty() && portal.commands().getFirst() instanceof Command.Doubts doubts
                ? blocksFor(doubts.names(), client)
                : List.of();
    }

    @Nullable
    PgError refusalOfBind(Verdict verdict, ClientState client) {
        String refusal = server.pipeline.isInTransaction() ? null : refusalOutsideBlock(verdict, client);
        if (refusal == null && verdict.has(Effect.COPY)) {
            refusal = refusalOf(doubtedIn(verdict, client).stream()).orElse(null);
        }
        return refusal == null ? null : PgError.error(SqlState.FEATURE_NOT_SUPPORTED, refusal);
    }

    private static Optional<String> refusalOf(Stream<String> names) {
        return names.filter(name -> !name.equals(ClientState.NAME)).findFirst().map(LoginNeeds::refusalOf);
    }

    private static void refuse(QueryRewrite rewrite, String message) {
        rewrite.add(0, List.of(SetStatements.refuse(message)), () -> {});
    }

    /** The block behind a statement that commits would come too late. */
    private @Nullable String refusalOutsideBlock(Verdict verdict, ClientState client) {
        if (verdict.commands().isEmpty() || !verdict.commands().contains(MAY_COMMIT) || !client.hasStartupValues()) {
            return null;
        }
        Parameters lacked = lackedBy(verdict, client);
        return lacked.size() == 0 ? null : LoginNeeds.refusalOf(lacked.name(0));
    }

    /** Without those that the text is seen to reset, which {@link ResetsInCode} brings back. */
    private List<String> doubtedIn(Verdict verdict, ClientState client) {
        followRoutines(client);
        boolean runsNewCode = byNewCode.size() > 0 && verdict.has(Effect.RUNS_ROUTINE | Effect.OPAQUE);
        if (!runsNewCode && !(verdict.canBeFollowedUp() && verdict.hasSureResets() && client.hasStartupValues())) {
            return List.of();
        }
        return lackedBy(verdict, client)
                .overlaidWith(runsNewCode ? byNewCode : Parameters.NONE)
                .toMap()
                .keySet()
                .stream()
                .filter(SetStatements::canName)
                .filter(name -> verdict.resets().stream()
                        .noneMatch(reset -> PossibleReset.covers(PossibleReset.settingOf(reset.name()), name)))
                .toList();
    }

    private void followRoutines(ClientState client) {
        Reach reach = server.dialect().reach();
        if (resetsHash != reach.resetsHash()) {
            resetsHash = reach.resetsHash();
            byNewCode = byNewCode.overlaidWith(server.settings().lackedAtLogin(reach.unseenResets(), client));
            undoneByNewRoutines = lackedAmong(reach.unseenResets(), PossibleReset::isUndone, client);
        }
    }

    private Parameters lackedBy(Verdict verdict, ClientState client) {
        return lackedAmong(verdict.sureResets(), PossibleReset::isUnseen, client);
    }

    private Parameters lackedAmong(Collection<String> resets, Predicate<String> wanted, ClientState client) {
        return server.settings().lackedAtLogin(resets.stream().filter(wanted).toList(), client);
    }

    private List<String> blocksFor(List<String> names, ClientState client) {
        Parameters startup = server.settings().resetValuesOf(client);
        // No block can follow a deferred trigger, which runs as the transaction commits.
        Optional<String> deferred = refusalOf(names.stream().filter(name -> byNewCode.get(name) != null))
                .map(SetStatements::refuseIfDeferred);
        Stream<String> checks = names.stream()
                .map(name -> name.equals(ClientState.NAME)
                        ? SetStatements.ifReset(name, requireNonNull(startup.get(name)), !nameIsResetForSession)
                        : SetStatements.refuseIfReset(
                                name, requireNonNull(startup.get(name)), LoginNeeds.refusalOf(name)));
        return Stream.concat(checks, deferred.stream()).toList();
    }

    private static String textOf(DirectBuffer statement) {
        byte[] text = new byte[statement.capacity()];
        statement.getBytes(0, text);
        return new String(text, ISO_8859_1);
    }
}
