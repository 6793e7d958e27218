package pgring.replica;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.util.Objects.requireNonNull;

import org.agrona.DirectBuffer;
import org.agrona.ExpandableArrayBuffer;
import org.jspecify.annotations.Nullable;
import pgring.statements.RequestLayout;
import pgring.transport.Link;
import pgring.wire.ByteSink;
import pgring.wire.ClientMessage;
import pgring.wire.Frame;
import pgring.wire.Frames;
import pgring.wire.ServerMessage;

/**
 * What a client has sent in one loan, kept for another server until the client sees any of the answer. As the sink for that
 * answer, it holds back the start until more follows. Instances are recycled.
 */
final class RequestCopy implements ByteSink {
    private static final int MAX_BYTES = RequestLayout.MAX_WHOLE_QUERY_BYTES;
    private static final int MAX_HELD_BYTES = 8 * 1024;

    /** How a server that is going down starts its warning, after the severity: 57P01 or 57P02. */
    private static final String SHUTDOWN_CODE = "\0C57P0";

    private enum State {
        KEEPING,
        /** An error is held back too, until its ReadyForQuery shows whether the server is to blame. */
        HOLDING_ERROR,
        /** The server has refused it without effect. The client sees no more of the answer. */
        REFUSED,
        FORGOTTEN
    }

    /** The request, and behind it the held answer. */
    private final ExpandableArrayBuffer bytes = new ExpandableArrayBuffer(0);

    private @Nullable Link client;
    private State state = State.FORGOTTEN;
    private int readBytes;
    private boolean mayBeDemoted;
    private int takenBytes;
    private int heldBytes;
    private int batches;
    private boolean batchEnded;
    private long sentBefore;

    /**
     * Starts a loan.
     *
     * @param repeatableBytes the size of its first request if that only reads and may be sent again, else 0
     * @param onPrimary whether the server was chosen for taking writes
     */
    void begin(Link borrower, int repeatableBytes, boolean onPrimary) {
        client = borrower;
        state = State.KEEPING;
        readBytes = repeatableBytes;
        mayBeDemoted = onPrimary;
        takenBytes = 0;
        heldBytes = 0;
        batches = 0;
        batchEnded = false;
        sentBefore = borrower.sentBytes();
    }

    void end() {
        client = null;
        state = State.FORGOTTEN;
    }

    /** If not, the answers may as well go straight to the client. */
    boolean holdsAnswers() {
        return readBytes > 0 || mayBeDemoted;
    }

    void onTaken(Frame frame) {
        if (heldBytes > 0 || !isUnanswered() || !frame.isWhole() || frame.length() > MAX_BYTES - takenBytes) {
            forget();
            return;
        }
        bytes.putBytes(takenBytes, frame.buffer(), frame.offset(), frame.length());
        takenBytes += frame.length();
        batchEnded = frame.type() == ClientMessage.QUERY || frame.type() == ClientMessage.SYNC;
        batches += batchEnded ? 1 : 0;
    }

    /** The request stays with its server. */
    void forget() {
        state = State.FORGOTTEN;
        if (heldBytes > 0) {
            requireNonNull(client).send(bytes, takenBytes, heldBytes);
            heldBytes = 0;
        }
    }

    /** Whether all that was sent is here, and the client has seen nothing of the answer. */
    boolean isUnanswered() {
        return (state == State.KEEPING || state == State.HOLDING_ERROR)
                && requireNonNull(client).sentBytes() == sentBefore;
    }

    boolean isRepeatableRead() {
        return readBytes > 0 && takenBytes <= readBytes && isUnanswered();
    }

    /** Whether no statement has begun to run, since not even a Parse, Bind or Describe in front of it has been answered. */
    boolean hasRunNothing() {
        if (takenBytes == 0 || heldBytes > 0) {
            return takenBytes == 0;
        }
        byte first = bytes.getByte(0);
        return first == ClientMessage.PARSE || first == ClientMessage.BIND || first == ClientMessage.DESCRIBE;
    }

    /** Whether it is one whole request, so that nothing runs after an error in it. */
    boolean isOneBatch() {
        return batches == 1 && batchEnded;
    }

    DirectBuffer frames() {
        return bytes;
    }

    int length() {
        return takenBytes;
    }

    void holdNextError() {
        state = State.HOLDING_ERROR;
    }

    boolean holdsError() {
        return state == State.HOLDING_ERROR && isUnanswered();
    }

    void markRefused() {
        state = State.REFUSED;
    }

    boolean isRefused() {
        return state == State.REFUSED;
    }

    /** Puts the request back in front of the client's input. */
    void putBack() {
        if (takenBytes > 0) {
            requireNonNull(client).unread(bytes, takenBytes);
        }
    }

    @Override
    public void forward(DirectBuffer buffer, int offset, int length) {
        if (!holds(buffer, offset, length)) {
            requireNonNull(client).forward(buffer, offset, length);
        }
    }

    @Override
    public void send(DirectBuffer buffer, int offset, int length) {
        if (length > 0 && !holds(buffer, offset, length)) {
            requireNonNull(client).send(buffer, offset, length);
        }
    }

    static boolean isOneFrame(DirectBuffer buffer, int offset, int length) {
        return length >= Frames.HEADER_BYTES && buffer.getInt(offset + 1, BIG_ENDIAN) == length - 1;
    }

    /** PostgreSQL sends what comes before the first row along with its last words, which would rule out most retries. */
    private boolean holds(DirectBuffer buffer, int offset, int length) {
        if (state == State.REFUSED) {
            // The client already counts as told of changed parameters.
            return buffer.getByte(offset) != ServerMessage.PARAMETER_STATUS;
        }
        if (isUnanswered()
                && batchEnded
                && (mayBeDemoted || takenBytes == readBytes)
                && heldBytes + length <= MAX_HELD_BYTES
                && isOneFrame(buffer, offset, length)
                && isPreamble(buffer, offset, length)) {
            bytes.putBytes(takenBytes + heldBytes, buffer, offset, length);
            heldBytes += length;
            return true;
        }
        forget();
        return false;
    }

    private boolean isPreamble(DirectBuffer buffer, int offset, int length) {
        return switch (buffer.getByte(offset)) {
            // A named statement exists from then on, and could not be parsed again.
            case ServerMessage.PARSE_COMPLETE ->
                heldBytes == 0 && bytes.getByte(0) == ClientMessage.PARSE && bytes.getByte(Frames.HEADER_BYTES) == 0;
            case ServerMessage.BIND_COMPLETE,
                    ServerMessage.PARAMETER_DESCRIPTION,
                    ServerMessage.ROW_DESCRIPTION,
                    ServerMessage.NO_DATA -> true;
            case ServerMessage.ERROR -> state == State.HOLDING_ERROR;
            // Behind a write, this warning may say that it has committed but has yet to be replicated.
            case ServerMessage.NOTICE -> isRepeatableRead() && contains(buffer, offset, offset + length, SHUTDOWN_CODE);
            default -> false;
        };
    }

    private static boolean contains(DirectBuffer buffer, int from, int end, String text) {
        for (int at = from; at < end; at++) {
            if (Frames.startsWith(buffer, at, end, text)) {
                return true;
            }
        }
        return false;
    }
}
