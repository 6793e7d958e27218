package pgring.protocol;

import org.agrona.BitUtil;
import pgring.sql.Verdict;
import pgring.wire.Frame;
import pgring.wire.MessageWriter;

/** A client's unnamed statement, kept so that another server can parse it again. Instances are recycled. */
final class Unnamed {
    /** A larger Parse streams through and is not kept. */
    static final int MAX_KEPT_BYTES = 1 << 20;

    private byte[] frame = new byte[0];
    private int length;

    Verdict verdict = Workspace.NO_EFFECTS;

    /** Known only if the client described the statement. */
    long shape;

    void keep(Frame parse) {
        length = parse.length();
        if (frame.length < length) {
            frame = new byte[BitUtil.findNextPositivePowerOfTwo(length)];
        }
        parse.buffer().getBytes(parse.offset(), frame, 0, length);
    }

    void reset() {
        length = 0;
        shape = Shape.UNKNOWN;
        verdict = Workspace.NO_EFFECTS;
    }

    boolean isKept() {
        return length > 0;
    }

    int capacity() {
        return frame.length;
    }

    void writeParse(MessageWriter out) {
        out.bytes(frame, 0, length);
    }
}
