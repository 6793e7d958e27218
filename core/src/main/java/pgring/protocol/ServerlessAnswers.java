package pgring.protocol;

import static java.nio.ByteOrder.BIG_ENDIAN;

import org.agrona.DirectBuffer;
import pgring.wire.ByteSink;
import pgring.wire.Frame;
import pgring.wire.Frames;
import pgring.wire.PgError;

/** Answers what needs no server, for a client that has none. It holds no state, so a shard has one. */
public final class ServerlessAnswers {
    /** What became of a frame. */
    public enum Outcome {
        TAKEN,
        NEEDS_MORE_BYTES,
        NEEDS_SERVER
    }

    private final Workspace workspace;

    public ServerlessAnswers(Workspace workspace) {
        this.workspace = workspace;
    }

    /**
     * Handles a frame other than Terminate. The caller drops the rest of a frame that was taken.
     *
     * @param answerParse whether to accept a Parse unchecked, because waiting for a server might never end
     */
    public Outcome answer(ClientState client, Frame frame, boolean answerParse, ByteSink toClient) {
        RequestLayout.check(frame, client.rules);
        byte type = frame.type();
        if (type == 'S') {
            client.skippingToSync = false;
            workspace.writer.readyForQuery(Exchange.IDLE).sendTo(toClient);
            return Outcome.TAKEN;
        }
        if (client.skippingToSync || type == 'H' || type == 'd' || type == 'c' || type == 'f') {
            return Outcome.TAKEN;
        }
        if (!frame.isWhole()) {
            // A client that sends slowly should not hold a server meanwhile.
            return frame.length() <= RequestRelay.MAX_WHOLE_QUERY_BYTES
                    ? Outcome.NEEDS_MORE_BYTES
                    : Outcome.NEEDS_SERVER;
        }
        if (type == 'C' && client.rules.renamesStatements()) {
            close(client, frame);
        } else if (type == 'P' && answerParse) {
            parse(client, frame);
        } else {
            return Outcome.NEEDS_SERVER;
        }
        workspace.writer.sendTo(toClient);
        return Outcome.TAKEN;
    }

    /** Fails a request that never reached a server, as a server would have. The caller drops the frame. */
    public void refuse(ClientState client, Frame frame, PgError error, ByteSink toClient) {
        workspace.writer.error(error);
        if (frame.type() == 'Q' || frame.type() == 'F') {
            workspace.writer.readyForQuery(Exchange.IDLE);
        } else {
            client.skippingToSync = true;
        }
        workspace.writer.sendTo(toClient);
    }

    /** Whether the input from this frame on only prepares and closes, up to a Sync or Flush. */
    public static boolean isBareParse(ClientState client, Frame frame) {
        if (frame.type() != 'P' || !client.rules.renamesStatements()) {
            return false;
        }
        DirectBuffer input = frame.buffer();
        for (long at = frame.offset(); at + Frames.HEADER_BYTES <= frame.inputEnd(); ) {
            byte type = input.getByte((int) at);
            int length = input.getInt((int) at + 1, BIG_ENDIAN);
            if ((type != 'P' && type != 'C') || length < 4 || length >= Unnamed.MAX_KEPT_BYTES) {
                return type == 'S' || type == 'H';
            }
            at += length + 1;
        }
        return false;
    }

    private void close(ClientState client, Frame frame) {
        int nameBytes = RequestLayout.statementNameBytes(frame);
        if (nameBytes == 0) {
            client.replaceUnnamed(null, workspace);
        } else if (nameBytes > 0) {
            Prepared prepared = client.statements.find(frame.buffer(), frame.bodyOffset() + 1, nameBytes);
            if (prepared != null) {
                client.statements.remove(prepared);
            }
        }
        workspace.writer.begin('3').end();
    }

    private void parse(ClientState client, Frame frame) {
        Dialect dialect = Dialect.of(client.told);
        int nameEnd = RequestLayout.nameEnd(frame, frame.bodyOffset());
        if (nameEnd == frame.bodyOffset()) {
            client.replaceUnnamed(UnnamedStatement.read(frame, dialect, workspace), workspace);
        } else {
            Prepared prepared = NamedStatements.read(frame, nameEnd, dialect, workspace);
            PgError refusal = client.refusalOfStatement(frame.length());
            if (refusal != null
                    || client.statements.find(frame.buffer(), frame.bodyOffset(), prepared.name.length) != null) {
                workspace.writer.bytes(
                        refusal != null ? Frames.error(refusal) : StatementErrors.duplicate(prepared.name));
                client.skippingToSync = true;
                return;
            }
            client.statements.add(prepared);
        }
        workspace.writer.begin('1').end();
    }
}
