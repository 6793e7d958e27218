package pgring.pipeline;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.function.BiConsumer;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.wire.ByteSink;
import pgring.wire.ClientMessage;
import pgring.wire.Frame;
import pgring.wire.FrameConsumer;
import pgring.wire.MessageReader;
import pgring.wire.MessageWriter;
import pgring.wire.Offer;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;
import pgring.wire.ServerMessage;
import pgring.wire.SqlState;

/**
 * Matches one server's messages with the replies that it owes, and passes each to its owner. Requests enter through {@link
 * Requests}. It belongs to the shard that holds the server.
 */
public final class Pipeline implements FrameConsumer {
    /** A message that pgring reads is awaited whole up to this size. A larger error or notice passes unread. */
    private static final int MAX_READ_BYTES = 1 << 20;

    private static final PgError UNREAD_ERROR = PgError.error(SqlState.INTERNAL_ERROR, "an error too large to read");
    private static final byte[] FENCE = "pgring_fence".getBytes(ISO_8859_1);

    /** What has run since the last Sync, in a transaction that a Sync may therefore commit. */
    private enum Executed {
        NOTHING,
        EXECUTE,
        EXECUTE_THEN_QUERY
    }

    /** Requests of pgring's that go in front of whatever is sent next, if anything is. */
    public interface Prelude {
        void sendTo(Pipeline pipeline);
    }

    private final ByteSink toServer;
    private final MessageWriter writer = new MessageWriter();
    final ReplyQueue replies = new ReplyQueue();

    private final MessageReader reader = new MessageReader();
    private final BiConsumer<String, String> onParameter;
    private ReplyOwner holder;
    private @Nullable Prelude prelude;
    private @Nullable Prelude secondPrelude;
    private BatchState batch = BatchState.SYNCED;
    private Executed executed = Executed.NOTHING;
    private boolean onlyPrepared;
    private CopyState copy = CopyState.NONE;
    private boolean lastCommandEndedTransaction;
    private boolean hasCompletedSinceReady;
    private long batchNumber;
    private byte status = ServerMessage.IDLE;
    private @Nullable PgError fatalError;
    private long complaints;

    /** Whether the server has been asked for all that it owes. */
    private boolean flushed;

    private boolean midFrame;

    /** Who gets the rest of the frame that is arriving, if anyone. */
    private @Nullable ReplyOwner restOwner;

    /**
     * Starts on a server that has just logged in.
     *
     * @param holder see {@link #holdFor}
     * @param onParameter takes the name and value of each ParameterStatus
     */
    public Pipeline(ByteSink toServer, ReplyOwner holder, BiConsumer<String, String> onParameter) {
        this.toServer = toServer;
        this.holder = holder;
        this.onParameter = onParameter;
    }

    /** Names who gets the messages that answer no request, such as notifications. */
    public void holdFor(ReplyOwner newHolder) {
        holder = newHolder;
    }

    /** Replaces any that are waiting. */
    public void setPrelude(@Nullable Prelude next) {
        prelude = next;
        secondPrelude = null;
    }

    public void addPrelude(Prelude next) {
        if (prelude == null) {
            prelude = next;
        } else {
            secondPrelude = next;
        }
    }

    /** A BEGIN has been sent whose ReadyForQuery will be that of the next request. */
    public void assumeTransaction() {
        status = 'T';
    }

    /** A request follows at once. */
    public void sendPrelude() {
        Prelude due = prelude;
        if (due != null) {
            Prelude second = secondPrelude;
            setPrelude(null);
            due.sendTo(this);
            if (second != null) {
                second.sendTo(this);
            }
        }
    }

    /** Sends a Bind and an Execute for each statement, of which the last is a BEGIN or a COMMIT. That leaves nothing for a Sync to end. */
    public void sendTransaction(byte[] frames, int statements, ReplyOwner owner) {
        writer.bytes(frames).sendTo(toServer);
        for (int i = 0; i < statements; i++) {
            replies.add(Reply.Kind.BIND, owner).hide();
            replies.add(Reply.Kind.EXECUTE, owner).hide();
        }
        flushed = false;
        setBatch(BatchState.SYNCED);
    }

    /** Closes the portal that {@link #sendTransaction} has left. */
    public void closeUnnamedPortal(ReplyOwner owner) {
        writer.begin(ClientMessage.CLOSE)
                .int8('P')
                .string(Requests.UNNAMED)
                .end()
                .sendTo(toServer);
        replies.add(Reply.Kind.CLOSE, owner).hide();
    }

    public boolean isEmpty() {
        return replies.isEmpty();
    }

    /** Whether nothing is owed, unsynced, half received or copying. */
    public boolean isQuiet() {
        return replies.isEmpty() && canFinishAlone() && isBetweenResponses();
    }

    /** Whether the server will answer all it was sent without hearing more from the client. */
    public boolean canFinishAlone() {
        return !isUnsynced() && !copy.isReading();
    }

    /** Whether a frame can be sent to a client now without landing inside another. */
    public boolean isBetweenResponses() {
        return !midFrame && !copy.isFencing();
    }

    /** What the last ReadyForQuery said. */
    public byte status() {
        return status;
    }

    public boolean isInTransaction() {
        return status != ServerMessage.IDLE;
    }

    /** Whether a failed transaction is still open, which any command that has completed since would have mended. Nothing may be owed but Closes. */
    public boolean isStillFailed() {
        return status == ServerMessage.FAILED_TRANSACTION && !hasCompletedSinceReady;
    }

    /** The error with which the server has announced its end, if it has. */
    public @Nullable PgError fatalError() {
        return fatalError;
    }

    /** How many errors and notices the server has sent. */
    public long complaints() {
        return complaints;
    }

    /** The {@link Reply#serial} that the next request will get. */
    public long nextSerial() {
        return replies.nextSerial();
    }

    /** That of the oldest request that is unanswered, or else of the next. */
    public long owedSerial() {
        return nextSerial() - replies.size();
    }

    /** Changes with each Sync. */
    public long batchNumber() {
        return batchNumber;
    }

    public boolean isUnsynced() {
        return batch != BatchState.SYNCED;
    }

    /** Whether the next request continues what the client has begun, rather than following a request for ReadyForQuery. */
    public boolean isMidBatch() {
        return batch == BatchState.OPEN || batch == BatchState.SKIPPING || copy.isReading();
    }

    /** Whether a Sync could end a transaction of the client's. */
    public boolean isInBatch() {
        return isUnsynced() || hasExecutedSinceSync();
    }

    /** Whether a batch is open that has bound and run nothing since it began, or since its last Execute. */
    public boolean hasOnlyPrepared() {
        return onlyPrepared && batch == BatchState.OPEN;
    }

    public boolean hasExecutedSinceSync() {
        return executed != Executed.NOTHING;
    }

    /** Whether a Sync could commit what an Execute has done. Every request must have been answered. */
    public boolean holdsUncommittedExecute() {
        return hasExecutedSinceSync() && !lastCommandEndedTransaction;
    }

    /** Whether the next request begins a transaction. */
    public boolean isIdle() {
        return isEmpty() && !isInTransaction() && !isInBatch();
    }

    public boolean isSkipping() {
        return batch == BatchState.SKIPPING;
    }

    public boolean isCopying() {
        return copy.isReading();
    }

    /** Whether more ReadyForQuery may come than are known to be owed. */
    public boolean hasDoubtfulSyncs() {
        return copy.hasDoubtfulSyncs();
    }

    /** Whether requests must wait for answers because too many are owed. COPY data must still be able to end. */
    public boolean isFull() {
        return replies.isFull() && !copy.isReading();
    }

    /** Asks the server for what it owes, so that a request can wait for it. */
    public Offer awaitReplies() {
        if (!flushed && isUnsynced()) {
            sendFlush();
        }
        flushed = true;
        return Offer.MUST_WAIT;
    }

    /** The same for a prelude that has been sent, and that no request follows yet. */
    public Offer awaitPrelude() {
        if (!flushed) {
            sendFlush();
        }
        flushed = true;
        return Offer.MUST_WAIT;
    }

    /** Whether a request of this type must wait for a COPY. If so, it sees to it that the wait ends. */
    public boolean mustWaitForCopy(byte type) {
        if (type == ClientMessage.SYNC) {
            return copy.isFencing();
        }
        if (copy == CopyState.NONE || copy == CopyState.READING) {
            return false;
        }
        if (copy == CopyState.READING_PAST_SYNC) {
            // The request is valid only if the COPY has already failed, and then the server ignores this.
            writer.begin(ClientMessage.COPY_FAIL)
                    .string("unexpected message during COPY")
                    .end()
                    .sendTo(toServer);
            onCopyEndSent(holder);
        }
        if (copy.hasDoubtfulSyncs() && replies.isEmpty()) {
            fenceIfInDoubt();
        } else {
            awaitReplies();
        }
        return true;
    }

    /** Sends the fence that {@link CopyState} describes, if one is needed. Returns whether one is under way. */
    public boolean fenceIfInDoubt() {
        if (copy == CopyState.IN_DOUBT) {
            assert replies.isEmpty() : "a fence behind owed replies";
            setCopy(CopyState.FENCE_SENT);
            writer.begin(ClientMessage.SYNC).end();
            writer.begin(ClientMessage.CLOSE)
                    .int8(ClientMessage.OF_STATEMENT)
                    .string(FENCE)
                    .end();
            sendFlush();
        }
        return copy.isFencing();
    }

    /** The server is lost: takes back what its unanswered requests changed, so that they can be sent again. */
    public void undoUnanswered() {
        for (int i = replies.size() - 1; i >= 0; i--) {
            replies.at(i).undo(null);
        }
    }

    /** Gives back memory that only a long pipeline needed. */
    public void trim() {
        replies.trim();
    }

    /** Makes the server send the answers that it has so far. */
    public void sendFlush() {
        writer.begin(ClientMessage.FLUSH).end().sendTo(toServer);
    }

    /** Where a request is written. */
    ByteSink toServer() {
        sendPrelude();
        return toServer;
    }

    /** For a request that is about to be written. */
    MessageWriter writer() {
        sendPrelude();
        return writer;
    }

    Reply expect(Reply.Kind kind, ReplyOwner owner) {
        assert !copy.isFencing() : "a request inside a fence";
        flushed = false;
        boolean prepares = kind == Reply.Kind.PARSE || kind == Reply.Kind.DESCRIBE || kind == Reply.Kind.CLOSE;
        onlyPrepared = kind == Reply.Kind.EXECUTE || (prepares && (onlyPrepared || !isInBatch()));
        if (kind == Reply.Kind.SYNC) {
            batchNumber++;
            executed = Executed.NOTHING;
            setBatch(BatchState.SYNCED);
        } else if (kind.isExtended()) {
            setBatch(BatchState.OPEN);
            if (kind == Reply.Kind.EXECUTE || (kind != Reply.Kind.CLOSE && executed != Executed.NOTHING)) {
                executed = Executed.EXECUTE;
            }
        } else {
            setBatch(isUnsynced() ? BatchState.ENDED_BY_QUERY : BatchState.SYNCED);
            executed = executed == Executed.NOTHING ? executed : Executed.EXECUTE_THEN_QUERY;
        }
        return replies.add(kind, owner);
    }

    /** Returns true, and notes the doubt, if a COPY may swallow a Sync that is sent now. */
    boolean swallowsSync() {
        if (copy.isReading()) {
            setCopy(CopyState.READING_PAST_SYNC);
        }
        return copy.isReading();
    }

    /** Whether a Query or FunctionCall has followed an Execute, and a Sync sent now would be the first since. */
    boolean isSyncAfterQuery() {
        return executed == Executed.EXECUTE_THEN_QUERY && !copy.isReading() && !isSkipping();
    }

    void expectCopy() {
        if (copy == CopyState.NONE) {
            setCopy(CopyState.EXPECTED);
        }
    }

    void onCopyEndSent(ReplyOwner owner) {
        flushed = false;
        if (copy.isReading()) {
            stopReadingCopy();
        } else if (!replies.isEmpty()) {
            replies.add(Reply.Kind.COPY_END, owner);
        }
    }

    @Override
    public Offer onFrameStart(Frame frame) {
        byte type = frame.type();
        Reply head = replies.first();
        ReplyOwner owner = head == null || type == ServerMessage.NOTIFICATION ? holder : head.owner();
        owner.checkSize(frame);
        Offer offer;
        if (type == ServerMessage.DATA_ROW || type == ServerMessage.COPY_DATA) {
            owed(frame);
            offer = owner.onData(frame);
        } else if (frame.length() > MAX_READ_BYTES && !mayPassUnread(type)) {
            throw new ProtocolViolation("the server's message of type " + (type & 0xFF) + " is too large");
        } else if (frame.length() <= MAX_READ_BYTES && !frame.isWhole()) {
            offer = Offer.NEEDS_BYTES;
        } else {
            offer = isShown(frame, owner) ? Offer.TAKEN : Offer.DROPPED;
        }
        if (offer == Offer.TAKEN) {
            frame.forwardTo(owner.sink());
        }
        midFrame = offer.isConsumed() && !frame.isWhole();
        restOwner = midFrame && offer == Offer.TAKEN ? owner : null;
        return offer;
    }

    @Override
    public void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last) {
        if (restOwner != null) {
            restOwner.sink().forward(buffer, offset, length);
        }
        midFrame = !last;
    }

    private static boolean mayPassUnread(byte type) {
        return type == ServerMessage.ERROR || type == ServerMessage.NOTICE || type == ServerMessage.FUNCTION_RESULT;
    }

    /** Deals with the frame, and returns whether it goes to its owner as it is. */
    private boolean isShown(Frame frame, ReplyOwner owner) {
        return switch (frame.type()) {
            case ServerMessage.PARSE_COMPLETE -> complete(owed(frame, Reply.Kind.PARSE));
            case ServerMessage.BIND_COMPLETE -> complete(owed(frame, Reply.Kind.BIND));
            case ServerMessage.CLOSE_COMPLETE -> onCloseComplete(frame);
            case ServerMessage.PARAMETER_DESCRIPTION -> {
                Reply reply = owed(frame, Reply.Kind.DESCRIBE);
                reply.describe(frame);
                yield !reply.isHidden();
            }
            case ServerMessage.ROW_DESCRIPTION, ServerMessage.NO_DATA -> onColumns(frame);
            case ServerMessage.COMMAND_COMPLETE, ServerMessage.EMPTY_QUERY, ServerMessage.PORTAL_SUSPENDED ->
                onCommandEnd(frame);
            case ServerMessage.READY_FOR_QUERY -> onReady(frame, owner);
            case ServerMessage.ERROR -> onError(frame, owner);
            case ServerMessage.NOTICE -> onNotice(frame);
            case ServerMessage.NOTIFICATION -> owner.onNotification(frame);
            case ServerMessage.PARAMETER_STATUS -> {
                // A client hears of changes just before each ReadyForQuery, as PostgreSQL 14 and later do it.
                MessageReader body = frame.body(reader);
                onParameter.accept(body.rawString(), body.rawString());
                yield false;
            }
            case ServerMessage.COPY_IN -> {
                owed(frame).owner().onCopyIn();
                onCopyIn();
                yield true;
            }
            case ServerMessage.COPY_OUT, ServerMessage.COPY_DONE, ServerMessage.FUNCTION_RESULT ->
                !owed(frame).isHidden();
            default -> throw unexpected(frame);
        };
    }

    private boolean onNotice(Frame frame) {
        complaints++;
        if (replies.isEmpty()) {
            return true;
        }
        Reply reply = owed(frame);
        return !reply.hidesNotices() && !sendMoved(frame, reply, reply.owner());
    }

    /** Returns whether an error or notice has been sent with its position in the client's own text, in place of the frame. */
    private boolean sendMoved(Frame frame, Reply reply, ReplyOwner owner) {
        if (reply.insertions == null || !frame.isWhole()) {
            return false;
        }
        reply.insertions.writeMoved(frame.type(), frame.body(reader), writer);
        writer.sendTo(owner.sink());
        return true;
    }

    private boolean onCloseComplete(Frame frame) {
        if (copy == CopyState.FENCE_OPEN) {
            setCopy(CopyState.NONE);
            return false;
        }
        Reply reply = owed(frame, Reply.Kind.CLOSE);
        byte[] substitute = reply.substitute();
        if (substitute != null) {
            writer.bytes(substitute).sendTo(reply.owner().sink());
        }
        return complete(reply);
    }

    private boolean onColumns(Frame frame) {
        owed(frame).owner().onColumns(frame);
        if (owed(frame).kind == Reply.Kind.QUERY) {
            return true;
        }
        Reply reply = owed(frame, Reply.Kind.DESCRIBE);
        reply.describe(frame);
        return complete(reply);
    }

    private boolean onCommandEnd(Frame frame) {
        Reply reply = owed(frame);
        lastCommandEndedTransaction = frame.bodyStartsWith("COMMIT")
                || frame.bodyStartsWith("ROLLBACK")
                || frame.bodyStartsWith("DISCARD ALL");
        if (frame.type() == ServerMessage.COMMAND_COMPLETE) {
            hasCompletedSinceReady = true;
            // A COPY that succeeded has read, and so swallowed, all the Syncs sent during it.
            if (copy.hasDoubtfulSyncs() && frame.bodyStartsWith("COPY ")) {
                setCopy(copy.isReading() ? CopyState.READING : CopyState.EXPECTED);
            }
            reply.owner().onTag(reply, frame);
        }
        if (reply.insertions != null) {
            return reply.insertions.onTag(frame, writer, reply.owner().sink());
        }
        return reply.kind == Reply.Kind.QUERY || complete(owed(frame, Reply.Kind.EXECUTE));
    }

    /** The server has begun to read COPY data for the request at the head. */
    private void onCopyIn() {
        // It swallows a Flush too.
        flushed = false;
        boolean pastSync = copy.hasDoubtfulSyncs();
        int end = 1;
        for (; end < replies.size() && replies.at(end).kind != Reply.Kind.COPY_END; end++) {
            if (replies.at(end).kind == Reply.Kind.SYNC) {
                replies.at(end).kind = Reply.Kind.NOTHING;
                pastSync = true;
            }
        }
        boolean endSent = end < replies.size();
        setCopy(pastSync ? CopyState.READING_PAST_SYNC : CopyState.READING);
        if (endSent) {
            replies.at(end).kind = Reply.Kind.NOTHING;
            stopReadingCopy();
        }
        if (replies.at(0).kind == Reply.Kind.EXECUTE && replies.firstSync() == replies.size()) {
            // No Sync behind it counts, so its batch has not ended.
            executed = Executed.EXECUTE;
            setBatch(BatchState.OPEN);
        }
    }

    private void stopReadingCopy() {
        setCopy(copy == CopyState.READING ? CopyState.EXPECTED : CopyState.IN_DOUBT);
        forgetCopyIfAnswered();
    }

    private boolean onReady(Frame frame, ReplyOwner owner) {
        status = frame.body(reader).int8();
        hasCompletedSinceReady = false;
        if (copy == CopyState.FENCE_SENT) {
            // They are all alike, so the first can stand for the fence's own.
            setCopy(CopyState.FENCE_OPEN);
            return false;
        }
        Reply reply = replies.first();
        boolean shown = true;
        if (reply != null && !reply.kind.isExtended()) {
            shown = complete(reply);
        } else if (!copy.hasDoubtfulSyncs()) {
            throw unexpected(frame);
        }
        if (replies.isEmpty()) {
            executed = isInTransaction() ? executed : Executed.NOTHING;
            setBatch(BatchState.SYNCED);
        }
        return shown && owner.onReady();
    }

    private boolean onError(Frame frame, ReplyOwner owner) {
        PgError error = frame.isWhole() ? PgError.read(frame.body(reader)) : UNREAD_ERROR;
        complaints++;
        if (error.isFatal()) {
            fatalError = error;
            owner.onFatalError(error);
            return true;
        }
        Reply failed = replies.first();
        if (failed == null) {
            throw new ProtocolViolation("the server raised an error that answers nothing: " + error.message());
        }
        boolean shown = owner.onError(failed, error, frame) && !sendMoved(frame, failed, owner);
        if (copy.isReading()) {
            stopReadingCopy();
        }
        if (failed.kind.isExtended()) {
            int lost = replies.firstSync();
            if (lost == replies.size()) {
                setBatch(BatchState.SKIPPING);
            }
            for (int i = lost - 1; i >= 0; i--) {
                replies.at(i).undo(i == 0 ? error : null);
            }
            pop(lost);
        }
        return shown;
    }

    private boolean complete(Reply reply) {
        boolean shown = !reply.isHidden();
        reply.commit();
        pop(1);
        return shown;
    }

    private void pop(int count) {
        replies.pop(count);
        forgetCopyIfAnswered();
    }

    private void forgetCopyIfAnswered() {
        if (copy == CopyState.EXPECTED && replies.isEmpty()) {
            setCopy(CopyState.NONE);
        }
    }

    private void setBatch(BatchState next) {
        assert batch.mayBecome(next) : batch + " cannot become " + next;
        batch = next;
    }

    private void setCopy(CopyState next) {
        assert copy.mayBecome(next) : copy + " cannot become " + next;
        copy = next;
    }

    private Reply owed(Frame frame) {
        Reply reply = replies.first();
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

    private static ProtocolViolation unexpected(Frame frame) {
        return new ProtocolViolation("unexpected message of type " + (frame.type() & 0xFF) + " from the server");
    }
}
