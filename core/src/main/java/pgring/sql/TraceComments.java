package pgring.sql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds {@code traceparent='...'} and {@code tracestate='...'} in a text's comments, as sqlcommenter writes them. Reused. */
final class TraceComments {
    private static final long PARENT_KEY = lastEightBytes("traceparent");
    private static final long STATE_KEY = lastEightBytes("tracestate");
    private static final int PARENT_BYTES = 55;

    /** The last digit is odd if the trace is sampled. An id of zeros is none. */
    private static final Pattern SAMPLED =
            Pattern.compile("00-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-[0-9a-f][13579bdf]");

    /** Where a key's value lies. */
    private static final class Value {
        int start;
        int length;
    }

    private final Value parent = new Value();
    private final Value state = new Value();
    private final byte[] parentBytes = new byte[PARENT_BYTES];
    private @Nullable Value reading;
    private long window;

    private static long lastEightBytes(String key) {
        return ByteBuffer.wrap(key.getBytes(ISO_8859_1)).getLong(key.length() - Long.BYTES);
    }

    void begin() {
        parent.length = 0;
        state.length = 0;
        endComment();
    }

    /** Takes a byte of a comment, and its index in the buffer. */
    void accept(int b, int index) {
        if (reading != null) {
            readValue(reading, b, index);
        } else if ((b == '=' || b == ':') && (window == PARENT_KEY || window == STATE_KEY)) {
            reading = window == PARENT_KEY ? parent : state;
            reading.length = 0;
        }
        window = window << 8 | (b & 0xff);
    }

    void endComment() {
        reading = null;
        window = 0;
    }

    boolean found() {
        return parent.length + state.length > 0;
    }

    @Nullable
    TraceParent sampledParent() {
        if (parent.length != PARENT_BYTES) {
            return null;
        }
        Matcher ids = SAMPLED.matcher(new String(parentBytes, ISO_8859_1));
        return ids.matches() ? new TraceParent(ids.group(1), ids.group(2)) : null;
    }

    /** Overwrites both values with zeros, in a copy of the text that began at this index of the buffer. */
    void blank(byte[] copy, int textIndex) {
        blank(parent, copy, textIndex);
        blank(state, copy, textIndex);
    }

    private static void blank(Value value, byte[] copy, int textIndex) {
        if (value.length > 0) {
            Arrays.fill(copy, value.start - textIndex, value.start - textIndex + value.length, (byte) '0');
        }
    }

    private void readValue(Value value, int b, int index) {
        if (b < 0x80 && (Lexer.isWordByte(b) || b == '-' || b == '%' || b == '.')) {
            value.start = value.length == 0 ? index : value.start;
            if (value == parent && value.length < PARENT_BYTES) {
                parentBytes[value.length] = (byte) b;
            }
            value.length++;
        } else if (value.length > 0 || (b != '\'' && b != '"')) {
            reading = null;
        }
    }
}
