package pgring.protocol;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.sql.Verdict;
import pgring.wire.Frame;
import pgring.wire.FrameHandler;
import pgring.wire.Frames;

/** Passes a client's requests to its server and notes the answer that each one is owed. */
final class RequestRelay implements FrameHandler {
    /** A Query up to this size is scanned before any of it is sent; a larger one is scanned as it streams. */
    static final int MAX_WHOLE_QUERY_BYTES = 64 * 1024;

    private static final byte[] NUDGE = Requests.reserved("nudge");

    private enum Rest {
        NONE,
        FORWARD,
        DROP,
        SCAN_QUERY,
        SCAN_PARSE
    }

    private final Exchange exchange;
    private Rest rest = Rest.NONE;
    private @Nullable StreamedText streamedText;

    RequestRelay(Exchange exchange) {
        this.exchange = exchange;
    }

    boolean isBetweenFrames() {
        return rest == Rest.NONE;
    }

    @Override
    public boolean onFrameStart(Frame frame) {
        RequestLayout.check(frame, exchange.client().rules);
        if (exchange.ownQuery != null || exchange.readyWithheld) {
            return false;
        }
        rest = Rest.FORWARD;
        boolean taken = relay(frame);
        if (!taken || frame.isWhole()) {
            rest = Rest.NONE;
        }
        return taken;
    }

    @Override
    public void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last) {
        if (rest == Rest.SCAN_QUERY || rest == Rest.SCAN_PARSE) {
            StreamedText text = requireNonNull(streamedText);
            text.scan(buffer, offset, length);
            if (last && rest == Rest.SCAN_QUERY) {
                exchange.changes.noteRun(text.finish(), exchange.replies.last());
            } else if (last) {
                exchange.unnamed.onStreamedVerdict(text.finish());
            }
        }
        if (rest != Rest.DROP) {
            exchange.toServer.forward(buffer, offset, length);
        }
        if (last) {
            rest = Rest.NONE;
        }
    }

    /** The frame that is being offered does not reach the server. */
    void dropRest() {
        rest = Rest.DROP;
    }

    private boolean relay(Frame frame) {
        ReplyQueue replies = exchange.replies;
        byte type = frame.type();
        if (type == 'd' || type == 'H') {
            return forward(frame);
        }
        if (replies.isFull() && !replies.isCopying()) {
            return exchange.awaitReplies();
        }
        if (type == 'c' || type == 'f') {
            replies.onCopyEnd();
            return forward(frame);
        }
        if (mustWaitForCopy(type) || mustWaitForEarlierBatch()) {
            return false;
        }
        if (type == 'S') {
            return sync(frame);
        }
        if (replies.isSkipping()) {
            dropRest();
            return true;
        }
        return switch (type) {
            case 'Q' -> query(frame) && weigh(frame);
            case 'P' -> parse(frame) && weigh(frame);
            case 'B' -> bind(frame);
            case 'D', 'C' -> describeOrClose(frame);
            case 'E' -> execute(frame);
            default -> functionCall(frame);
        };
    }

    /** Until a COPY has ended, nothing tells which of the Syncs sent since will be answered. */
    private boolean mustWaitForCopy(byte type) {
        ReplyQueue replies = exchange.replies;
        if (type == 'S') {
            return exchange.responses.isFencing();
        }
        if (!replies.hasDoubtfulSyncs()) {
            return replies.isCopyExpected() && !replies.isCopying() && !exchange.awaitReplies();
        }
        if (replies.isCopying()) {
            // The request is valid only if the COPY has already failed, and then the server ignores this.
            Requests.copyFail(exchange.writer(), "unexpected message during COPY");
            exchange.sendWritten();
            replies.onCopyEnd();
        }
        if (replies.isEmpty()) {
            exchange.fenceIfInDoubt();
        } else {
            exchange.awaitReplies();
        }
        return true;
    }

    /** A new batch waits while an earlier one may be changing the session, since it must see the outcome. */
    private boolean mustWaitForEarlierBatch() {
        ReplyQueue replies = exchange.replies;
        if (replies.isMidBatch() || replies.isCopying()) {
            return false;
        }
        return replies.hasDoubtfulSyncs() || (!replies.isEmpty() && exchange.changes.maySettle());
    }

    private boolean sync(Frame frame) {
        ReplyQueue replies = exchange.replies;
        if (replies.endsWithQuery() && !replies.isCopying() && !replies.isSkipping()) {
            if (!replies.isEmpty()) {
                return exchange.awaitReplies();
            }
            // After Execute and Query, PostgreSQL 18 answers Sync with "idle" but does not commit, and fails its next
            // command, which would be another client's. A Parse in between makes it commit.
            Requests.close(exchange.writer(), NUDGE);
            replies.expectHidden(Reply.Kind.CLOSE);
            Requests.parse(exchange.writer(), NUDGE, Statement.EMPTY, null);
            replies.expectHidden(Reply.Kind.PARSE);
            Requests.close(exchange.writer(), NUDGE);
            replies.expectHidden(Reply.Kind.CLOSE);
            exchange.sendWritten();
        }
        replies.onSync();
        return forward(frame);
    }

    /** A text, or the names in it, stay in memory until it is answered. Returns true, as a handler that took it does. */
    private boolean weigh(Frame frame) {
        exchange.replies.weighLast(frame.length());
        return true;
    }

    private boolean query(Frame frame) {
        Verdict verdict = Workspace.NO_EFFECTS;
        if (frame.isWhole()) {
            int textBytes = frame.length() - Frames.HEADER_BYTES;
            verdict = exchange.workspace.scan(exchange.dialect, frame.buffer(), frame.bodyOffset(), textBytes);
            if (!exchange.sqlNames.provideToRun(verdict, true)) {
                return false;
            }
            exchange.sequences.before(verdict, true);
        } else if (frame.length() <= MAX_WHOLE_QUERY_BYTES) {
            return false;
        } else {
            stream(frame, frame.bodyOffset(), Rest.SCAN_QUERY);
        }
        Reply reply = exchange.replies.expect(Reply.Kind.QUERY);
        exchange.changes.noteRun(verdict, reply);
        exchange.unnamed.onDrop(reply);
        return forward(frame);
    }

    private boolean execute(Frame frame) {
        if (exchange.portals.isEmpty()) {
            return forward(frame, Reply.Kind.EXECUTE);
        }
        if (!frame.isWhole()) {
            return false;
        }
        Verdict verdict =
                requireNonNullElse(exchange.portals.find(frame, exchange.workspace.reader), Workspace.NO_EFFECTS);
        if (!exchange.sqlNames.provideToRun(verdict, false)) {
            return false;
        }
        exchange.changes.noteRun(verdict, exchange.replies.expect(Reply.Kind.EXECUTE));
        return forward(frame);
    }

    private boolean parse(Frame frame) {
        int nameEnd = RequestLayout.nameEnd(frame, frame.bodyOffset());
        if (nameEnd < 0) {
            return false;
        }
        if (nameEnd > frame.bodyOffset()) {
            return exchange.named.onParse(frame, nameEnd);
        }
        if (frame.length() <= Unnamed.MAX_KEPT_BYTES) {
            return frame.isWhole() && exchange.unnamed.onParse(frame);
        }
        exchange.unnamed.onLargeParse();
        StreamedText text = stream(frame, nameEnd + 1, Rest.SCAN_PARSE);
        if (frame.isWhole()) {
            exchange.unnamed.onStreamedVerdict(text.finish());
        }
        return forward(frame);
    }

    private boolean bind(Frame frame) {
        int portalEnd = RequestLayout.nameEnd(frame, frame.bodyOffset());
        int nameEnd = portalEnd < 0 ? -1 : RequestLayout.nameEnd(frame, portalEnd + 1);
        if (nameEnd < 0) {
            return false;
        }
        return nameEnd == portalEnd + 1
                ? exchange.unnamed.onBind(frame, nameEnd)
                : exchange.named.onBind(frame, portalEnd + 1, nameEnd);
    }

    private boolean describeOrClose(Frame frame) {
        if (!frame.isWhole()) {
            return false;
        }
        boolean describe = frame.type() == 'D';
        int nameBytes = RequestLayout.statementNameBytes(frame);
        if (nameBytes < 0) {
            return describe ? forward(frame, Reply.Kind.DESCRIBE) : closePortal(frame);
        }
        if (nameBytes > 0) {
            return describe ? exchange.named.onDescribe(frame, nameBytes) : exchange.named.onClose(frame, nameBytes);
        }
        if (describe) {
            return exchange.unnamed.onDescribe(frame);
        }
        exchange.unnamed.onDrop(exchange.replies.expect(Reply.Kind.CLOSE));
        return forward(frame);
    }

    private boolean closePortal(Frame frame) {
        exchange.portals.onClose(frame);
        exchange.changes.noteClose(Pin.HELD_CURSOR);
        return forward(frame, Reply.Kind.CLOSE);
    }

    private boolean functionCall(Frame frame) {
        if (frame.available() < Frames.HEADER_BYTES + 4 && !frame.isWhole()) {
            return false;
        }
        exchange.changes.noteFunctionCall(frame.body(exchange.workspace.reader).int32());
        return forward(frame, Reply.Kind.FUNCTION_CALL);
    }

    private StreamedText stream(Frame frame, int textOffset, Rest mode) {
        if (streamedText == null) {
            streamedText = new StreamedText();
        }
        streamedText.begin(exchange.dialect);
        streamedText.scan(frame.buffer(), textOffset, frame.end() - textOffset);
        rest = mode;
        return streamedText;
    }

    private boolean forward(Frame frame, Reply.Kind kind) {
        exchange.replies.expect(kind);
        return forward(frame);
    }

    private boolean forward(Frame frame) {
        frame.forwardTo(exchange.toServer);
        return true;
    }
}
