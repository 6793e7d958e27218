package pgring.replica;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.util.Objects.requireNonNull;

import java.util.List;
import org.agrona.DirectBuffer;
import org.agrona.ExpandableArrayBuffer;
import org.jspecify.annotations.Nullable;
import pgring.replica.ReplicaChooser.Claim;
import pgring.transport.Link;
import pgring.wire.ByteSink;
import pgring.wire.ClientMessage;
import pgring.wire.Frame;
import pgring.wire.Frames;
import pgring.wire.ServerMessage;

/**
 * What must be kept in mind about a request whose server was chosen by what it says: a copy to send again, the start of the
 * answer until more follows, and whether what was claimed of it still holds.
 */
final class ReplicaRequest implements ByteSink {
    private static final int MAX_HELD_BYTES = 8 * 1024;

    /** How a server that is going down starts its warning, after the severity: 57P01 or 57P02. */
    private static final String SHUTDOWN_CODE = "\0C57P0";

    private static final List<String> READING_TAGS = List.of("SELECT ", "SHOW\0", "FETCH ");

    private enum Transaction {
        NOT_BEGUN,
        OPEN,
        OVER
    }

    /** The request, and behind it the held answer. */
    private final ExpandableArrayBuffer copy = new ExpandableArrayBuffer(0);

    final ReplicaStay stay = new ReplicaStay();

    private @Nullable ReplicaChooser chooser;
    private @Nullable Link client;
    private Transaction transaction = Transaction.NOT_BEGUN;
    private int repeatableBytes;
    private int takenBytes;
    private int heldBytes;
    private long sentBefore;
    private boolean onReplica;
    private boolean batchEnded;

    void begin(@Nullable ReplicaChooser chosenBy, Link borrower) {
        chooser = chosenBy;
        client = chosenBy == null ? null : borrower;
        onReplica = chosenBy != null && chosenBy.replica() != null;
        repeatableBytes = chosenBy == null ? 0 : chosenBy.repeatableBytes();
        sentBefore = borrower.sentBytes();
        transaction = Transaction.NOT_BEGUN;
        takenBytes = 0;
        heldBytes = 0;
        batchEnded = false;
        if (chosenBy != null) {
            chosenBy.suspectReplica();
        }
    }

    /** Where the server's answers should go. */
    ByteSink answersTo(Link borrower) {
        return repeatableBytes > 0 || claim() != Claim.NONE ? this : borrower;
    }

    boolean isOnReplica() {
        return onReplica;
    }

    /** A replica gets one batch at a time, since the next may be a write once this one has ended the transaction. */
    boolean holdsBack() {
        return onReplica && batchEnded;
    }

    void onServerQuiet() {
        batchEnded &= !onReplica;
    }

    void onTaken(Frame frame) {
        if (chooser == null) {
            return;
        }
        byte type = frame.type();
        // A function call has no tag to show whether it came after the transaction's end.
        if (type == ClientMessage.FUNCTION_CALL
                || (batchEnded && (claim() != Claim.READ_ONLY_TRANSACTION || transaction != Transaction.OPEN))) {
            chooser.doubtClaim();
        }
        batchEnded = type == ClientMessage.QUERY || type == ClientMessage.SYNC || type == ClientMessage.FUNCTION_CALL;
        if (frame.length() > repeatableBytes - takenBytes) {
            release();
            repeatableBytes = 0;
            return;
        }
        copy.putBytes(takenBytes, frame.buffer(), frame.offset(), frame.length());
        takenBytes += frame.length();
    }

    /** Whether it only reads, and the client has seen nothing of its answer. */
    boolean canBeRepeated(Link borrower) {
        return repeatableBytes > 0 && borrower.sentBytes() == sentBefore;
    }

    void putBack(Link borrower) {
        if (takenBytes > 0) {
            borrower.unread(copy, takenBytes);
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

    /** PostgreSQL sends what comes before the first row along with its last words, which would rule out most retries. */
    private boolean holds(DirectBuffer buffer, int offset, int length) {
        boolean oneFrame = length >= Frames.HEADER_BYTES && buffer.getInt(offset + 1, BIG_ENDIAN) == length - 1;
        if (oneFrame && claim() != Claim.NONE) {
            checkClaim(buffer, offset, length);
        }
        if (oneFrame
                && takenBytes == repeatableBytes
                && canBeRepeated(requireNonNull(client))
                && heldBytes + length <= MAX_HELD_BYTES
                && isPreamble(buffer, offset, length)) {
            copy.putBytes(takenBytes + heldBytes, buffer, offset, length);
            heldBytes += length;
            return true;
        }
        release();
        return false;
    }

    private boolean isPreamble(DirectBuffer buffer, int offset, int length) {
        return switch (buffer.getByte(offset)) {
            // A named statement exists from then on, and could not be parsed again.
            case ServerMessage.PARSE_COMPLETE ->
                heldBytes == 0 && copy.getByte(0) == ClientMessage.PARSE && copy.getByte(Frames.HEADER_BYTES) == 0;
            case ServerMessage.BIND_COMPLETE,
                    ServerMessage.PARAMETER_DESCRIPTION,
                    ServerMessage.ROW_DESCRIPTION,
                    ServerMessage.NO_DATA -> true;
            case ServerMessage.NOTICE -> contains(buffer, offset, offset + length, SHUTDOWN_CODE);
            default -> false;
        };
    }

    private void release() {
        if (heldBytes > 0) {
            requireNonNull(client).send(copy, takenBytes, heldBytes);
            heldBytes = 0;
        }
    }

    private void checkClaim(DirectBuffer buffer, int offset, int length) {
        byte type = buffer.getByte(offset);
        boolean suspendedOutside = type == ServerMessage.PORTAL_SUSPENDED && transaction == Transaction.OVER;
        if (type == ServerMessage.ERROR
                || suspendedOutside
                || (type == ServerMessage.COMMAND_COMPLETE
                        && !fitsClaim(buffer, offset + Frames.HEADER_BYTES, offset + length))) {
            requireNonNull(chooser).doubtClaim();
        }
    }

    private boolean fitsClaim(DirectBuffer buffer, int tag, int end) {
        if (transaction == Transaction.OVER) {
            return false;
        }
        if (Frames.startsWith(buffer, tag, end, "BEGIN\0")
                || Frames.startsWith(buffer, tag, end, "START TRANSACTION\0")) {
            // A second BEGIN can lift READ ONLY.
            boolean first = transaction == Transaction.NOT_BEGUN;
            transaction = Transaction.OPEN;
            return first;
        }
        if (Frames.startsWith(buffer, tag, end, "COMMIT\0") || Frames.startsWith(buffer, tag, end, "ROLLBACK\0")) {
            transaction = Transaction.OVER;
            return true;
        }
        for (int i = 0; i < READING_TAGS.size(); i++) {
            if (Frames.startsWith(buffer, tag, end, READING_TAGS.get(i))) {
                return true;
            }
        }
        return false;
    }

    private Claim claim() {
        return chooser == null ? Claim.NONE : chooser.claim();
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
