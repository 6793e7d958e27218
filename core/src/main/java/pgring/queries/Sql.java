package pgring.queries;

import java.util.List;

/**
 * A normalised statement.
 *
 * @param preamble whether it only leads up to the real work, as BEGIN does
 */
public record Sql(long fingerprint, String text, boolean preamble) {
    /** Where a mistake has put the quotes out of step, a literal looks like a name. So such a text is never kept. */
    static final Sql SYNTAX_ERROR = new Sql(0, "(syntax error)", false);

    /** A statement whose text pgring has not seen, or no longer has. */
    public static final Sql UNKNOWN = new Sql(1, "(unknown statement)", false);

    private static final List<String> PREAMBLES = List.of("begin ", "start transaction ", "savepoint ", "set ");

    public static Sql of(long fingerprint, String text) {
        String start = text.substring(0, Math.min(text.length(), 20)) + " ";
        return new Sql(fingerprint, text, PREAMBLES.stream().anyMatch(start::startsWith) && text.indexOf(';') < 0);
    }
}
