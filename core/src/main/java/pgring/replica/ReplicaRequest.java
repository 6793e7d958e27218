package pgring.replica;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.replica.ReplicaChooser.Claim;
import pgring.transport.Link;
import pgring.wire.ByteSink;
import pgring.wire.ClientMessage;
import pgring.wire.Frame;
import pgring.wire.Frames;
import pgring.wire.ServerMessage;

/**
 * What must be kept in mind about the request that a loan began with: a copy to send again, and, if its server was chosen by
 * what it says, whether what was claimed of it still holds.
 */
final class ReplicaRequest implements ByteSink {
    private static final List<String> READING_TAGS = List.of("SELECT ", "SHOW\0", "FETCH ");

    private enum Transaction {
        NOT_BEGUN,
        OPEN,
        OVER
    }

    final RequestCopy copy = new RequestCopy();
    final ReplicaStay stay = new ReplicaStay();

    private @Nullable ReplicaChooser chooser;

    private Transaction transaction = Transaction.NOT_BEGUN;
    /** Whether error 25006 has come since the last ReadyForQuery. */
    boolean sawReadOnlyError;

    private boolean onReplica;
    private boolean batchEnded;

    void begin(@Nullable ReplicaChooser chosenBy, Link borrower, boolean onPrimary) {
        chooser = chosenBy;

        onReplica = chosenBy != null && chosenBy.replica() != null;
        copy.begin(borrower, chosenBy == null ? 0 : chosenBy.repeatableBytes(), onPrimary);
        transaction = Transaction.NOT_BEGUN;
        sawReadOnlyError = false;
        batchEnded = false;
        if (chosenBy != null) {
            chosenBy.suspectReplica();
            stay.begin(chosenBy);
        }
    }

    /** Lets go of the client. */
    void end() {
        chooser = null;
        copy.end();
        stay.end();
    }

    /** Where the server's answers should go. */
    ByteSink answersTo(Link borrower) {
        return claim() != Claim.NONE ? this : copy.holdsAnswers() ? copy : borrower;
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
        copy.onTaken(frame);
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
    }

    @Override
    public void forward(DirectBuffer buffer, int offset, int length) {
        checkClaim(buffer, offset, length);
        copy.forward(buffer, offset, length);
    }

    @Override
    public void send(DirectBuffer buffer, int offset, int length) {
        checkClaim(buffer, offset, length);
        copy.send(buffer, offset, length);
    }

    private void checkClaim(DirectBuffer buffer, int offset, int length) {
        if (claim() == Claim.NONE || !RequestCopy.isOneFrame(buffer, offset, length)) {
            return;
        }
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
}
