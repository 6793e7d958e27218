package pgring.statements;

import org.agrona.DirectBuffer;

/**
 * How the text of a simple Query can travel with other clients' reads. This trusts no scanner: a text whose string or comment
 * did not end would swallow the next client's.
 */
enum QueryText {
    /** One statement that ends where it seems to under any settings, so that it can stand among others in one Query. */
    PLAIN,

    /** One statement, which a Parse can carry. */
    SINGLE,

    /** Perhaps several. */
    OTHER;

    /** The length is without the terminator. Some other encodings hide a quote or a backslash in a character. */
    static QueryText of(DirectBuffer buffer, int start, int length, boolean isUtf8) {
        int end = start + length;
        while (end > start && isSpaceOrSemicolon(buffer.getByte(end - 1))) {
            end--;
        }
        boolean plain = true;
        boolean hasSemicolon = false;
        byte quote = 0;
        byte previous = 0;
        for (int at = start; at < end; at++) {
            byte next = buffer.getByte(at);
            hasSemicolon |= next == ';';
            if (next == 0 || next == '\\' || (next < 0 && !isUtf8)) {
                plain = false;
            } else if (quote != 0) {
                quote = next == quote ? 0 : quote;
            } else if (next == '\'' || next == '"') {
                quote = next;
            } else if (next == '$' || next == ';' || startsComment(previous, next)) {
                plain = false;
            }
            previous = next;
        }
        return plain && quote == 0 ? PLAIN : hasSemicolon ? OTHER : SINGLE;
    }

    private static boolean startsComment(byte first, byte second) {
        return (first == '-' && second == '-') || (first == '/' && second == '*');
    }

    private static boolean isSpaceOrSemicolon(byte next) {
        return next == ' ' || next == '\n' || next == '\r' || next == '\t' || next == ';';
    }
}
