package pgring.relay;

import static java.nio.ByteOrder.BIG_ENDIAN;

import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.sql.Reach;
import pgring.state.ClientState;
import pgring.statements.ClientStatements;
import pgring.statements.Prepared;
import pgring.statements.RequestLayout;
import pgring.statements.StatementErrors;
import pgring.statements.Unnamed;
import pgring.statements.WholeRequest;
import pgring.statements.Workspace;
import pgring.wire.ByteSink;
import pgring.wire.ClientMessage;
import pgring.wire.Dialect;
import pgring.wire.Dialects;
import pgring.wire.Frame;
import pgring.wire.Frames;
import pgring.wire.PgError;
import pgring.wire.ServerMessage;

/** Answers what needs no server, for a client that has none. A shard has one. */
public final class ServerlessAnswers {
    private static final int MAX_BEGIN_BYTES = 256;

    /** What became of a frame. */
    public enum Outcome {
        ANSWERED,

        /** It was answered with an error, so everything up to the next Sync must be skipped. */
        FAILED,

        NEEDS_BYTES,
        NEEDS_SERVER
    }

    private final Workspace workspace;
    private final WholeRequest request = new WholeRequest();
    private final Dialects dialects = new Dialects();

    public ServerlessAnswers(Workspace workspace) {
        this.workspace = workspace;
    }

    /**
     * Handles a frame other than Terminate. The caller drops the rest of a frame that was answered.
     *
     * @param answerParse whether to accept a Parse unchecked, because waiting for a server might never end
     */
    public Outcome answer(ClientState client, Frame frame, boolean answerParse, ByteSink toClient) {
        RequestLayout.check(frame, client.rules().maxFrameBytes());
        byte type = frame.type();
        if (type == ClientMessage.SYNC) {
            workspace.writer.readyForQuery(ServerMessage.IDLE).sendTo(toClient);
            return Outcome.ANSWERED;
        }
        if (isIgnored(type)) {
            return Outcome.ANSWERED;
        }
        if (!frame.isWhole()) {
            // A client that sends slowly should not hold a server meanwhile.
            return frame.length() <= RequestLayout.MAX_WHOLE_QUERY_BYTES ? Outcome.NEEDS_BYTES : Outcome.NEEDS_SERVER;
        }
        Outcome outcome = Outcome.NEEDS_SERVER;
        if (type == ClientMessage.CLOSE && client.rules().renamesStatements()) {
            outcome = close(client, frame);
        } else if (type == ClientMessage.PARSE && answerParse) {
            outcome = parse(client, frame);
        }
        workspace.writer.sendTo(toClient);
        return outcome;
    }

    /** Answers the input from this frame on if it is only a BEGIN that can be deferred. The caller drops those frames. */
    public @Nullable DeferredBegin answerBegin(
            ClientState client, Frame first, Reach reach, boolean hasReplicas, ByteSink toClient) {
        DeferredBegin begin = first.inputEnd() - first.offset() <= MAX_BEGIN_BYTES
                        && request.read(first, client.statements(), workspace.reader)
                ? DeferredBegin.of(request, first)
                : null;
        begin = begin != null && hasReplicas && begin.isReadOnly() ? null : begin;
        if (begin != null) {
            if (request.parses()) {
                var _ = request.judge(first, dialects.of(client.told(), reach), workspace);
            }
            request.onAnsweredLocally(first, client.statements(), workspace);
            begin.answer(request, workspace.writer).sendTo(toClient);
        }
        request.clear();
        return begin;
    }

    /** Whether the input from this frame on only prepares and closes, up to a Sync or Flush. */
    public static boolean isBareParse(ClientState client, Frame frame) {
        if (frame.type() != ClientMessage.PARSE || !client.rules().renamesStatements()) {
            return false;
        }
        DirectBuffer input = frame.buffer();
        for (long at = frame.offset(); at + Frames.HEADER_BYTES <= frame.inputEnd(); ) {
            byte type = input.getByte((int) at);
            int length = input.getInt((int) at + 1, BIG_ENDIAN);
            if (!isParseOrClose(type) || length < 4 || length >= Unnamed.MAX_KEPT_BYTES) {
                return type == ClientMessage.SYNC || type == ClientMessage.FLUSH;
            }
            at += length + 1;
        }
        return false;
    }

    public static boolean closesAPortal(Frame frame) {
        return frame.type() == ClientMessage.CLOSE && frame.isWhole() && RequestLayout.statementNameBytes(frame) < 0;
    }

    public static boolean isParseOrClose(byte type) {
        return type == ClientMessage.PARSE || type == ClientMessage.CLOSE;
    }

    /** Whether an idle server would ignore it. */
    public static boolean isIgnored(byte type) {
        return type == ClientMessage.FLUSH
                || type == ClientMessage.COPY_DATA
                || type == ClientMessage.COPY_DONE
                || type == ClientMessage.COPY_FAIL;
    }

    private Outcome close(ClientState client, Frame frame) {
        ClientStatements statements = client.statements();
        int nameBytes = RequestLayout.statementNameBytes(frame);
        if (nameBytes == 0) {
            workspace.recycle(statements.replaceUnnamed(Unnamed.NONE));
        } else if (nameBytes > 0) {
            Prepared prepared = statements.find(frame.buffer(), frame.bodyOffset() + 1, nameBytes);
            if (prepared != null) {
                statements.remove(prepared);
            }
        }
        workspace.writer.begin(ServerMessage.CLOSE_COMPLETE).end();
        return Outcome.ANSWERED;
    }

    private Outcome parse(ClientState client, Frame frame) {
        ClientStatements statements = client.statements();
        Dialect dialect = Dialect.of(client.told());
        int nameEnd = RequestLayout.nameEnd(frame, frame.bodyOffset());
        if (nameEnd == frame.bodyOffset()) {
            Unnamed unnamed = workspace.readUnnamed(dialect, frame);
            workspace.recycle(statements.replaceUnnamed(unnamed.isKept() ? unnamed : Unnamed.NONE));
            if (!unnamed.isKept()) {
                return failForMemory();
            }
        } else {
            Prepared prepared = workspace.readNamed(dialect, frame, nameEnd);
            PgError refusal = client.refusalOfStatement(frame.length());
            if (refusal != null || statements.find(prepared.rawName()) != null) {
                workspace.writer.bytes(refusal != null ? Frames.error(refusal) : StatementErrors.duplicate(prepared));
                return Outcome.FAILED;
            }
            if (!workspace.hasRoomFor(prepared, statements)) {
                return failForMemory();
            }
            statements.add(prepared);
        }
        workspace.writer.begin(ServerMessage.PARSE_COMPLETE).end();
        return Outcome.ANSWERED;
    }

    private Outcome failForMemory() {
        workspace.writer.bytes(StatementErrors.noMemory());
        return Outcome.FAILED;
    }
}
