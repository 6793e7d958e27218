package pgring.sql;

import java.util.Arrays;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** Reads one string constant in any form. Its value is skipped, kept, or also scanned as code by an inner lexer. */
final class Strings {
    private static final int MAX_LEVEL = 6;
    private static final byte[] NO_TAG = {};

    enum Form {
        PLAIN,
        ESCAPED,
        UNICODE,
        DOLLAR
    }

    /** What became of a byte. */
    enum Step {
        INSIDE,
        /** It was the string's last byte. */
        ENDED,
        /** It comes after the string. */
        ENDED_BEFORE,
        /** It comes after the string and a minus sign. */
        ENDED_BEFORE_MINUS
    }

    private enum State {
        BODY,
        BACKSLASH,
        ESCAPE_DIGITS,
        QUOTE,
        /** After the closing quote. Another quote on a later line continues the string, in the same form. */
        GAP,
        GAP_MINUS,
        GAP_COMMENT,
        /** Within what may be the closing dollar quote. */
        CLOSING_TAG
    }

    /** Whether standard_conforming_strings decides what a backslash means in this string. */
    boolean followsSetting;

    private final Findings findings;
    private final Statements statements;
    private final Text value;
    private final int level;
    private byte[] tag = NO_TAG;
    private int tagLength;
    private int matched;
    private Form form = Form.PLAIN;
    private State state = State.BODY;
    private boolean wanted;
    private boolean newLine;
    private int radix;
    private int digitsLeft;
    private int escaped;
    private long effectsBefore;
    private @Nullable Lexer spare;
    private @Nullable Lexer inner;
    private boolean isDynamicSql;

    Strings(Findings findings, Statements statements, Text value, int level) {
        this.findings = findings;
        this.statements = statements;
        this.value = value;
        this.level = level;
    }

    /** For a dollar quote, the shared text holds the tag. */
    void begin(Form form) {
        this.form = form;
        followsSetting = false;
        state = State.BODY;
        if (form == Form.DOLLAR) {
            keepTag();
        }
        value.clear();
        effectsBefore = findings.effects();
        inner = statements.takesStringAsCode() ? innerLexer() : null;
        if (inner != null) {
            findings.openStrings += level > 0 ? 1 : 0;
            inner.begin();
        }
        isDynamicSql = statements.beginString();
        wanted = inner != null || isDynamicSql || statements.needsStringValue();
    }

    private void keepTag() {
        if (value.length > Text.MAX_IDENTIFIER) {
            findings.add(Findings.ANYTHING);
        }
        if (tag.length < value.length) {
            tag = Arrays.copyOf(tag, Text.CAPACITY);
        }
        tagLength = value.length;
        System.arraycopy(value.bytes, 0, tag, 0, tagLength);
    }

    private @Nullable Lexer innerLexer() {
        if (level == MAX_LEVEL) {
            findings.add(Findings.ANYTHING);
            return null;
        }
        if (spare == null) {
            spare = new Lexer(findings, level + 1);
        }
        return spare;
    }

    /** Returns the index of the next byte that may matter. */
    int skip(DirectBuffer buffer, int from, int to) {
        if (wanted || state != State.BODY) {
            return from;
        }
        byte closer = (byte) (form == Form.DOLLAR ? '$' : '\'');
        byte escape = form == Form.DOLLAR ? closer : (byte) '\\';
        int i = from;
        while (to - i >= Long.BYTES) {
            long bytes = buffer.getLong(i);
            if (holds(bytes, closer) || holds(bytes, escape)) {
                break;
            }
            i += Long.BYTES;
        }
        while (i < to && buffer.getByte(i) != closer && buffer.getByte(i) != escape) {
            i++;
        }
        return i;
    }

    private static boolean holds(long bytes, byte b) {
        long zeroWhereEqual = bytes ^ (0x0101010101010101L * b);
        return ((zeroWhereEqual - 0x0101010101010101L) & ~zeroWhereEqual & 0x8080808080808080L) != 0;
    }

    Step accept(int b) {
        switch (state) {
            case BODY -> body(b);
            case BACKSLASH -> backslash(b);
            case ESCAPE_DIGITS -> escapeDigit(b);
            case CLOSING_TAG -> {
                return closingTag(b);
            }
            case QUOTE, GAP, GAP_MINUS, GAP_COMMENT -> {
                return afterQuote(b);
            }
        }
        return Step.INSIDE;
    }

    private void body(int b) {
        state = State.BODY;
        if (form == Form.DOLLAR ? b == '$' : b == '\'') {
            state = form == Form.DOLLAR ? State.CLOSING_TAG : State.QUOTE;
            matched = 0;
            newLine = false;
        } else if (b == '\\' && form == Form.ESCAPED) {
            findings.dependsOnStringSyntax |= followsSetting;
            state = State.BACKSLASH;
        } else {
            findings.dependsOnStringSyntax |= b == '\\' && followsSetting;
            if (b == '\\' && form == Form.UNICODE && inner != null) {
                findings.add(Findings.ANYTHING);
            }
            add(b);
        }
    }

    private void backslash(int b) {
        state = State.BODY;
        switch (b) {
            case 'b' -> add('\b');
            case 'f' -> add('\f');
            case 'n' -> add('\n');
            case 'r' -> add('\r');
            case 't' -> add('\t');
            case 'x' -> startDigits(16, 2, -1);
            case 'u' -> startDigits(16, 4, -1);
            case 'U' -> startDigits(16, 8, -1);
            case '0', '1', '2', '3', '4', '5', '6', '7' -> startDigits(8, 2, b - '0');
            default -> add(b);
        }
    }

    private void startDigits(int radix, int most, int first) {
        state = State.ESCAPE_DIGITS;
        this.radix = radix;
        digitsLeft = most;
        escaped = first;
    }

    private void escapeDigit(int b) {
        int digit = b < 0x80 && digitsLeft > 0 ? Character.digit(b, radix) : -1;
        if (digit >= 0) {
            digitsLeft--;
            escaped = Math.min(Math.max(escaped, 0) * radix + digit, 0xffff);
            return;
        }
        int code = radix == 8 ? escaped & 0xff : escaped;
        // The bytes of any other character depend on the encoding. A question mark makes a name unreadable.
        add(code < 0 ? 'x' : code < 0x80 ? code : '?');
        body(b);
    }

    private Step closingTag(int b) {
        if (matched == tagLength && b == '$') {
            finish();
            return Step.ENDED;
        }
        if (matched < tagLength && b != '$' && (byte) b == tag[matched]) {
            matched++;
            return Step.INSIDE;
        }
        add('$');
        for (int i = 0; i < matched; i++) {
            add(tag[i] & 0xff);
        }
        body(b);
        return Step.INSIDE;
    }

    private Step afterQuote(int b) {
        if (state == State.GAP_MINUS) {
            if (b != '-') {
                finish();
                return Step.ENDED_BEFORE_MINUS;
            }
            state = State.GAP_COMMENT;
        } else if (b == '\n' || b == '\r') {
            newLine = true;
            state = State.GAP;
        } else if (state == State.GAP_COMMENT) {
            return Step.INSIDE;
        } else if (b == '\'' && (state == State.QUOTE || newLine)) {
            if (state == State.QUOTE) {
                add(b);
            }
            state = State.BODY;
        } else if (b <= ' ' || b == '-') {
            state = b == '-' ? State.GAP_MINUS : State.GAP;
        } else {
            finish();
            return Step.ENDED_BEFORE;
        }
        return Step.INSIDE;
    }

    private void add(int b) {
        if (wanted) {
            value.add(b);
            if (inner != null) {
                inner.accept(b);
            }
            if (isDynamicSql) {
                statements.acceptDynamicByte(b);
            }
        }
    }

    /** Ends the string, closed or not. */
    void finish() {
        if (inner != null) {
            inner.finish();
            findings.openStrings -= level > 0 ? 1 : 0;
            if (level == 1) {
                findings.doubtSince(effectsBefore);
            }
        }
        statements.accept(Token.STRING);
    }
}
