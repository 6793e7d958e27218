package pgring.protocol;

import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.wire.Frame;
import pgring.wire.FrameHandler;
import pgring.wire.Frames;
import pgring.wire.MessageReader;
import pgring.wire.MessageWriter;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;
import pgring.wire.SqlState;

/** Matches a server's messages with the replies it owes, and passes on those that the client should see. */
final class ResponseRelay implements FrameHandler {
    /** A message that pgring reads is awaited whole up to this size. A larger error or notice passes unread. */
    private static final int MAX_READ_BYTES = 1 << 20;

    private static final PgError UNREAD_ERROR = PgError.error(SqlState.INTERNAL_ERROR, "an error too large to read");

    private final Exchange exchange;
    private boolean midFrame;
    private boolean forwarding;
    private boolean fencing;
    private boolean fenceReadyOwed;
    private long parameterShape;

    ResponseRelay(Exchange exchange) {
        this.exchange = exchange;
    }

    boolean isBetweenFrames() {
        return !midFrame && !fencing;
    }

    void undoUnanswered() {
        for (int i = exchange.replies.size() - 1; i >= 0; i--) {
            undo(exchange.replies.at(i), false);
        }
    }

    boolean isFencing() {
        return fencing;
    }

    /** The Sync gets the Close past a server that is skipping. It commits nothing, since the COPY has failed. */
    boolean fenceIfInDoubt() {
        if (exchange.replies.hasDoubtfulSyncs() && !fencing) {
            fencing = true;
            fenceReadyOwed = true;
            Requests.sync(exchange.writer());
            Requests.close(exchange.writer(), Requests.reserved("fence"));
            Requests.flush(exchange.writer());
            exchange.sendWritten();
        }
        return fencing;
    }

    @Override
    public boolean onFrameStart(Frame frame) {
        byte type = frame.type();
        OwnQuery ownQuery = exchange.ownQuery;
        if (ownQuery == null
                && exchange.hasClient()
                && frame.length() > exchange.client().rules.maxFrameBytes()) {
            throw new ProtocolViolation(
                    SqlState.LIMIT_EXCEEDED,
                    "the server sent a message of " + frame.length() + " bytes (max_packet_size)");
        }
        if ((type == 'D' || type == 'd') && ownQuery == null) {
            owed(frame);
            forwarding = true;
        } else if (frame.length() > (ownQuery == null ? MAX_READ_BYTES : OwnQuery.MAX_RESULT_BYTES)) {
            forwarding = onOversized(frame, ownQuery);
        } else if (!frame.isWhole()) {
            return false;
        } else if (type == 'S' || type == 'A') {
            forwarding = onAsynchronous(frame);
        } else if (ownQuery != null) {
            forwarding = false;
            collect(ownQuery, frame);
        } else {
            forwarding = onAnswer(frame);
        }
        if (forwarding) {
            frame.forwardTo(exchange.toClient);
        }
        midFrame = !frame.isWhole();
        return true;
    }

    @Override
    public void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last) {
        if (forwarding) {
            exchange.toClient.forward(buffer, offset, length);
        }
        midFrame = !last;
    }

    private boolean onOversized(Frame frame, @Nullable OwnQuery ownQuery) {
        if ("DENV".indexOf(frame.type()) < 0) {
            throw new ProtocolViolation("the server's message of type " + (frame.type() & 0xFF) + " is too large");
        }
        if (ownQuery == null) {
            return onAnswer(frame);
        }
        if (frame.type() != 'N') {
            ownQuery.onError(OwnQuery.TOO_LARGE);
        }
        return false;
    }

    private boolean onAsynchronous(Frame frame) {
        MessageReader body = body(frame);
        if (frame.type() == 'S') {
            // The client hears of changes just before each ReadyForQuery, as PostgreSQL 14 and later do it.
            exchange.report(body.rawString(), body.rawString());
            return false;
        }
        if (!exchange.hasClient()) {
            exchange.events.onNotification(frame);
            return false;
        }
        body.int32();
        return exchange.changes.hearsOnThisServer(body.rawString());
    }

    private void collect(OwnQuery query, Frame frame) {
        switch (frame.type()) {
            case 'D' -> query.onRow(body(frame));
            case 'C' -> query.onTag(body(frame).string());
            case 'E' -> query.onError(readError(frame));
            case 'G', 'W' -> throw new ProtocolViolation("a query of pgring's started a COPY");
            case 'Z' -> {
                exchange.status = body(frame).int8();
                exchange.finishOwnQuery(query);
            }
            default -> {}
        }
    }

    /** Returns whether the frame goes to the client as it is. */
    private boolean onAnswer(Frame frame) {
        return switch (frame.type()) {
            case '1' -> complete(owed(frame, Reply.Kind.PARSE), Shape.UNKNOWN);
            case '2' -> complete(owed(frame, Reply.Kind.BIND), Shape.UNKNOWN);
            case '3' -> fencing ? endFence() : onClosed(owed(frame, Reply.Kind.CLOSE));
            case 't' -> onParameterDescription(owed(frame, Reply.Kind.DESCRIBE), frame);
            case 'T', 'n' -> onRowDescription(owed(frame), frame);
            case 'C', 'I', 's' -> onCommandEnd(owed(frame), frame);
            case 'Z' -> onReady(frame);
            case 'E' -> onError(frame);
            case 'N' -> {
                Reply reply = exchange.replies.first();
                yield reply == null || !reply.hidden;
            }
            case 'G' -> {
                owed(frame);
                exchange.replies.onCopyIn();
                yield true;
            }
            case 'H', 'c', 'V' -> !owed(frame).hidden;
            default -> throw unexpected(frame);
        };
    }

    private boolean onClosed(Reply reply) {
        if (reply.substitute != null) {
            exchange.writer().bytes(reply.substitute).sendTo(exchange.toClient);
        }
        return complete(reply, Shape.UNKNOWN);
    }

    private boolean endFence() {
        fencing = false;
        exchange.replies.settleDoubtfulSyncs();
        return false;
    }

    private boolean onParameterDescription(Reply reply, Frame frame) {
        if (reply.change != Reply.Change.NONE) {
            parameterShape = Shape.ofParameters(frame);
        }
        if (reply.change == Reply.Change.MEASURE) {
            exchange.named.onParameterTypes(reply, frame);
        }
        return !reply.hidden;
    }

    private boolean onRowDescription(Reply reply, Frame frame) {
        if (reply.kind == Reply.Kind.QUERY) {
            return true;
        }
        owed(frame, Reply.Kind.DESCRIBE);
        if (reply.change == Reply.Change.MEASURE) {
            exchange.named.onColumns(reply, frame);
        }
        boolean measured = reply.change != Reply.Change.NONE;
        return complete(
                reply, measured ? Shape.withColumns(parameterShape, frame, exchange.workspace.reader) : Shape.UNKNOWN);
    }

    private boolean onCommandEnd(Reply reply, Frame frame) {
        if (frame.type() == 'C') {
            exchange.changes.onTag(frame, reply);
        }
        return reply.kind == Reply.Kind.QUERY || complete(owed(frame, Reply.Kind.EXECUTE), Shape.UNKNOWN);
    }

    private boolean onReady(Frame frame) {
        ReplyQueue replies = exchange.replies;
        Reply reply = replies.first();
        exchange.status = body(frame).int8();
        if (fenceReadyOwed) {
            // They are all alike, so the first can stand for the fence's own.
            fenceReadyOwed = false;
            return false;
        }
        boolean visible = true;
        if (reply != null && !reply.kind.isExtended()) {
            visible = complete(reply, Shape.UNKNOWN);
        } else if (!replies.hasDoubtfulSyncs()) {
            throw unexpected(frame);
        }
        replies.onReady(exchange.status == Exchange.IDLE);
        if (!visible) {
            return false;
        }
        boolean idle = exchange.status == Exchange.IDLE;
        exchange.changes.onReady(idle);
        exchange.events.onReady(idle);
        if (idle
                && exchange.changes.needReadBack()
                && replies.isEmpty()
                && !replies.hasDoubtfulSyncs()
                && exchange.canFinishAlone()) {
            exchange.readyWithheld = true;
            return false;
        }
        exchange.client().tell(exchange.reported, exchange.writer());
        exchange.writer().sendTo(exchange.toClient);
        return true;
    }

    private boolean onError(Frame frame) {
        ReplyQueue replies = exchange.replies;
        PgError error = readError(frame);
        Reply reply = replies.first();
        if (error.isFatal()) {
            exchange.events.onError(error);
            return true;
        }
        if (reply == null) {
            throw new ProtocolViolation("the server raised an error that answers nothing: " + error.message());
        }
        boolean asItIs = relayError(reply, error, frame);
        int lost = replies.onError();
        for (int i = lost - 1; i >= 0; i--) {
            undo(replies.at(i), i == 0);
        }
        replies.pop(lost);
        exchange.changes.onError();
        exchange.sqlNames.onError();
        return asItIs;
    }

    private boolean relayError(Reply reply, PgError error, Frame frame) {
        if (reply.silent) {
            return false;
        }
        MessageWriter out = exchange.writer();
        boolean missing = error.sqlState().equals(SqlState.INVALID_STATEMENT_NAME);
        if (reply.substitute != null && missing) {
            byte[] substitute = reply.substitute;
            out.bytes(substitute).sendTo(exchange.toClient);
            MessageReader fields = new MessageReader(substitute);
            fields.skip(Frames.HEADER_BYTES);
            exchange.events.onError(PgError.read(fields));
            return false;
        }
        exchange.events.onError(error);
        if (reply.copy == null || reply.prepared == null || !frame.isWhole()) {
            return true;
        }
        if (missing) {
            // Something that the scanner could not see deallocated the copy.
            exchange.cache.forget(reply.copy);
        }
        StatementErrors.writeRenamed(body(frame), reply.copy.name, reply.prepared.name, out);
        out.sendTo(exchange.toClient);
        return false;
    }

    private boolean complete(Reply reply, long shape) {
        boolean visible = !reply.hidden;
        switch (reply.change) {
            case NONE -> {}
            case DECLARE, REPARSE, MEASURE, CLOSE, EVICT -> exchange.named.confirm(reply, shape);
            case SET_UNNAMED, RESTORE_UNNAMED, MEASURE_UNNAMED, CHECK_UNNAMED -> exchange.unnamed.confirm(reply, shape);
        }
        exchange.replies.pop(1);
        return visible;
    }

    private void undo(Reply reply, boolean reached) {
        switch (reply.change) {
            case NONE -> {}
            case DECLARE, REPARSE, MEASURE, CLOSE, EVICT -> exchange.named.undo(reply);
            case SET_UNNAMED, RESTORE_UNNAMED, MEASURE_UNNAMED, CHECK_UNNAMED -> exchange.unnamed.undo(reply, reached);
        }
    }

    private Reply owed(Frame frame) {
        Reply reply = exchange.replies.first();
        if (reply == null) {
            throw unexpected(frame);
        }
        return reply;
    }

    private Reply owed(Frame frame, Reply.Kind kind) {
        Reply reply = owed(frame);
        if (reply.kind != kind) {
            throw unexpected(frame);
        }
        return reply;
    }

    private PgError readError(Frame frame) {
        return frame.isWhole() ? PgError.read(body(frame)) : UNREAD_ERROR;
    }

    private MessageReader body(Frame frame) {
        return frame.body(exchange.workspace.reader);
    }

    private static ProtocolViolation unexpected(Frame frame) {
        return new ProtocolViolation("unexpected message of type " + (frame.type() & 0xFF) + " from the server");
    }
}
