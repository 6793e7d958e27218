package pgring.dynamic;

import java.util.Set;

/**
 * One token of code that may build or run dynamic SQL.
 *
 * @param text a word in lower case, a quoted name, a string's value, {@code $n}, a sign, or a short whole number
 * @param splices for a routine's name, its {@link Splices}
 */
public record Piece(Kind kind, String text, long splices) {
    /** What a token is. */
    public enum Kind {
        WORD,
        /** Quoted or behind a dot, and so no keyword. */
        NAME,
        STRING,
        NUMBER,
        /** A number with the two dots of a loop's range behind it, and perhaps the next number. */
        RANGE,
        PARAMETER,
        SIGN,
        /** A value that may be any code. */
        UNKNOWN
    }

    /** Stands before and behind every statement. */
    static final Piece END = new Piece(Kind.SIGN, ";", 0);

    /** Whether it is this keyword or sign. */
    boolean is(String spelling) {
        return (kind == Kind.WORD || kind == Kind.SIGN) && text.equals(spelling);
    }

    boolean isAny(Set<String> spellings) {
        return (kind == Kind.WORD || kind == Kind.SIGN) && spellings.contains(text);
    }

    boolean isName() {
        return kind == Kind.WORD || kind == Kind.NAME || kind == Kind.PARAMETER;
    }

    static Set<String> words(String list) {
        return Set.of(list.split("\\s+", -1));
    }
}
