package pgring.protocol;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.wire.Frame;
import pgring.wire.MessageWriter;

/** Keeps a server's unnamed statement in step with its client's, so that nobody ever binds another client's. */
final class UnnamedStatement {
    private final Exchange exchange;

    /** The server has confirmed a request that made its unnamed statement the client's. */
    private boolean inStep;

    /** The restored statement has another shape than the client was told. */
    private boolean stale;

    private boolean checking;

    /** Requests in flight that replace the statement, the batch of the last one, and what that one sets. */
    private int pending;

    private long pendingBatch;
    private @Nullable Unnamed latest;

    /** A statement too large to keep has not been bound yet, so only this server can run it. */
    private boolean awaitingBind;

    UnnamedStatement(Exchange exchange) {
        this.exchange = exchange;
    }

    void onLoanStart(boolean stillInStep) {
        inStep = stillInStep;
        stale = false;
        awaitingBind = false;
    }

    boolean isInStep() {
        return inStep && !stale;
    }

    boolean holdsLargeStatement() {
        Unnamed current = exchange.client().unnamed;
        return awaitingBind && current != null && !current.isKept();
    }

    boolean onParse(Frame frame) {
        Unnamed statement = read(frame, exchange.dialect, exchange.workspace);
        if (!exchange.sqlNames.provideToPlan(statement.verdict)) {
            exchange.workspace.recycle(statement);
            return false;
        }
        replace(exchange.replies.expect(Reply.Kind.PARSE), statement);
        frame.forwardTo(exchange.toServer);
        return true;
    }

    void onLargeParse() {
        replace(exchange.replies.expect(Reply.Kind.PARSE), exchange.workspace.takeUnnamed());
        awaitingBind = true;
    }

    void onStreamedVerdict(Verdict verdict) {
        // An earlier request of the batch may have failed meanwhile.
        if (pending > 0 && latest != null) {
            latest.verdict = verdict;
        }
    }

    /** A Query or a Close drops the statement. */
    void onDrop(Reply reply) {
        replace(reply, null);
    }

    boolean onBind(Frame frame, int nameEnd) {
        if (!bringInStep()) {
            return false;
        }
        if (isStale()) {
            return refuseStale();
        }
        Unnamed statement = current();
        if (statement != null) {
            if (!exchange.changes.canJudge(statement.verdict, frame)
                    || !exchange.sqlNames.provideToPlan(statement.verdict)) {
                return false;
            }
            exchange.changes.noteBind(statement.verdict, frame, nameEnd + 1);
        }
        awaitingBind = false;
        exchange.replies.expect(Reply.Kind.BIND);
        frame.forwardTo(exchange.toServer);
        return true;
    }

    boolean onDescribe(Frame frame) {
        if (!bringInStep()) {
            return false;
        }
        if (isStale()) {
            return refuseStale();
        }
        Reply reply = exchange.replies.expect(Reply.Kind.DESCRIBE);
        reply.change = Reply.Change.MEASURE_UNNAMED;
        reply.unnamed = current();
        frame.forwardTo(exchange.toServer);
        return true;
    }

    void confirm(Reply reply, long shape) {
        Unnamed statement = reply.unnamed;
        switch (reply.change) {
            case SET_UNNAMED -> commit(statement);
            case RESTORE_UNNAMED -> {
                pending--;
                inStep = true;
            }
            case MEASURE_UNNAMED -> {
                if (statement != null) {
                    statement.shape = shape;
                }
            }
            case CHECK_UNNAMED -> {
                checking = false;
                stale = shape != requireNonNull(statement).shape && !statement.verdict.has(Effect.BORROWED_COLUMNS);
            }
            default -> throw new IllegalArgumentException("not a change of the unnamed statement: " + reply.change);
        }
    }

    /** The request failed, or with {@code reached} false was skipped. */
    void undo(Reply reply, boolean reached) {
        switch (reply.change) {
            case SET_UNNAMED -> {
                exchange.workspace.recycle(reply.unnamed);
                if (latest == reply.unnamed) {
                    latest = null;
                }
                if (reached) {
                    // The server drops the old statement before it parses the new one.
                    commit(null);
                } else {
                    pending--;
                }
            }
            case RESTORE_UNNAMED -> pending--;
            case CHECK_UNNAMED -> {
                checking = false;
                inStep = false;
            }
            default -> {}
        }
    }

    /** Keeps a whole Parse of the unnamed statement. */
    static Unnamed read(Frame frame, Dialect dialect, Workspace workspace) {
        int text = frame.bodyOffset() + 1;
        int textBytes = RequestLayout.textBytes(frame, text, workspace.reader);
        Unnamed statement = workspace.takeUnnamed();
        statement.keep(frame);
        statement.verdict = workspace.scan(dialect, frame.buffer(), text, textBytes);
        return statement;
    }

    /** Returns false if the request that uses the statement must wait. */
    private boolean bringInStep() {
        ReplyQueue replies = exchange.replies;
        if (checking) {
            return exchange.awaitReplies();
        }
        if (pending > 0) {
            // A request of an earlier batch may yet be skipped, which would leave a stranger's statement in place.
            return pendingBatch == replies.batch();
        }
        if (inStep) {
            return true;
        }
        Unnamed statement = exchange.client().unnamed;
        MessageWriter out = exchange.writer();
        if (statement == null || !statement.isKept()) {
            Requests.close(out, Requests.UNNAMED);
            expectReplacement(replies.expectHidden(Reply.Kind.CLOSE), Reply.Change.RESTORE_UNNAMED, null);
        } else {
            statement.writeParse(out);
            expectReplacement(replies.expectHidden(Reply.Kind.PARSE), Reply.Change.RESTORE_UNNAMED, statement);
            checking = statement.shape != Shape.UNKNOWN;
        }
        if (checking) {
            Requests.describe(out, Requests.UNNAMED);
            Reply check = replies.expectHidden(Reply.Kind.DESCRIBE);
            check.change = Reply.Change.CHECK_UNNAMED;
            check.unnamed = statement;
        }
        exchange.sendWritten();
        return !checking || exchange.awaitReplies();
    }

    /** The next use checks again, since the schema may have changed back or the transaction have failed. */
    private boolean refuseStale() {
        stale = false;
        inStep = false;
        return exchange.named.provoke(StatementErrors.RESULT_TYPE_CHANGED);
    }

    private boolean isStale() {
        return stale && pending == 0;
    }

    private @Nullable Unnamed current() {
        return pending > 0 ? latest : exchange.client().unnamed;
    }

    private void replace(Reply reply, @Nullable Unnamed statement) {
        reply.unnamed = statement;
        expectReplacement(reply, Reply.Change.SET_UNNAMED, statement);
    }

    private void expectReplacement(Reply reply, Reply.Change change, @Nullable Unnamed statement) {
        reply.change = change;
        pending++;
        pendingBatch = exchange.replies.batch();
        latest = statement;
    }

    private void commit(@Nullable Unnamed statement) {
        pending--;
        inStep = true;
        stale = false;
        exchange.client().replaceUnnamed(statement, exchange.workspace);
    }
}
