package pgring.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Converts between text and its bytes, held as one char for each byte. Bytes that are not UTF-8 survive the round trip, since
 * PostgreSQL takes any bytes as the name of a database or role.
 */
public final class RawText {
    /** In a name that is not UTF-8, the byte b above 127 reads as the private-use character of this number plus b. */
    private static final int ESCAPES = 0x10FE00;

    private RawText() {}

    /** The bytes of the text. */
    public static String raw(String text) {
        if (text.indexOf(Character.highSurrogate(ESCAPES)) < 0) {
            return utf8(text);
        }
        StringBuilder raw = new StringBuilder();
        text.codePoints()
                .forEach(c -> raw.append(isEscape(c) ? Character.toString(c - ESCAPES) : utf8(Character.toString(c))));
        return raw.toString();
    }

    /** A name as text. Names with different bytes never read the same. */
    public static String name(String raw) {
        String text = new String(raw.getBytes(ISO_8859_1), UTF_8);
        if (raw(text).equals(raw)) {
            return text;
        }
        StringBuilder escaped = new StringBuilder();
        raw.chars().forEach(b -> escaped.appendCodePoint(b < 0x80 ? b : ESCAPES + b));
        return escaped.toString();
    }

    private static String utf8(String text) {
        return new String(text.getBytes(UTF_8), ISO_8859_1);
    }

    private static boolean isEscape(int codePoint) {
        return codePoint >= ESCAPES + 0x80 && codePoint <= ESCAPES + 0xFF;
    }
}
