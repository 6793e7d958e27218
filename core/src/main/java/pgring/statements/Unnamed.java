package pgring.statements;

import java.util.Arrays;
import org.agrona.BitUtil;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.Reply;
import pgring.pipeline.Requests;
import pgring.sql.Verdict;
import pgring.wire.Frame;

/** A client's unnamed statement, kept so that another server can parse it again. Instances are recycled. */
public final class Unnamed extends Scanned {
    /** A larger Parse streams through and is not kept. */
    public static final int MAX_KEPT_BYTES = 1 << 20;

    /** Stands for no statement. It never changes. */
    public static final Unnamed NONE = new Unnamed();

    /** Known only if the client described the statement. */
    long shape;

    /** Where a large one's bytes are stored and counted. */
    @Nullable
    Statement shared;

    /** The Parse from its text on. */
    private byte[] body = new byte[0];

    private int length;

    Unnamed() {}

    void keep(Frame parse) {
        int text = parse.bodyOffset() + 1;
        length = parse.end() - text;
        if (body.length < length) {
            body = new byte[BitUtil.findNextPositivePowerOfTwo(length)];
        }
        parse.buffer().getBytes(text, body, 0, length);
    }

    void keep(Statement large) {
        shared = large;
        body = large.bytes;
        length = body.length;
    }

    void reset() {
        length = 0;
        shape = Shape.UNKNOWN;
        fingerprint = 0;
        trace = null;
        verdict = Verdict.NONE;
    }

    @Override
    DirectBuffer sql() {
        int textBytes = 0;
        while (body[textBytes] != 0) {
            textBytes++;
        }
        return new UnsafeBuffer(body, 0, textBytes);
    }

    @Override
    public boolean isKept() {
        return length > 0;
    }

    byte[] copyBody() {
        return Arrays.copyOf(body, length);
    }

    int capacity() {
        return body.length;
    }

    Reply parseAgain(Requests requests) {
        return requests.parse(Requests.UNNAMED, body, length, Requests.UNNAMED);
    }
}
