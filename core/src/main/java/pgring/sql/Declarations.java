package pgring.sql;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Finds the types that the DECLARE sections of a PL/pgSQL routine name. A backend looks each up once, and keeps what it found. */
public final class Declarations {
    /**
     * One such name.
     *
     * @param name of a type or a relation
     * @param column the one before %TYPE, or empty
     */
    public record Type(String name, String column, boolean qualified) {}

    /** The usual words in a type's place that are no user's type. */
    private static final Set<String> BUILT_IN = Set.of("""
            alias bigint bool boolean bytea char character cursor date decimal double float float4 float8 inet int int2 int4
            int8 integer interval json jsonb name no numeric oid real record refcursor regclass scroll smallint text time
            timestamp timestamptz uuid varchar""".split("\\s+", -1));

    private enum State {
        OUTSIDE,
        VARIABLE,
        NAME,
        AFTER_NAME,
        /** After what may be a percent sign. */
        SUFFIX,
        REST
    }

    private final Text text;
    private final List<String> parts = new ArrayList<>(0);
    private State state = State.OUTSIDE;
    private boolean isCursor;

    /** The words in front of a DECLARE. Such a label and one of its block's variables look like a table and a column. */
    private final Set<String> labels = new HashSet<>(0);

    private String lastWord = "";

    Declarations(Text text) {
        this.text = text;
    }

    void begin() {
        state = State.OUTSIDE;
        isCursor = false;
        lastWord = "";
        labels.clear();
    }

    void accept(Token token, int depth, Set<Type> found) {
        if (state != State.OUTSIDE && depth == 1 && (token == Token.COMMA || token == Token.OPEN) && isCursor) {
            // Its parameters are declared like variables.
            endType(false, found);
            state = State.VARIABLE;
            return;
        }
        isCursor = token == Token.CURSOR || (isCursor && depth > 0);
        if (state == State.OUTSIDE || state == State.VARIABLE) {
            boolean opens = token.isWord && text.is("declare");
            parts.clear();
            if (opens) {
                labels.add(lastWord);
            }
            lastWord = token.isWord ? text.toString() : token == Token.OTHER ? lastWord : "";
            state = opens
                    ? State.VARIABLE
                    : state == State.OUTSIDE || token == Token.BEGIN
                            ? State.OUTSIDE
                            : token.isWord ? State.NAME : State.VARIABLE;
        } else if (state == State.NAME && token.isWord) {
            if (!parts.isEmpty() || !text.is("constant")) {
                parts.add(text.toString());
                state = State.AFTER_NAME;
            }
        } else if (state == State.AFTER_NAME && (token == Token.DOT || token == Token.OTHER)) {
            state = token == Token.DOT ? State.NAME : State.SUFFIX;
        } else {
            endType(state == State.SUFFIX && token.isWord && text.is("type"), found);
            state = token == Token.SEMICOLON ? State.VARIABLE : State.REST;
        }
    }

    private void endType(boolean ofColumn, Set<Type> found) {
        int at = parts.size() - (ofColumn ? 2 : 1);
        if (at >= 0 && state != State.REST && (state == State.SUFFIX || !BUILT_IN.contains(parts.get(at)))) {
            found.add(
                    new Type(parts.get(at), ofColumn ? parts.getLast() : "", at > 0 || labels.contains(parts.get(at))));
        }
    }
}
