package pgring.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Writes the lexer's tokens down in one form, and hashes that. Comments go, white space and case become uniform, every
 * constant and parameter becomes a question mark, and what repeats in a list is written once: {@code WHERE id IN (1, $2)}
 * becomes {@code where id in (?)}. Reused, and bounded.
 */
final class NormalText {
    /** Takes nothing down. It serves the lexers that read inside strings. */
    static final NormalText NONE = new NormalText(0);

    /** So much of the text can be shown. All of it is hashed. */
    static final int SHOWN_BYTES = 2048;

    private static final int CAPACITY = 4 * SHOWN_BYTES;

    /** No token adds more, with its quotes and the padding that the hash reads. */
    private static final int TOKEN_BYTES = Text.CAPACITY + 2 * Long.BYTES;

    private static final int MAX_DEPTH = 32;
    private static final int UNKNOWN = -1;

    /** What was written last, which decides the spacing. */
    private enum Last {
        /** The start, an opening bracket, a dot or a colon. No space follows. */
        OPENER,
        SEPARATOR,
        OPERATOR,
        KEYWORD,
        /** IN or ARRAY. */
        LIST_WORD,
        /** IS or NOT, after which NULL, TRUE and FALSE are no constants. */
        TEST_WORD,
        NAME,
        VALUE
    }

    /** Where in a statement the text is, as far as that matters. The values of a SET need no quotes. */
    private enum Place {
        START,
        SET_NAME,
        SET_VALUE,
        ELSEWHERE
    }

    final TraceComments traces = new TraceComments();

    private final byte[] bytes;
    private final UnsafeBuffer longs;

    /** For each open bracket: where it stands, and in a list where the current element starts. */
    private final int[] groupStarts = new int[MAX_DEPTH];

    private final int[] elementStarts = new int[MAX_DEPTH];
    private int depth;
    private int length;
    private long hash;
    private boolean overflowed;
    private Last last = Last.OPENER;

    /** A minus sign waits for the next token, since it may belong to a number. */
    private boolean minusPending;

    /** The lexer takes the tail of 1e5, 0x1f or 1_000 for a word. */
    private boolean inNumber;

    private Place place = Place.START;

    NormalText() {
        this(CAPACITY);
    }

    private NormalText(int capacity) {
        bytes = new byte[capacity];
        longs = new UnsafeBuffer(bytes);
    }

    void begin() {
        depth = 0;
        length = 0;
        hash = 0;
        overflowed = false;
        last = Last.OPENER;
        minusPending = false;
        inNumber = false;
        place = Place.START;
        traces.begin();
    }

    /** A byte of a comment, and its index in the buffer. */
    void comment(int b, int index) {
        if (this != NONE) {
            traces.accept(b, index);
        }
    }

    void endComment() {
        if (this != NONE) {
            traces.endComment();
        }
    }

    void word(Text word, Token token) {
        if (this == NONE) {
            return;
        }
        if (inNumber) {
            inNumber = false;
        } else if (place == Place.SET_VALUE
                || (last != Last.TEST_WORD && (token == Token.TRUE || word.is("null") || word.is("false")))) {
            constant();
        } else {
            startToken(true);
            put(word);
            last = token.mayBeQuoted ? Last.NAME : Last.KEYWORD;
            if (word.is("in") || word.is("array")) {
                last = Last.LIST_WORD;
            } else if (word.is("is") || word.is("not")) {
                last = Last.TEST_WORD;
            }
            if (place == Place.START) {
                place = token == Token.SET ? Place.SET_NAME : Place.ELSEWHERE;
            } else if (place == Place.SET_NAME && token == Token.TO) {
                place = Place.SET_VALUE;
            }
        }
    }

    void quotedName(Text name) {
        if (place == Place.SET_VALUE) {
            constant();
        } else if (this != NONE) {
            startToken(true);
            put('"');
            put(name);
            put('"');
            last = Last.NAME;
        }
    }

    /** A number has ended before this byte. */
    void number(int next) {
        if (this == NONE) {
            return;
        }
        minusPending &= last == Last.NAME || last == Last.VALUE;
        constant();
        inNumber = next > '9' && Lexer.isWordByte(next);
    }

    /** A string or a parameter. */
    void constant() {
        if (this != NONE) {
            startToken(true);
            put('?');
            last = Last.VALUE;
        }
    }

    void symbol(int b) {
        if (this == NONE) {
            return;
        }
        switch (b) {
            case '(', '[' -> open(b);
            case ')', ']' -> shut(b);
            case ',' -> comma();
            case ';' -> {
                punctuate(b, Last.SEPARATOR);
                place = Place.START;
            }
            case '.', ':' -> punctuate(b, Last.OPENER);
            case '-' -> {
                writePendingMinus();
                minusPending = true;
            }
            default -> operator(b);
        }
    }

    /** Ends the text, and returns its hash, which is never 0. */
    long finish() {
        writePendingMinus();
        while (length > 0 && bytes[length - 1] == ';') {
            length--;
        }
        absorb(0);
        return hash == 0 ? 1 : hash;
    }

    @Override
    public String toString() {
        return overflowed || length > SHOWN_BYTES
                ? new String(bytes, 0, SHOWN_BYTES, UTF_8) + "..."
                : new String(bytes, 0, length, UTF_8);
    }

    private void operator(int b) {
        place = place == Place.SET_NAME ? Place.SET_VALUE : place;
        boolean afterMinus = minusPending;
        minusPending = false;
        startToken(last != Last.OPERATOR);
        if (afterMinus) {
            put('-');
        }
        put(b);
        last = Last.OPERATOR;
    }

    private void open(int b) {
        boolean isList = last == Last.LIST_WORD;
        startToken(minusPending || (b == '(' && last != Last.NAME));
        if (depth < MAX_DEPTH) {
            groupStarts[depth] = length;
            elementStarts[depth] = isList ? length + 1 : UNKNOWN;
        }
        depth++;
        put(b);
        last = Last.OPENER;
    }

    private void comma() {
        boolean inList = endElement();
        punctuate(',', Last.SEPARATOR);
        if (inList && elementStarts[depth - 1] != UNKNOWN) {
            elementStarts[depth - 1] = length + 1;
        }
    }

    private void shut(int b) {
        endElement();
        punctuate(b, Last.VALUE);
        if (depth > 0 && --depth < MAX_DEPTH) {
            // The rows of VALUES.
            dropIfRepeated(groupStarts[depth]);
        }
    }

    private boolean endElement() {
        boolean inList = depth > 0 && depth <= MAX_DEPTH && elementStarts[depth - 1] != UNKNOWN;
        if (inList) {
            dropIfRepeated(elementStarts[depth - 1]);
        }
        return inList;
    }

    /** Drops everything from the index on, if the same stands before it with a comma between. */
    private void dropIfRepeated(int start) {
        int comma = start - 2;
        int earlier = comma - (length - start);
        if (start < length
                && earlier > 0
                && bytes[comma] == ','
                && !Lexer.isWordByte(bytes[earlier - 1] & 0xff)
                && Arrays.equals(bytes, earlier, comma, bytes, start, length)) {
            length = comma;
        }
    }

    private void punctuate(int b, Last kind) {
        startToken(false);
        put(b);
        last = kind;
    }

    private void writePendingMinus() {
        if (minusPending) {
            minusPending = false;
            startToken(true);
            put('-');
            last = Last.OPERATOR;
        }
    }

    private void startToken(boolean spaced) {
        inNumber = false;
        writePendingMinus();
        if (length > CAPACITY - TOKEN_BYTES) {
            absorb(SHOWN_BYTES);
            length = SHOWN_BYTES;
            overflowed = true;
            Arrays.fill(groupStarts, UNKNOWN);
            for (int i = 0; i < MAX_DEPTH; i++) {
                elementStarts[i] = Math.min(elementStarts[i], 0);
            }
        }
        if (spaced && last != Last.OPENER) {
            put(' ');
        }
    }

    private void absorb(int from) {
        long mixed = hash + length;
        int i = from;
        for (; length - i >= Long.BYTES; i += Long.BYTES) {
            mixed = mix(mixed ^ longs.getLong(i));
        }
        long tail = 0;
        for (; i < length; i++) {
            tail = tail << 8 | (bytes[i] & 0xff);
        }
        hash = mix(mix(mixed ^ tail));
    }

    private static long mix(long value) {
        long product = value * 0x9E3779B97F4A7C15L;
        return product ^ product >>> 29;
    }

    private void put(int b) {
        bytes[length++] = (byte) b;
    }

    private void put(Text text) {
        System.arraycopy(text.bytes, 0, bytes, length, text.length);
        length += text.length;
    }
}
