package pgring.sql;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads one string of code for what it would be as a part of dynamic SQL, or as a format. Reused. */
final class StringShape {
    private static final List<String> STATEFUL = Stream.of(Token.BACKEND_STATE, Token.SET_CONFIG, Token.RUNS_QUERY)
            .flatMap(token -> Stream.of(token.spellings.strip().split("\\s+", -1)))
            .toList();

    /** A shorter start of such a name, like "set", is a word of its own. */
    private static final int SHORTEST_START = 4;

    private static final Pattern CALL_FOLLOWS = Pattern.compile("(?i)\\b(?:select|call)\\s++$");

    /** The second placeholder may be the arguments of the first. */
    private static final Pattern PLACEHOLDERS_CALL =
            Pattern.compile("(?i)\\b(?:select|call)\\s++(?:[\\w%]++\\.)?%I\\s*+%s");

    private static final int OUTSIDE = -1;

    private final Text lastWord = new Text();
    private boolean hasUpdate;
    private long rawArguments;
    private int argument;

    /** Within a placeholder, the number that has been read. */
    private int number;

    private boolean hasPosition;

    void begin() {
        lastWord.clear();
        hasUpdate = false;
        rawArguments = 0;
        argument = 0;
        number = OUTSIDE;
    }

    void accept(int b) {
        if (Lexer.isWordByte(b) && number == OUTSIDE) {
            lastWord.add(Text.lower(b));
        } else {
            hasUpdate |= lastWord.is("update");
            lastWord.clear();
            acceptFormat(b);
        }
    }

    /** The text holds the string's first bytes. */
    Piece finish(Text text, long moreSources) {
        String start = text.toString();
        String last = lastWord.toString();
        boolean endsInHalfAName = last.length() >= SHORTEST_START
                && STATEFUL.stream().anyMatch(name -> name.startsWith(last) && !name.equals(last));
        long sources = (endsInHalfAName || PLACEHOLDERS_CALL.matcher(start).find() ? Sources.UNKNOWN : 0)
                | (CALL_FOLLOWS.matcher(start).find() ? Sources.CALL_FOLLOWS : 0)
                | (hasUpdate || lastWord.is("update") ? Sources.HAS_UPDATE : 0)
                | (FirstWord.of(start).equals("update") ? Sources.UPDATE : 0)
                | (start.stripLeading().startsWith("(") ? Sources.PARENTHESIS_FIRST : 0)
                | (text.length > 0 && Lexer.isWordByte(text.bytes[0] & 0xff) ? Sources.STARTS_IN_WORD : 0)
                | (last.isEmpty() ? 0 : Sources.ENDS_IN_WORD);
        return new Piece(Token.STRING, "", 0, sources | moreSources, rawArguments);
    }

    private void acceptFormat(int b) {
        if (number == OUTSIDE) {
            number = b == '%' ? 0 : OUTSIDE;
            hasPosition = false;
        } else if (b >= '0' && b <= '9') {
            number = Math.min(number * 10 + b - '0', Long.SIZE);
        } else if (b == '$') {
            argument = number;
            hasPosition = true;
        } else if (b == '*') {
            // A width takes an argument of its own, so that the others may be any.
            rawArguments = -1;
        } else if (b != '-') {
            argument += b == '%' || hasPosition ? 0 : 1;
            rawArguments |= b != 's' ? 0 : argument < Long.SIZE ? 1L << argument : -1;
            number = OUTSIDE;
        }
    }
}
