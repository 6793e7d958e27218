package pgring.protocol;

import static java.util.Objects.requireNonNull;

import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.sql.Effect;
import pgring.wire.Frame;
import pgring.wire.Frames;
import pgring.wire.MessageWriter;
import pgring.wire.PgError;

/**
 * Makes a client's named statements work on whichever server it has. The client owns the names; the server's copies are a
 * cache, under other names.
 */
final class NamedStatements {
    /** No statement ever has this name, so using it provokes an error. */
    private static final byte[] MISSING = Requests.reserved("missing");

    private static final byte[] DECOY = Requests.reserved("decoy");

    private final Exchange exchange;

    /** Changes that the server has yet to confirm. All belong to one batch, since a later batch waits for them. */
    private int unconfirmed;

    private long unconfirmedBatch;

    /** The copy that was parsed afresh for the request that is waiting. */
    private @Nullable ServerCopy refreshed;

    private boolean stale;

    NamedStatements(Exchange exchange) {
        this.exchange = exchange;
    }

    void onLoanStart() {
        refreshed = null;
    }

    boolean onParse(Frame frame, int nameEnd) {
        ClientState client = exchange.client();
        if (mustWait()) {
            return false;
        }
        PgError refusal = client.refusalOfStatement(frame.length());
        if (refusal != null) {
            return provoke(Frames.error(refusal));
        }
        if (!frame.isWhole()) {
            return false;
        }
        Prepared prepared = read(frame, nameEnd, exchange.dialect, exchange.workspace);
        if (!exchange.sqlNames.provideToPlan(prepared.verdict)) {
            return false;
        }
        Prepared existing = client.statements.find(frame.buffer(), frame.bodyOffset(), prepared.name.length);
        if (!client.rules.renamesStatements()) {
            rememberEffects(prepared, existing);
            return forward(frame, Reply.Kind.PARSE);
        }
        exchange.events.onStatementEvent(Exchange.StatementEvent.CLIENT_PARSE);
        if (existing != null) {
            parseDuplicate(prepared);
        } else {
            if (exchange.changes.mayHoldSqlStatements() && !isReserved(frame, frame.bodyOffset(), nameEnd)) {
                claimName(prepared);
            }
            client.statements.add(prepared);
            install(prepared, Reply.Change.DECLARE);
        }
        return true;
    }

    boolean onBind(Frame frame, int nameStart, int nameEnd) {
        if (mustWait()) {
            return false;
        }
        ClientState client = exchange.client();
        Prepared prepared = client.statements.find(frame.buffer(), nameStart, nameEnd - nameStart);
        if (prepared == null) {
            exchange.changes.noteUnknownStatement();
            exchange.portals.onBind(frame, Workspace.NO_EFFECTS, exchange.workspace.reader);
            return useUnknown(frame, nameStart, nameEnd, Reply.Kind.BIND);
        }
        if (!exchange.changes.canJudge(prepared.verdict, frame) || !exchange.sqlNames.provideToPlan(prepared.verdict)) {
            return false;
        }
        if (!client.rules.renamesStatements()) {
            exchange.changes.noteBind(prepared.verdict, frame, nameEnd + 1);
            return forward(frame, Reply.Kind.BIND);
        }
        ServerCopy copy = resolve(prepared, prepared.verdict.has(Effect.BORROWED_COLUMNS));
        if (copy == null) {
            return stale && provoke(StatementErrors.RESULT_TYPE_CHANGED);
        }
        exchange.events.onStatementEvent(Exchange.StatementEvent.BIND);
        exchange.changes.noteBind(prepared.verdict, frame, nameEnd + 1);
        MessageWriter out = exchange.writer().begin('B');
        out.bytes(frame.buffer(), frame.bodyOffset(), nameStart - frame.bodyOffset())
                .string(copy.name);
        out.endBefore(frame.offset() + frame.length() - nameEnd - 1);
        exchange.sendWritten();
        exchange.toServer.forward(frame.buffer(), nameEnd + 1, frame.end() - nameEnd - 1);
        expectUse(Reply.Kind.BIND, prepared, copy);
        return true;
    }

    boolean onDescribe(Frame frame, int nameBytes) {
        if (mustWait()) {
            return false;
        }
        int nameStart = frame.bodyOffset() + 1;
        ClientState client = exchange.client();
        Prepared prepared = client.statements.find(frame.buffer(), nameStart, nameBytes);
        if (prepared == null || !client.rules.renamesStatements()) {
            return useUnknown(frame, nameStart, nameStart + nameBytes, Reply.Kind.DESCRIBE);
        }
        if (prepared.rowless) {
            return describeFromMemory(prepared);
        }
        if (!exchange.sqlNames.provideToPlan(prepared.verdict)) {
            return false;
        }
        ServerCopy copy = resolve(prepared, false);
        if (copy == null) {
            return stale && provoke(StatementErrors.RESULT_TYPE_CHANGED);
        }
        Requests.describe(exchange.writer(), copy.name);
        exchange.sendWritten();
        expectUse(Reply.Kind.DESCRIBE, prepared, copy);
        return true;
    }

    boolean onClose(Frame frame, int nameBytes) {
        if (mustWait()) {
            return false;
        }
        int nameStart = frame.bodyOffset() + 1;
        ClientState client = exchange.client();
        Prepared prepared = client.statements.find(frame.buffer(), nameStart, nameBytes);
        Reply reply = exchange.replies.expect(Reply.Kind.CLOSE);
        if (prepared != null) {
            client.statements.remove(prepared);
            track(reply, Reply.Change.CLOSE).prepared = prepared;
            exchange.sqlNames.onClose(prepared);
        } else {
            exchange.changes.noteClose(Pin.SQL_PREPARE);
        }
        if (isReserved(frame, nameStart, nameStart + nameBytes)) {
            Requests.close(exchange.writer(), MISSING);
            exchange.sendWritten();
        } else {
            frame.forwardTo(exchange.toServer);
        }
        return true;
    }

    /** Whether a request that names a statement must first know the outcome of earlier ones. */
    boolean mustWait() {
        if (exchange.changes.mayDeallocate() && !exchange.replies.isEmpty()) {
            return !exchange.awaitReplies();
        }
        return unconfirmed > 0 && unconfirmedBatch != exchange.replies.batch();
    }

    /** Replaces the request being offered with one that fails, so that the server aborts as it would have. */
    boolean provoke(byte[] error) {
        Requests.describe(exchange.writer(), MISSING);
        exchange.sendWritten();
        exchange.replies.expectHidden(Reply.Kind.DESCRIBE).substitute = error;
        exchange.requests.dropRest();
        return true;
    }

    /** The server has resolved the parameter types of a copy. */
    void onParameterTypes(Reply reply, Frame description) {
        Prepared prepared = requireNonNull(reply.prepared);
        if (prepared.parameterTypes == null) {
            prepared.parameterTypes = description.copyBody();
        }
    }

    void onColumns(Reply reply, Frame description) {
        Prepared prepared = requireNonNull(reply.prepared);
        if (prepared.shape == Shape.UNKNOWN) {
            prepared.rowless = description.type() == 'n';
        }
    }

    void confirm(Reply reply, long shape) {
        unconfirmed--;
        if (reply.change == Reply.Change.MEASURE) {
            ServerCopy copy = requireNonNull(reply.copy);
            Prepared prepared = requireNonNull(reply.prepared);
            copy.shape = shape;
            copy.pendingFor = null;
            if (prepared.shape == Shape.UNKNOWN) {
                prepared.shape = shape;
            }
        }
    }

    void undo(Reply reply) {
        unconfirmed--;
        refreshed = null;
        switch (reply.change) {
            case DECLARE -> {
                exchange.client().statements.remove(requireNonNull(reply.prepared));
                exchange.cache.forget(requireNonNull(reply.copy));
            }
            case REPARSE -> exchange.cache.forget(requireNonNull(reply.copy));
            case MEASURE -> requireNonNull(reply.copy).pendingFor = null;
            case CLOSE -> exchange.client().statements.add(requireNonNull(reply.prepared));
            case EVICT -> exchange.cache.closeLater(requireNonNull(reply.serverName));
            default -> throw new IllegalArgumentException("not a change of a named statement: " + reply.change);
        }
    }

    /** Reads a whole Parse of a named statement. */
    static Prepared read(Frame frame, int nameEnd, Dialect dialect, Workspace workspace) {
        DirectBuffer buffer = frame.buffer();
        int textBytes = RequestLayout.textBytes(frame, nameEnd + 1, workspace.reader);
        return new Prepared(
                ClientStatements.name(buffer, frame.bodyOffset(), nameEnd - frame.bodyOffset()),
                Statement.of(buffer, nameEnd + 1, textBytes, frame.end() - nameEnd - 1),
                workspace.scan(dialect, buffer, nameEnd + 1, textBytes));
    }

    /** Returns a copy to use now, or null if the request must wait or, with {@link #stale} set, fail. */
    private @Nullable ServerCopy resolve(Prepared prepared, boolean anyShape) {
        stale = false;
        ServerCopy copy = exchange.cache.find(prepared.statement, exchange.changes.parseContext());
        if (copy != null && copy.pendingFor != null) {
            if (copy.pendingFor == prepared && (anyShape || prepared.shape == Shape.UNKNOWN)) {
                return copy;
            }
            exchange.awaitReplies();
            return null;
        }
        boolean fresh = copy != null && copy == refreshed;
        refreshed = null;
        if (copy != null && (anyShape || copy.shape == prepared.shape) && copy.shape != Shape.UNKNOWN) {
            if (!fresh) {
                exchange.events.onStatementEvent(Exchange.StatementEvent.CACHE_HIT);
            }
            return copy;
        }
        if (fresh) {
            stale = true;
            return null;
        }
        copy = install(prepared, Reply.Change.REPARSE);
        if (anyShape || prepared.shape == Shape.UNKNOWN) {
            return copy;
        }
        // Nothing may run until the copy is known to return what this client was told to expect.
        refreshed = copy;
        exchange.awaitReplies();
        return null;
    }

    /** Has the server parse and describe a new copy. */
    private ServerCopy install(Prepared prepared, Reply.Change change) {
        ReplyQueue replies = exchange.replies;
        MessageWriter out = exchange.writer();
        int limit = exchange.client().rules.cachedStatements();
        ServerCopy copy = exchange.cache.add(prepared.statement, exchange.changes.parseContext(), limit);
        copy.pendingFor = prepared;
        for (byte[] name = exchange.cache.nextToClose(); name != null; name = exchange.cache.nextToClose()) {
            Requests.close(out, name);
            track(replies.expectHidden(Reply.Kind.CLOSE), Reply.Change.EVICT).serverName = name;
        }
        Requests.parse(out, copy.name, prepared.statement, prepared.parameterTypes);
        track(expectUse(Reply.Kind.PARSE, prepared, copy), change).hidden = change == Reply.Change.REPARSE;
        if (change == Reply.Change.REPARSE) {
            replies.weighLast(prepared.statement.bytes.length);
        }
        Requests.describe(out, copy.name);
        track(expectUse(Reply.Kind.DESCRIBE, prepared, copy), Reply.Change.MEASURE).hidden = true;
        exchange.sendWritten();
        exchange.events.onStatementEvent(Exchange.StatementEvent.SERVER_PARSE);
        return copy;
    }

    /** PostgreSQL describes a statement without rows even if it is no longer valid, or the transaction has failed. */
    private boolean describeFromMemory(Prepared prepared) {
        MessageWriter out = exchange.writer();
        out.begin('t').bytes(requireNonNull(prepared.parameterTypes)).end();
        exchange.replies.expectHidden(Reply.Kind.CLOSE).substitute =
                out.begin('n').end().toBytes();
        Requests.close(out, MISSING);
        exchange.sendWritten();
        return true;
    }

    /** Has the server refuse a name that SQL's PREPARE has taken. */
    private void claimName(Prepared prepared) {
        Requests.parse(exchange.writer(), prepared.name, prepared.statement, null);
        exchange.replies.expectHidden(Reply.Kind.PARSE);
        Requests.close(exchange.writer(), prepared.name);
        exchange.replies.expectHidden(Reply.Kind.CLOSE);
        exchange.sendWritten();
    }

    /** Parses under a name that is taken, so that the server chooses between the text's own error and 42P05. */
    private void parseDuplicate(Prepared duplicate) {
        MessageWriter out = exchange.writer();
        Requests.close(out, DECOY);
        exchange.replies.expectHidden(Reply.Kind.CLOSE);
        Requests.parse(out, DECOY, Statement.EMPTY, null);
        exchange.replies.expectHidden(Reply.Kind.PARSE);
        Requests.parse(out, DECOY, duplicate.statement, null);
        expectUse(Reply.Kind.PARSE, duplicate, new ServerCopy(DECOY, duplicate.statement, Parameters.NONE));
        exchange.cache.closeLater(DECOY);
        exchange.sendWritten();
    }

    /** Where names pass through as they are, only statements that may change the session are worth remembering. */
    private void rememberEffects(Prepared prepared, @Nullable Prepared existing) {
        if (SessionChanges.matters(prepared.verdict)) {
            ClientStatements statements = exchange.client().statements;
            if (existing != null) {
                statements.remove(existing);
            }
            statements.add(prepared);
        }
    }

    /** The server knows a name from SQL PREPARE, or else raises the proper error. It must not find one of pgring's. */
    private boolean useUnknown(Frame frame, int nameStart, int nameEnd, Reply.Kind kind) {
        if (!isReserved(frame, nameStart, nameEnd)) {
            return forward(frame, kind);
        }
        return provoke(StatementErrors.unknown(ClientStatements.name(frame.buffer(), nameStart, nameEnd - nameStart)));
    }

    private boolean isReserved(Frame frame, int nameStart, int nameEnd) {
        String prefix = ServerStatements.PREFIX;
        boolean reserved = nameEnd - nameStart >= prefix.length()
                && exchange.client().rules.renamesStatements();
        for (int i = 0; reserved && i < prefix.length(); i++) {
            reserved = frame.buffer().getByte(nameStart + i) == prefix.charAt(i);
        }
        return reserved;
    }

    private Reply expectUse(Reply.Kind kind, Prepared prepared, ServerCopy copy) {
        Reply reply = exchange.replies.expect(kind);
        reply.prepared = prepared;
        reply.copy = copy;
        return reply;
    }

    private Reply track(Reply reply, Reply.Change change) {
        reply.change = change;
        unconfirmed++;
        unconfirmedBatch = exchange.replies.batch();
        return reply;
    }

    private boolean forward(Frame frame, Reply.Kind kind) {
        exchange.replies.expect(kind);
        frame.forwardTo(exchange.toServer);
        return true;
    }
}
