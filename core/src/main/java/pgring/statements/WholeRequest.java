package pgring.statements;

import static java.nio.ByteOrder.BIG_ENDIAN;

import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.sql.Reach;
import pgring.sql.Verdict;
import pgring.wire.ClientMessage;
import pgring.wire.Dialect;
import pgring.wire.Frame;
import pgring.wire.Frames;
import pgring.wire.MessageReader;

/**
 * A request that runs one statement and is all of its client's input: a Query, or Bind, Execute and Sync with at most a Parse
 * of the unnamed statement before and a Describe of the portal between. Reusable.
 */
public final class WholeRequest {
    public static final int MAX_BYTES = 8 * 1024;

    private static final int DESCRIBE_BYTES = 7;
    private static final int EXECUTE_BYTES = 10;

    /** Offsets count from its first byte. Without a Bind, {@code bind} is -1. */
    int bind;

    int nameEnd;
    int length;
    int textBytes;

    @Nullable
    Prepared prepared;

    Verdict verdict = Verdict.NONE;
    Reach judgedUnder = Reach.NONE;
    long fingerprint;

    private int afterBind;
    private QueryText text = QueryText.OTHER;
    private boolean describes;
    private boolean hasArguments;

    /** Returns whether the input that starts with this frame is such a request. */
    public boolean read(Frame first, ClientStatements statements, MessageReader reader) {
        DirectBuffer input = first.buffer();
        int start = first.offset();
        length = first.inputEnd() - start;
        prepared = null;
        bind = -1;
        if (length > MAX_BYTES || !first.isWhole()) {
            return false;
        }
        if (first.type() == ClientMessage.QUERY) {
            textBytes = length - Frames.HEADER_BYTES;
            return first.length() == length && textBytes > 0 && input.getByte(start + length - 1) == 0;
        }
        boolean parses = first.type() == ClientMessage.PARSE
                && first.length() > Frames.HEADER_BYTES
                && input.getByte(first.bodyOffset()) == 0;
        bind = parses ? first.length() : 0;
        int bindBytes = frameBytes(input, start, bind, ClientMessage.BIND);
        afterBind = bind + bindBytes;
        int name = bind + Frames.HEADER_BYTES + 1;
        if (name >= afterBind || input.getByte(start + name - 1) != 0 || !readTail(input, start)) {
            return false;
        }
        nameEnd = name;
        while (nameEnd < afterBind && input.getByte(start + nameEnd) != 0) {
            nameEnd++;
        }
        hasArguments = !isWithoutArguments(input, start + nameEnd + 1, start + afterBind);
        if (parses) {
            textBytes = RequestLayout.textBytes(first, first.bodyOffset() + 1, reader);
            return nameEnd == name;
        }
        prepared =
                nameEnd == name || nameEnd == afterBind ? null : statements.find(input, start + name, nameEnd - name);
        return prepared != null;
    }

    /** Scans its SQL, unless that is a named statement's and has been scanned already. */
    public Verdict judge(Frame first, Dialect dialect, Workspace workspace) {
        if (prepared != null) {
            verdict = workspace.judge(dialect, prepared);
            fingerprint = prepared.fingerprint;
        } else {
            verdict = workspace.scan(dialect, first.buffer(), textOffset(first), textBytes);
            fingerprint = workspace.fingerprint();
        }
        judgedUnder = dialect.reach();
        return verdict;
    }

    /** Returns whether it is surely one statement, as it must be to share a server. */
    public boolean examineText(Frame first, Dialect dialect) {
        text = isQuery()
                ? QueryText.of(
                        first.buffer(),
                        textOffset(first),
                        textBytes - 1,
                        dialect.encodingName().equals("UTF8"))
                : QueryText.SINGLE;
        return text != QueryText.OTHER;
    }

    /** Whether {@link #examineText} has found a Query that can be merged with others. */
    public boolean isPlainQuery() {
        return text == QueryText.PLAIN;
    }

    /** A byte of its SQL, or 0 past the end. */
    public int textByte(Frame first, int index) {
        if (prepared != null) {
            return index < prepared.statement.textBytes ? prepared.statement.bytes[index] : 0;
        }
        return index < textBytes ? first.buffer().getByte(textOffset(first) + index) : 0;
    }

    public int length() {
        return length;
    }

    public long fingerprint() {
        return fingerprint;
    }

    public Reach judgedUnder() {
        return judgedUnder;
    }

    public @Nullable Prepared prepared() {
        return prepared;
    }

    public boolean isQuery() {
        return bind < 0;
    }

    public boolean parses() {
        return bind > 0;
    }

    public boolean describes() {
        return bind >= 0 && describes;
    }

    /** Whether it declares or binds a parameter, or gives a format for more than one column. */
    public boolean hasArguments() {
        return bind >= 0 && (hasArguments || (parses() && bind != Frames.HEADER_BYTES + 1 + textBytes + 2));
    }

    /** Leaves the client's unnamed statement as answering the request without a server does. */
    public void onAnsweredLocally(Frame first, ClientStatements statements, Workspace workspace) {
        if (prepared == null) {
            workspace.recycle(statements.replaceUnnamed(isQuery() ? Unnamed.NONE : workspace.keepUnnamed(first, this)));
        }
    }

    /** Lets go of the client's statement. */
    public void clear() {
        prepared = null;
    }

    int afterBind() {
        return afterBind;
    }

    private int textOffset(Frame first) {
        return first.bodyOffset() + (isQuery() ? 0 : 1);
    }

    private boolean readTail(DirectBuffer input, int start) {
        int at = afterBind;
        describes = frameBytes(input, start, at, ClientMessage.DESCRIBE) == DESCRIBE_BYTES
                && input.getByte(start + at + Frames.HEADER_BYTES) == 'P'
                && input.getByte(start + at + Frames.HEADER_BYTES + 1) == 0;
        at += describes ? DESCRIBE_BYTES : 0;
        return frameBytes(input, start, at, ClientMessage.EXECUTE) == EXECUTE_BYTES
                && input.getByte(start + at + Frames.HEADER_BYTES) == 0
                && frameBytes(input, start, at + EXECUTE_BYTES, ClientMessage.SYNC) == Frames.HEADER_BYTES
                && at + EXECUTE_BYTES + Frames.HEADER_BYTES == length;
    }

    /** No formats and no values, and then no format for the result, or one that is text or binary. */
    private static boolean isWithoutArguments(DirectBuffer input, int from, int end) {
        return (end - from == 6 && input.getInt(from) == 0 && input.getShort(from + 4) == 0)
                || (end - from == 8 && input.getInt(from) == 0 && (input.getInt(from + 4, BIG_ENDIAN) | 1) == 0x10001);
    }

    /** The size of the frame at this offset if it is whole and of this type, else 0. */
    private int frameBytes(DirectBuffer input, int start, int at, char type) {
        if (length - at < Frames.HEADER_BYTES || input.getByte(start + at) != type) {
            return 0;
        }
        int declared = input.getInt(start + at + 1, BIG_ENDIAN);
        return declared >= 4 && declared < length - at ? declared + 1 : 0;
    }
}
