package pgring.statements;

import java.util.Arrays;
import org.agrona.BitUtil;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.Reply;
import pgring.pipeline.Requests;
import pgring.sql.Reach;
import pgring.sql.TraceParent;
import pgring.sql.Verdict;
import pgring.wire.Frame;

/** A client's unnamed statement, kept so that another server can parse it again. Instances are recycled. */
public final class Unnamed {
    /** A larger Parse streams through and is not kept. */
    public static final int MAX_KEPT_BYTES = 1 << 20;

    /** Stands for no statement. It never changes. */
    public static final Unnamed NONE = new Unnamed();

    /** Known only if the client described the statement. */
    long shape;

    long fingerprint;

    @Nullable
    TraceParent trace;

    /** Where a large one's bytes are stored and counted. */
    @Nullable
    Statement shared;

    /** The Parse from its text on. */
    private byte[] body = new byte[0];

    private int length;
    private Verdict verdict = Verdict.NONE;

    /** What was known of the database when its text was scanned. */
    Reach judgedUnder = Reach.NONE;

    Unnamed() {}

    public Verdict verdict() {
        return verdict;
    }

    /** As {@link Prepared#fingerprint}, or 0 while the text streams through. */
    public long fingerprint() {
        return fingerprint;
    }

    public @Nullable TraceParent trace() {
        return trace;
    }

    /** The comment of its Parse belongs to its first run only. */
    public @Nullable TraceParent takeTrace() {
        TraceParent taken = trace;
        trace = null;
        return taken;
    }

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

    void judge(Verdict found) {
        verdict = found;
    }

    void reset() {
        length = 0;
        shape = Shape.UNKNOWN;
        fingerprint = 0;
        trace = null;
        verdict = Verdict.NONE;
    }

    DirectBuffer text() {
        int textBytes = 0;
        while (body[textBytes] != 0) {
            textBytes++;
        }
        return new UnsafeBuffer(body, 0, textBytes);
    }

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
