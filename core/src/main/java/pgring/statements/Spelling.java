package pgring.statements;

import org.jspecify.annotations.Nullable;
import pgring.wire.Dialect;

/**
 * The settings that a statement's bytes were read under, as far as they decide what it says. PostgreSQL reads a text once, but
 * pgring has it parsed again, where {@code 'a\\b'} or an accent could come to mean something else.
 *
 * @param standardStrings null unless a plain string has a backslash
 * @param encodingName null if the text is ASCII
 */
record Spelling(@Nullable Boolean standardStrings, @Nullable String encodingName) {
    /** Also for a text whose settings are not known. */
    static final Spelling ANY = new Spelling(null, null);

    static Spelling of(Statement statement, boolean dependsOnStringSyntax, Dialect dialect) {
        boolean ascii = true;
        for (int i = 0; ascii && i < statement.textBytes; i++) {
            ascii = statement.bytes[i] >= 0;
        }
        return ascii && !dependsOnStringSyntax
                ? ANY
                : new Spelling(
                        dependsOnStringSyntax ? dialect.standardStrings() : null,
                        ascii ? null : dialect.encodingName());
    }

    boolean meansTheSameIn(Dialect dialect) {
        return (standardStrings == null || standardStrings == dialect.standardStrings())
                && (encodingName == null || encodingName.equals(dialect.encodingName()));
    }
}
