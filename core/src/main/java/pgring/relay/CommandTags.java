package pgring.relay;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.Reply;
import pgring.sql.Command;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.state.ClientState;
import pgring.state.ServerSettings;
import pgring.state.TransactionEffects;
import pgring.state.Unlistens;
import pgring.statements.SqlStatementNames;
import pgring.wire.Frame;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Follows the statements that only their CommandComplete shows to have run: DEALLOCATE, DISCARD ALL, UNLISTEN, LOAD and savepoints. */
final class CommandTags {
    private static final Set<String> ERRORS_OF_DEALLOCATE =
            Set.of(SqlState.INVALID_STATEMENT_NAME, SqlState.IN_FAILED_TRANSACTION, SqlState.QUERY_CANCELED);

    private final ServerSettings settings;
    private final TransactionEffects effects;
    private final Unlistens unlistens;
    private final SqlStatementNames sqlNames;

    /** The tags carry no names, so they are counted off against the names in the text of the reply with this serial. */
    private long serial;

    private int statementUsesSeen;
    private int unlistensSeen;
    private int loadsSeen;
    private int tagsSeen;
    private int savepointsSeen;

    CommandTags(ServerSettings settings, TransactionEffects effects, Unlistens unlistens, SqlStatementNames sqlNames) {
        this.settings = settings;
        this.effects = effects;
        this.unlistens = unlistens;
        this.sqlNames = sqlNames;
    }

    void onTag(Reply reply, Frame tag, ClientState client) {
        effects.listenBlock.onTag(tag);
        if (!effects.has(Effect.RELEASE | Effect.DEALLOCATE | Effect.SETTINGS)) {
            return;
        }
        if (serial != reply.serial()) {
            serial = reply.serial();
            statementUsesSeen = 0;
            unlistensSeen = 0;
            loadsSeen = 0;
            savepointsSeen = 0;
            tagsSeen = 0;
        }
        tagsSeen += reply.isAtInsertion() ? 0 : 1;
        if (tag.bodyStartsWith("DEALLOCATE\0")) {
            onDeallocated(reply.verdict().statementUses());
        } else if (tag.bodyStartsWith("DEALLOCATE ALL")) {
            sqlNames.onAllDeallocated();
        } else if (tag.bodyStartsWith("DISCARD ALL")) {
            sqlNames.onAllDeallocated();
            effects.noteDiscarded();
            // It commits at once, whatever becomes of the rest of its batch.
            unlistens.onUnlistened("", client);
            unlistens.commit();
        } else if (tag.bodyStartsWith("UNLISTEN")
                && unlistensSeen < reply.verdict().unlistened().size()) {
            unlistens.onUnlistened(reply.verdict().unlistened().get(unlistensSeen++), client);
        } else if (tag.bodyStartsWith("LOAD")) {
            onLoaded(reply.verdict(), client);
        } else if (tag.bodyStartsWith("COMMIT")) {
            savepointsSeen++;
            unlistens.commit();
        } else if (tag.bodyStartsWith("ROLLBACK")) {
            unlistens.rollBack(nextSavepoint(reply.verdict(), Command.Savepoint.Kind.ROLLBACK_TO));
        } else if (tag.bodyStartsWith("SAVEPOINT")) {
            unlistens.onSavepoint(nextSavepoint(reply.verdict(), Command.Savepoint.Kind.DEFINE));
        } else if (tag.bodyStartsWith("RELEASE")) {
            unlistens.onRelease(nextSavepoint(reply.verdict(), Command.Savepoint.Kind.RELEASE));
        }
    }

    /** A commit that fails takes the place of a Query's last tag, and does not undo a DEALLOCATE. */
    void onError(Reply reply, PgError error) {
        if (serial != reply.serial() || reply.isAtInsertion() || ERRORS_OF_DEALLOCATE.contains(error.sqlState())) {
            return;
        }
        if (reply.verdict().commands().contains(new Command.Deallocate(true, tagsSeen))) {
            sqlNames.onAllDeallocated();
        } else if (reply.verdict().commands().contains(new Command.Deallocate(false, tagsSeen))) {
            onDeallocated(reply.verdict().statementUses());
        }
    }

    /** Null if the statement is of another kind, or its text was not scanned for savepoints. */
    private @Nullable String nextSavepoint(Verdict verdict, Command.Savepoint.Kind kind) {
        int skipped = savepointsSeen++;
        for (int i = 0; i < verdict.commands().size(); i++) {
            if (verdict.commands().get(i) instanceof Command.Savepoint savepoint && skipped-- == 0) {
                return savepoint.kind() == kind ? savepoint.name() : null;
            }
        }
        return null;
    }

    private void onLoaded(Verdict verdict, ClientState client) {
        String library = verdict.commands().stream()
                .flatMap(command -> command instanceof Command.Load(String name) ? Stream.of(name) : Stream.empty())
                .skip(loadsSeen++)
                .findFirst()
                .orElse("");
        if (library.isEmpty() || !client.rules().sharesServers() || !settings.onLoaded(client, library)) {
            effects.noteUnrepeatableLoad();
        }
    }

    private void onDeallocated(List<Verdict.StatementUse> uses) {
        while (statementUsesSeen < uses.size()) {
            Verdict.StatementUse use = uses.get(statementUsesSeen++);
            if (use.kind() == Verdict.StatementUse.Kind.DEALLOCATE) {
                sqlNames.onDeallocated(use.name());
                return;
            }
        }
    }
}
