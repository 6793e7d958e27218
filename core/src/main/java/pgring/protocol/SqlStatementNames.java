package pgring.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.wire.MessageWriter;
import pgring.wire.ProtocolViolation;
import pgring.wire.SqlState;

/**
 * Lets SQL's DEALLOCATE, EXECUTE and PREPARE see a client's protocol-level statements, by putting each one that a text
 * names on the server under its real name first. Those stand-ins are closed before the server serves anyone else.
 */
final class SqlStatementNames {
    private final Exchange exchange;

    /** Names that may be on the server. */
    private final Set<String> standIns = new HashSet<>();

    /** Those that are sure to be there in runnable form, and for which statement. */
    private final Map<String, Prepared> runnable = new HashMap<>();

    SqlStatementNames(Exchange exchange) {
        this.exchange = exchange;
    }

    /** Prepares the server to parse or bind a text, which looks only at what it executes. Returns false to wait. */
    boolean provideToPlan(Verdict verdict) {
        return verdict.statementUses().isEmpty() || provide(verdict, false, false);
    }

    /** Prepares the server to run a text. Returns false if its request must wait. */
    boolean provideToRun(Verdict verdict, boolean simpleQuery) {
        return (verdict.statementUses().isEmpty() && !verdict.has(Effect.DEALLOCATE))
                || provide(verdict, true, simpleQuery && !exchange.replies.isInBatch());
    }

    private boolean provide(Verdict verdict, boolean runs, boolean ownBatch) {
        ClientState client = exchange.client();
        if (!client.rules.renamesStatements()) {
            return true;
        }
        if (exchange.named.mustWait()) {
            return false;
        }
        for (Verdict.StatementUse use : verdict.statementUses()) {
            Prepared prepared = client.statements.find(use.name());
            boolean executes = use.kind() == Verdict.StatementUse.Kind.EXECUTE;
            if (use.name().startsWith(ServerStatements.PREFIX)) {
                hideCopy(use.name(), ownBatch);
            }
            if (prepared != null && (runs || executes) && runnable.get(use.name()) != prepared) {
                standIn(prepared, executes, ownBatch);
            }
            if (prepared != null && executes) {
                exchange.changes.noteExecuted(prepared.verdict);
            }
        }
        exchange.sendWritten();
        if (ownBatch && exchange.replies.isUnsynced()) {
            exchange.endOwnBatch();
        }
        return true;
    }

    void onDeallocated(String name) {
        Prepared prepared = exchange.client().statements.find(name);
        if (prepared != null) {
            exchange.client().statements.remove(prepared);
        }
        standIns.remove(name);
        runnable.remove(name);
    }

    /** Its name stays among the stand-ins, since the Close may yet be skipped. */
    void onClose(Prepared prepared) {
        if (!runnable.isEmpty()) {
            runnable.remove(prepared.rawName());
        }
    }

    void onAllDeallocated() {
        exchange.client().statements.clear();
        exchange.cache.clear();
        clear();
    }

    /** Any stand-in's Parse may have failed or been skipped. */
    void onError() {
        runnable.clear();
    }

    boolean hasStandIns() {
        return !standIns.isEmpty();
    }

    void closeStandIns(OwnQuery query) {
        for (String name : standIns) {
            // A name that the client has closed since may now belong to a SQL PREPARE. The Close of
            // a reserved name never reached the server.
            if (exchange.client().statements.find(name) != null || name.startsWith(ServerStatements.PREFIX)) {
                query.close(name.getBytes(ISO_8859_1));
            }
        }
        clear();
    }

    void clear() {
        standIns.clear();
        runnable.clear();
    }

    /** A client's SQL must neither run nor drop a copy that serves everybody. */
    private void hideCopy(String rawName, boolean silent) {
        byte[] name = rawName.getBytes(ISO_8859_1);
        exchange.cache.evictNamed(name);
        runnable.remove(rawName);
        Requests.close(exchange.writer(), name);
        exchange.replies.expectHidden(Reply.Kind.CLOSE).silent = silent;
    }

    private void standIn(Prepared prepared, boolean mustRun, boolean silent) {
        MessageWriter out = exchange.writer();
        Requests.close(out, prepared.name);
        exchange.replies.expectHidden(Reply.Kind.CLOSE).silent = silent;
        if (mustRun) {
            Requests.parse(out, prepared.name, prepared.statement, prepared.parameterTypes);
            runnable.put(prepared.rawName(), prepared);
        } else {
            Requests.parse(out, prepared.name, Statement.EMPTY, null);
        }
        exchange.replies.expectHidden(Reply.Kind.PARSE).silent = silent;
        standIns.add(prepared.rawName());
        if (standIns.size() > exchange.client().rules.maxStatements()) {
            throw new ProtocolViolation(
                    SqlState.LIMIT_EXCEEDED,
                    "one transaction's SQL names too many prepared statements (max_client_statements)");
        }
    }
}
