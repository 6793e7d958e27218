package pgring.sql;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import pgring.dynamic.BuiltSql;
import pgring.dynamic.Code;
import pgring.dynamic.Piece;
import pgring.dynamic.Splices;

/**
 * Has the tokens of a text followed for the SQL that it runs from values, and adds the outcome to the findings. Of code it takes
 * every statement, and of a client's own SQL only the calls that splice.
 */
final class DynamicSql {
    private static final int NOWHERE = -1;

    /** That of a lexer for a string in code. */
    private static final int STRING_LEVEL = 2;

    private final Findings findings;
    private final Text text;
    private final boolean isCode;
    private final SplicedValue value = new SplicedValue();

    /** Most texts have none. */
    private @Nullable Code code;

    private @Nullable StringBuilder string;

    /** In a client's own SQL, the depths of the call that is being taken, and of a query that is its first argument. */
    private int callDepth;

    private int queryDepth;

    /** There, what the routine that the last token named would splice, and whether a dot stood before it. */
    private long namedSplices;

    private boolean namedAsField;

    DynamicSql(Findings findings, Text text, boolean isCode) {
        this.findings = findings;
        this.text = text;
        this.isCode = isCode;
    }

    void begin() {
        code = null;
        string = null;
        namedSplices = 0;
        callDepth = NOWHERE;
        queryDepth = NOWHERE;
    }

    /** Whether a client's own SQL is within such a call. */
    boolean isInCall() {
        return callDepth != NOWHERE;
    }

    /** Whether it needs the next token of a client's own SQL, whatever that is. */
    boolean awaitsToken() {
        return isInCall() || namedSplices != 0;
    }

    /** Whether it is within a query that a built-in function runs. */
    boolean isInQuery() {
        return queryDepth != NOWHERE;
    }

    /**
     * Takes a token.
     *
     * @param number of a parameter, or 0 if no Bind supplies it; or the value of a number; or -1
     * @param sign as {@link Statements#sign}
     * @param splices those of a routine that the word may call
     */
    void accept(Token token, Token previous, int depth, int number, int sign, long splices) {
        if (isCode || followCall(token, previous, depth, splices)) {
            boolean isName = previous == Token.DOT || sign == '"';
            code().accept(
                            token.isWord
                                    ? new Piece(isName ? Piece.Kind.NAME : Piece.Kind.WORD, text.toString(), splices)
                                    : pieceOf(token, number, sign));
        }
    }

    void beginString() {
        string = new StringBuilder();
        value.begin(findings.reach, 0);
    }

    void acceptByte(int b) {
        if (requireNonNull(string).length() <= Code.MAX_KEPT_CHARACTERS) {
            string.append((char) b);
        }
        if (!isCode) {
            value.accept(b);
        }
    }

    void finish() {
        if (code == null) {
            return;
        }
        BuiltSql sql = code.finish();
        code = null;
        findings.runs(sql, isCode);
        if (!sql.isUnknown()) {
            sql.otherReadings().forEach(this::scan);
            findings.hasOpenSet = false;
            findings.valuesMayBeDefault = sql.maySayDefault();
            sql.statements().forEach(this::scan);
            findings.valuesMayBeDefault = false;
            if (findings.hasOpenSet) {
                findings.unnamedSetting(false);
            }
        }
    }

    private void scan(String dynamic) {
        findings.runsStrings = true;
        findings.inNestedBlock = false;
        findings.openStrings++;
        Lexer lexer = new Lexer(findings, STRING_LEVEL);
        lexer.begin();
        dynamic.chars().forEach(lexer::accept);
        lexer.finish();
        findings.openStrings--;
    }

    /** For a client's own SQL. Returns whether the token is within the parentheses of a call that splices. */
    private boolean followCall(Token token, Token previous, int depth, long splices) {
        if (isInCall() && (depth < callDepth || token == Token.SEMICOLON)) {
            code().endStatement();
            callDepth = NOWHERE;
            queryDepth = NOWHERE;
        }
        if (!isInCall() && namedSplices != 0 && token == Token.OPEN) {
            code().accept(new Piece(Piece.Kind.NAME, text.toString(), namedSplices));
            callDepth = depth;
        } else if (!isInCall() && namedAsField && Splices.include(namedSplices, 1) && token != Token.DOT) {
            // A function of one argument can be called as a field of that.
            code().runUnknown();
        }
        namedSplices = splices;
        namedAsField = previous == Token.DOT;
        if (token == Token.OPEN && previous == Token.RUNS_QUERY && isInCall() && !isInQuery()) {
            queryDepth = depth;
        } else if (depth <= queryDepth && (token == Token.COMMA || token == Token.SHUT)) {
            queryDepth = NOWHERE;
        }
        return isInCall();
    }

    private Piece pieceOf(Token token, int number, int sign) {
        if (token == Token.STRING) {
            // Other strings have been scanned as code.
            boolean isSuspect = !isCode && !isInQuery() && value.finish();
            return new Piece(isSuspect ? Piece.Kind.UNKNOWN : Piece.Kind.STRING, String.valueOf(string), 0);
        } else if (token == Token.PARAMETER) {
            return new Piece(number == 0 && !isCode ? Piece.Kind.UNKNOWN : Piece.Kind.PARAMETER, "$" + number, 0);
        } else if (token == Token.OTHER && number >= 0) {
            return new Piece(
                    sign == '.' ? Piece.Kind.RANGE : Piece.Kind.NUMBER,
                    number < Lexer.MAX_PARAMETER ? Integer.toString(number) : "",
                    0);
        }
        String spelling = token == Token.ARROW ? "=>" : token == Token.SEMICOLON ? ";" : Character.toString(sign);
        return new Piece(Piece.Kind.SIGN, spelling, 0);
    }

    private Code code() {
        if (code == null) {
            code = new Code(isCode);
        }
        return code;
    }
}
