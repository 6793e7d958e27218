package pgring.config;

import java.util.ArrayList;
import java.util.List;

/** Spaces, quotes, comments and lists, as every configuration file has them. */
final class Text {
    private static final int MAX_QUOTED_CHARS = 80;

    /** The inside of a pair of quotes, and the index after the closing one. */
    record Quoted(String value, int end) {}

    private Text() {}

    /** Includes the no-break and zero-width spaces that come with text copied from a page, and a stray BOM. */
    static boolean isSpace(char c) {
        return Character.isWhitespace(c) || Character.isSpaceChar(c) || c == '\u200b' || c == '\ufeff';
    }

    /** An argument or variable, unless the JVM could not decode it and has put U+FFFD in place of its bytes. */
    static String fromSystem(String text) {
        if (text.indexOf('\ufffd') >= 0) {
            throw new ConfigException("it is not text in this locale's encoding; set LC_ALL=C.UTF-8");
        }
        return text;
    }

    static boolean isQuote(char c) {
        return c == '"' || c == '\'';
    }

    static boolean isCommentMark(char c) {
        return c == ';' || c == '#';
    }

    static int skipSpaces(String text, int from) {
        int at = from;
        while (at < text.length() && isSpace(text.charAt(at))) {
            at++;
        }
        return at;
    }

    /** The index of the first space or character of {@code stops}, or the end. */
    static int wordEnd(String text, int from, String stops) {
        int at = from;
        while (at < text.length() && !isSpace(text.charAt(at)) && stops.indexOf(text.charAt(at)) < 0) {
            at++;
        }
        return at;
    }

    static String trim(String text) {
        int start = skipSpaces(text, 0);
        int end = text.length();
        while (end > start && isSpace(text.charAt(end - 1))) {
            end--;
        }
        return text.substring(start, end);
    }

    /** Reads from the quote at {@code start} to its partner. A doubled quote stands for one. */
    static Quoted quoted(String text, int start) {
        char quote = text.charAt(start);
        StringBuilder value = new StringBuilder();
        int at = start + 1;
        while (at < text.length()) {
            char c = text.charAt(at++);
            if (c == quote) {
                if (at == text.length() || text.charAt(at) != quote) {
                    return new Quoted(value.toString(), at);
                }
                at++;
            }
            value.append(c);
        }
        throw new ConfigException("the closing " + quote + " is missing");
    }

    /** Takes off a pair of quotes that encloses the whole text. */
    static String unquoted(String text) {
        if (text.isEmpty() || !isQuote(text.charAt(0))) {
            return text;
        }
        Quoted quoted = quoted(text, 0);
        if (quoted.end() < text.length()) {
            throw new ConfigException("unexpected text after the closing " + text.charAt(0));
        }
        return quoted.value();
    }

    /** Cuts off a trailing comment. A quote at the start of a word protects what it encloses. */
    static String beforeComment(String text, boolean needsSpace) {
        int at = 0;
        while (at < text.length()) {
            char c = text.charAt(at);
            boolean afterSpace = at == 0 || isSpace(text.charAt(at - 1));
            if (isCommentMark(c) && (afterSpace || !needsSpace)) {
                break;
            }
            at = isQuote(c) && (afterSpace || text.charAt(at - 1) == ',')
                    ? quoted(text, at).end()
                    : at + 1;
        }
        return trim(text.substring(0, at));
    }

    /** The items of a list. As in PgBouncer, spaces separate them as well as commas; quotes protect spaces. */
    static List<String> items(String text) {
        List<String> items = new ArrayList<>();
        int at = skipSpaces(text, 0);
        while (at < text.length()) {
            int end = isQuote(text.charAt(at)) ? quoted(text, at).end() : Math.max(at + 1, wordEnd(text, at, ","));
            // Quotes around a whole list are a common habit, and a name with a comma is not.
            for (String item : unquoted(text.substring(at, end)).split(",", -1)) {
                if (!trim(item).isEmpty()) {
                    items.add(trim(item));
                }
            }
            at = skipSpaces(text, end);
        }
        return List.copyOf(items);
    }

    /** A user's text as an error message shows it. */
    static String quote(String text) {
        String shown = text.length() > MAX_QUOTED_CHARS ? text.substring(0, MAX_QUOTED_CHARS) + "..." : text;
        return '"' + shown.replaceAll("\\p{Cc}", "?") + '"';
    }
}
