package pgring.sql;

/**
 * One token of a statement that may build or run dynamic SQL.
 *
 * @param word its name, {@code $n} for a parameter, a short number's digits, or empty
 * @param splices for a routine's name, the {@link Effect#SPLICED} bits of the arguments that it puts into SQL
 * @param sources for a string, the {@link Sources} that it is
 * @param rawArguments for a string, a bit for each argument, from 1, that it would splice unquoted as a format
 */
record Piece(Token token, String word, long splices, long sources, long rawArguments) {
    /** Stands before and behind every statement. */
    static final Piece END = new Piece(Token.SEMICOLON, "", 0, 0, 0);

    boolean is(String name) {
        return token.isWord && word.equals(name);
    }

    /** Not a column that is named so. */
    boolean isKeyword(String name) {
        return token != Token.NAME && is(name);
    }

    boolean isName() {
        return token.isWord || token == Token.PARAMETER;
    }

    boolean opens() {
        return token == Token.OPEN || token == Token.OPEN_BRACKET;
    }
}
