package pgring.pipeline;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import org.agrona.DirectBuffer;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.wire.ClientMessage;
import pgring.wire.Frame;
import pgring.wire.MessageWriter;
import pgring.wire.Offer;

/**
 * One owner's way into a pipeline. Each call writes a request and expects its answer, so the two cannot part. The answer to
 * a request that is forwarded goes to the owner; the answer to one that is written here is hidden from it.
 */
public final class Requests {
    /** Every name that pgring gives a statement or a portal starts so. */
    public static final String PREFIX = "pgring_";

    public static final byte[] UNNAMED = new byte[0];

    /** No statement ever has this name. */
    public static final byte[] MISSING = reserved("missing");

    /** The part of a Bind after its names: no formats and no values. */
    private static final byte[] NO_ARGUMENTS = new byte[6];

    private static final byte[] NUDGE = reserved("nudge");

    /** The part of a Parse after its name: no text and no parameter types. */
    private static final byte[] EMPTY_STATEMENT = new byte[3];

    private Pipeline pipeline;
    private final ReplyOwner owner;

    public Requests(Pipeline pipeline, ReplyOwner owner) {
        this.pipeline = pipeline;
        this.owner = owner;
    }

    /** A name that no statement of a client's has on a server. */
    public static byte[] reserved(String suffix) {
        return (PREFIX + suffix).getBytes(ISO_8859_1);
    }

    /** A Bind and an Execute of a statement without parameters, for {@link Pipeline#sendTransaction}. */
    public static byte[] runOf(byte[] statement) {
        MessageWriter out = new MessageWriter();
        out.begin(ClientMessage.BIND)
                .string(UNNAMED)
                .string(statement)
                .bytes(NO_ARGUMENTS)
                .end();
        return out.begin(ClientMessage.EXECUTE).string(UNNAMED).int32(0).end().toBytes();
    }

    /** The owner's next requests go to another server. */
    public void moveTo(Pipeline other) {
        pipeline = other;
    }

    /** Forwards the whole frame that lies there. */
    public Reply forward(DirectBuffer buffer, int offset, int length, Reply.Kind kind) {
        pipeline.toServer().forward(buffer, offset, length);
        return pipeline.expect(kind, owner);
    }

    /** Forwards a Bind of the unnamed portal to this statement. Its arguments lie between the indexes. */
    public Reply forwardBind(DirectBuffer buffer, int argumentsStart, int end, byte[] name) {
        pipeline.writer()
                .begin(ClientMessage.BIND)
                .string(UNNAMED)
                .string(name)
                .bytes(buffer, argumentsStart, end - argumentsStart);
        return send(Reply.Kind.BIND).show();
    }

    public Reply forward(Frame frame, Reply.Kind kind) {
        frame.forwardTo(pipeline.toServer());
        return pipeline.expect(kind, owner);
    }

    /** Forwards CopyData, CopyDone, CopyFail or Flush, none of which is answered. */
    public Offer forwardUnanswered(Frame frame) {
        if (frame.type() == ClientMessage.COPY_DONE || frame.type() == ClientMessage.COPY_FAIL) {
            pipeline.onCopyEndSent(owner);
        }
        frame.forwardTo(pipeline.toServer());
        return Offer.TAKEN;
    }

    /** More of the frame that was last forwarded. */
    public void forwardRest(DirectBuffer buffer, int offset, int length) {
        pipeline.toServer().forward(buffer, offset, length);
    }

    public Offer forwardSync(Frame frame) {
        if (pipeline.isSyncAfterQuery()) {
            if (!pipeline.isEmpty()) {
                return pipeline.awaitReplies();
            }
            // After Execute and Query, PostgreSQL 18 answers Sync with "idle" but does not commit, and fails its next
            // command, which would be another client's. A Parse in between makes it commit.
            close(NUDGE);
            parseEmpty(NUDGE);
            close(NUDGE);
        }
        frame.forwardTo(pipeline.toServer());
        if (!pipeline.swallowsSync()) {
            pipeline.expect(Reply.Kind.SYNC, owner);
        }
        return Offer.TAKEN;
    }

    /** Forwards a Bind with another statement name in place of the one between these indexes. */
    public Reply forwardBind(Frame frame, int nameStart, int nameEnd, byte[] name) {
        pipeline.writer()
                .begin(ClientMessage.BIND)
                .bytes(frame.buffer(), frame.bodyOffset(), nameStart - frame.bodyOffset());
        pipeline.writer()
                .string(name)
                .endBefore(frame.offset() + frame.length() - nameEnd - 1)
                .sendTo(pipeline.toServer());
        pipeline.toServer().forward(frame.buffer(), nameEnd + 1, frame.end() - nameEnd - 1);
        return pipeline.expect(Reply.Kind.BIND, owner);
    }

    /** The last request runs this SQL. */
    public void noteSql(Verdict verdict) {
        Reply last = pipeline.replies.last();
        // It may have failed while its text was still arriving.
        if (last != null) {
            last.runs(verdict);
            if (verdict.has(Effect.COPY)) {
                pipeline.expectCopy();
            }
        }
    }

    /** The last request keeps this much SQL in memory until it is answered. */
    public void weighLast(int bytes) {
        pipeline.replies.weighLast(bytes);
    }

    /**
     * A Parse.
     *
     * @param body the text with its terminator, and the parameter types
     * @param length how much of the body to take
     * @param more what follows that, such as other parameter types
     */
    public Reply parse(byte[] name, byte[] body, int length, byte[] more) {
        pipeline.writer()
                .begin(ClientMessage.PARSE)
                .string(name)
                .bytes(body, 0, length)
                .bytes(more);
        return send(Reply.Kind.PARSE);
    }

    public Reply parse(byte[] name, String sql) {
        pipeline.writer().begin(ClientMessage.PARSE).string(name).string(sql).int16(0);
        return send(Reply.Kind.PARSE);
    }

    public Reply parseEmpty(byte[] name) {
        return parse(name, EMPTY_STATEMENT, EMPTY_STATEMENT.length, UNNAMED);
    }

    public Reply describe(byte[] statement) {
        pipeline.writer()
                .begin(ClientMessage.DESCRIBE)
                .int8(ClientMessage.OF_STATEMENT)
                .string(statement);
        return send(Reply.Kind.DESCRIBE);
    }

    public Reply close(byte[] statement) {
        pipeline.writer()
                .begin(ClientMessage.CLOSE)
                .int8(ClientMessage.OF_STATEMENT)
                .string(statement);
        return send(Reply.Kind.CLOSE);
    }

    public Reply closePortal(byte[] portal) {
        pipeline.writer().begin(ClientMessage.CLOSE).int8('P').string(portal);
        return send(Reply.Kind.CLOSE);
    }

    /** A Bind. The arguments are its formats and values, in their layout on the wire. */
    public Reply bind(byte[] portal, byte[] statement, byte[] arguments) {
        pipeline.writer()
                .begin(ClientMessage.BIND)
                .string(portal)
                .string(statement)
                .bytes(arguments);
        return send(Reply.Kind.BIND);
    }

    public Reply execute(byte[] portal) {
        pipeline.writer().begin(ClientMessage.EXECUTE).string(portal).int32(0);
        return send(Reply.Kind.EXECUTE);
    }

    /** Runs a statement that has neither parameters nor rows. It leaves the statement, but no portal. Returns its Execute. */
    public Reply run(byte[] name, String sql, boolean silent) {
        close(name).silent(silent);
        parse(name, sql).silent(silent);
        bind(name, name, NO_ARGUMENTS).silent(silent);
        Reply executed = execute(name).silent(silent);
        closePortal(name).silent(silent);
        return executed;
    }

    public Reply query(byte[] sql) {
        pipeline.writer().begin(ClientMessage.QUERY).string(sql);
        return send(Reply.Kind.QUERY);
    }

    /** The caller writes the text, without a terminator, and then calls {@link #endQuery}. The owner sees the answer. */
    public MessageWriter beginQuery() {
        return pipeline.writer().begin(ClientMessage.QUERY);
    }

    public void endQuery() {
        pipeline.writer().int8(0);
        send(Reply.Kind.QUERY).show();
    }

    /** Runs the text of a Query, one statement with its terminator, so that the owner sees what the Query would have given. */
    public void runAsQuery(DirectBuffer buffer, int offset, int length) {
        pipeline.writer()
                .begin(ClientMessage.PARSE)
                .string(UNNAMED)
                .bytes(buffer, offset, length)
                .int16(0);
        send(Reply.Kind.PARSE);
        bind(UNNAMED, UNNAMED, NO_ARGUMENTS);
        pipeline.writer().begin(ClientMessage.DESCRIBE).int8('P').string(UNNAMED);
        send(Reply.Kind.DESCRIBE).show();
        execute(UNNAMED).show();
    }

    /** Sends the owner's Query with statements of pgring's in it. */
    public Reply queryWith(byte[] sql, Insertions insertions) {
        Reply reply = query(sql).show();
        reply.insertions = insertions;
        return reply;
    }

    /** Ends a batch of pgring's own. It must never end a client's, which it would commit. */
    public Reply sync() {
        assert !pipeline.isCopying() : "a Sync of pgring's during a COPY";
        pipeline.writer().begin(ClientMessage.SYNC);
        return send(Reply.Kind.SYNC);
    }

    /**
     * Replaces the request at hand with one that fails, so that the server aborts its batch and transaction as it would have.
     * The owner sees this ErrorResponse.
     */
    public Offer failWith(byte[] error) {
        describe(MISSING).substitute(error);
        return Offer.DROPPED;
    }

    /** The same for a Query or a FunctionCall, which ends with a ReadyForQuery of its own. */
    public Reply failQueryWith(byte[] error) {
        pipeline.writer()
                .begin(ClientMessage.QUERY)
                .string("EXECUTE " + PREFIX + "missing")
                .end()
                .sendTo(pipeline.toServer());
        return pipeline.expect(Reply.Kind.QUERY, owner).substitute(error);
    }

    private Reply send(Reply.Kind kind) {
        pipeline.writer().end().sendTo(pipeline.toServer());
        return pipeline.expect(kind, owner).hide();
    }
}
