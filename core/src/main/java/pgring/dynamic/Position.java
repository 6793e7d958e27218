package pgring.dynamic;

import java.util.Set;

/**
 * A point in SQL that is being built. Quotes are not followed: what stands between them counts as code, which errs towards a
 * finding.
 *
 * @param start within a word, the place of that word
 * @param next the place of the word that comes next
 */
record Position(Kind kind, Place start, Place next) {
    /** What the last character belongs to. */
    enum Kind {
        GAP,
        /** A word that stands whole in one string. */
        WORD,
        COMPUTED_WORD,
        /** White space behind a computed word that a parenthesis would call. */
        AFTER_NAME,
        /** Comments are followed only in front of a command. */
        LINE_COMMENT,
        BLOCK_COMMENT,
        /** All of the SQL is NULL. */
        NULL
    }

    /** What a word would be. */
    enum Place {
        COMMAND,
        /** With a parenthesis, a call. */
        OPERAND,
        /** The name of a table, a type or the like, which calls nothing. */
        NAME,
        /** The same, behind CREATE. */
        CREATED,
        /** The same, from CREATE INDEX up to its columns. */
        IN_INDEX,
        /** An operand behind a closing parenthesis. */
        BEHIND_GROUP,
        /** A field of such a group, or a function that is called with that group. */
        FIELD
    }

    static final Position START = gap(Place.COMMAND);
    static final Position OPERAND = gap(Place.OPERAND);
    static final Position IN_NAME = new Position(Kind.COMPUTED_WORD, Place.OPERAND, Place.OPERAND);
    static final Position AFTER_NAME = new Position(Kind.AFTER_NAME, Place.OPERAND, Place.OPERAND);
    static final Position NULL = new Position(Kind.NULL, Place.OPERAND, Place.OPERAND);

    /** A call can follow any other word. */
    private static final Set<String> BEFORE_A_NAME = Piece.words("""
            aggregate analyze as copy exists function into of only prepare procedure references routine statistics table
            type vacuum view with""");

    static Position gap(Place next) {
        return new Position(Kind.GAP, next, next);
    }

    static boolean isInWord(char c) {
        return c >= 0x80 || Character.isLetterOrDigit(c) || c == '_' || c == '$' || c == '"';
    }

    boolean isInWord() {
        return kind == Kind.WORD || kind == Kind.COMPUTED_WORD;
    }

    boolean isInComment() {
        return kind == Kind.LINE_COMMENT || kind == Kind.BLOCK_COMMENT;
    }

    /** The place of the word that a letter here would be a part of. */
    Place place() {
        return isInWord() ? start : next;
    }

    /** Whether a parenthesis here would call a function whose name is computed. */
    boolean followsComputedName() {
        return kind == Kind.AFTER_NAME || (kind == Kind.COMPUTED_WORD && mayCall());
    }

    boolean mayCall() {
        return place() == Place.OPERAND || place() == Place.BEHIND_GROUP || place() == Place.FIELD;
    }

    /** Takes it in lower case. */
    Position afterWord(String word) {
        Place following = next == Place.IN_INDEX || (next == Place.CREATED && word.equals("index"))
                ? Place.IN_INDEX
                : (next == Place.COMMAND && word.equals("create")) || (next == Place.CREATED && word.equals("unique"))
                        ? Place.CREATED
                        : BEFORE_A_NAME.contains(word) ? Place.NAME : Place.OPERAND;
        return new Position(Kind.WORD, next, following);
    }

    /** A name that starts here is no keyword, but a word that is put together may be any. */
    Position afterComputed(boolean isName) {
        Place place = place();
        boolean stays = place == Place.CREATED || place == Place.IN_INDEX;
        return new Position(
                Kind.COMPUTED_WORD, place, stays ? place : isName && !isInWord() ? Place.NAME : Place.OPERAND);
    }

    Position afterSpace() {
        return followsComputedName() ? new Position(Kind.AFTER_NAME, Place.OPERAND, next) : gap(next);
    }

    Position afterSign(char sign) {
        return switch (sign) {
            case ';' -> START;
            case ')' -> gap(Place.BEHIND_GROUP);
            // Only the last part of a qualified name counts, since routines are known by their bare names.
            case '.' ->
                gap(
                        place() == Place.BEHIND_GROUP && !isInWord()
                                ? Place.FIELD
                                : isInWord() && !mayCall() && start != Place.COMMAND ? start : Place.OPERAND);
            default -> OPERAND;
        };
    }
}
