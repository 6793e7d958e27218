package pgring.sql;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds what the SQL is made of that a text runs from a value: by EXECUTE, by a built-in function, or by a routine that splices its
 * arguments. Of code it takes every statement, and of a client's own SQL only such calls.
 */
final class DynamicSql {
    /** Past so many tokens in one statement, or in all that assign or run something, whatever the text runs is unknown. */
    static final int MAX_STATEMENT_PIECES = 8192;

    static final int MAX_KEPT_PIECES = 65_536;

    /** Calls that splice may be nested so deep. */
    private static final int MAX_NESTED_RUNS = 8;

    private static final int NOWHERE = -1;

    /** What one text has shown so far. Most have none. */
    private static final class Progress {
        final List<Piece> statement = new ArrayList<>();
        final Variables variables = new Variables();
        final List<Variables.Value> runs = new ArrayList<>();
        int kept;
        boolean isTooLong;
    }

    private final Findings findings;
    private final Text text;
    private final boolean isCode;
    private final ComputedCalls computedCalls = new ComputedCalls();
    private final StringShape shape = new StringShape();
    private final SplicedValue value = new SplicedValue();
    private @Nullable Progress progress;
    private int openCases;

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
        progress = null;
        namedSplices = 0;
        openCases = 0;
        callDepth = NOWHERE;
        queryDepth = NOWHERE;
        computedCalls.beginStatement();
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
     * @param number of a parameter, or 0 if no Bind supplies it; or the value of a short number, or -1 for a sign
     * @param splices those of a routine that the word may call
     */
    void accept(Token token, Token previous, int depth, int number, long splices) {
        if (isCode || followCall(token, previous, depth, splices)) {
            // Behind a dot, a keyword is a name.
            boolean isField = previous == Token.DOT && token.isWord && !token.mayBeQuoted;
            add(isField ? Token.NAME : token, number, splices);
        }
    }

    void beginString() {
        computedCalls.beginString();
        findings.hasOpenSet = false;
        shape.begin();
        value.begin(findings.reach);
    }

    void acceptByte(int b) {
        computedCalls.acceptByte(b);
        shape.accept(b);
        if (!isCode) {
            value.accept(b);
        }
    }

    void finish() {
        if (progress == null) {
            return;
        }
        if (progress.isTooLong) {
            findings.runsSqlOf(Sources.UNKNOWN, isCode);
        }
        for (Variables.Value run : progress.runs) {
            findings.runsSqlOf(progress.variables.sourcesOf(run), isCode);
        }
        progress = null;
    }

    /** For a client's own SQL. Returns whether the token is within the parentheses of a call that splices. */
    private boolean followCall(Token token, Token previous, int depth, long splices) {
        if (isInCall() && depth < callDepth) {
            endStatement();
        }
        if (!isInCall() && namedSplices != 0 && token == Token.OPEN) {
            add(previous, 0, namedSplices);
            callDepth = depth;
        } else if (!isInCall() && namedAsField && isFieldCall(namedSplices, token)) {
            findings.runsSqlOf(Sources.UNKNOWN, false);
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

    /** A function of one argument can be called as a field of that. */
    private static boolean isFieldCall(long splices, Token next) {
        return Effect.splices(splices, 1) && next != Token.DOT && next != Token.OPEN;
    }

    private void add(Token token, int number, long splices) {
        if (progress == null) {
            progress = new Progress();
        }
        computedCalls.accept(token);
        boolean isCase = token == Token.SYNTAX && text.is("case") && !progress.statement.isEmpty();
        openCases += isCase ? 1 : token == Token.END && openCases > 0 ? -1 : 0;
        boolean declares = isCode && token.isWord && text.is("declare");
        if (token == Token.SEMICOLON || declares || (isCode && openCases == 0 && Statements.startsBlock(token))) {
            endStatement();
            if (declares || token == Token.BEGIN) {
                progress.variables.setDeclaring(declares);
            }
        } else if (progress.statement.size() < MAX_STATEMENT_PIECES && progress.kept < MAX_KEPT_PIECES) {
            progress.statement.add(pieceOf(token, number, splices));
        } else {
            progress.isTooLong = true;
        }
    }

    private Piece pieceOf(Token token, int number, long splices) {
        if (token == Token.STRING) {
            // Other strings have been scanned as code.
            boolean isSuspect = !isCode && !isInQuery() && value.finish();
            return shape.finish(
                    text,
                    (computedCalls.takeFound() || isSuspect ? Sources.UNKNOWN : 0)
                            | (findings.hasOpenSet ? Sources.OPEN_SET : 0));
        }
        String word = switch (token) {
            case PARAMETER -> number == 0 && !isCode ? "" : "$" + number;
            case OTHER -> number < 0 ? "" : Integer.toString(number);
            default -> token.isWord ? text.toString() : "";
        };
        return new Piece(token, word, splices, 0, 0);
    }

    private void endStatement() {
        Progress known = requireNonNull(progress);
        if (!known.statement.isEmpty() && !known.isTooLong) {
            Pieces code = new Pieces(known.statement);
            Inputs inputs = new Inputs(code, new FromItems(code, !isCode), known.variables);
            int runsBefore = known.runs.size();
            findRuns(code, inputs, known.runs);
            boolean quotes = known.statement.stream().anyMatch(piece -> piece.is("quote_ident") || piece.is("format"));
            boolean assigns = isCode
                    && known.variables.accept(
                            code, inputs, quotes && computedCalls.endsInName() ? Sources.NAME_AT_END : 0);
            known.kept += assigns || known.runs.size() > runsBefore ? code.size() : 0;
        }
        known.statement.clear();
        openCases = 0;
        callDepth = NOWHERE;
        queryDepth = NOWHERE;
        computedCalls.beginStatement();
    }

    private void findRuns(Pieces code, Inputs inputs, List<Variables.Value> runs) {
        List<Integer> openUntil = new ArrayList<>();
        for (int i = 0; i < code.size(); i++) {
            Piece previous = code.at(i - 1);
            boolean executes = code.at(i).token() == Token.EXECUTE
                    && isCode
                    && (i == 0 || previous.token() == Token.FOR || previous.is("in") || previous.is("query"));
            boolean splices = code.at(i).splices() != 0;
            Token next = code.at(i + 1).token();
            if (executes || (splices && next == Token.OPEN)) {
                int at = i;
                int end = executes ? endOfOperand(code, i + 1) : code.after(i + 1);
                openUntil.removeIf(until -> until <= at);
                openUntil.add(end);
                if (openUntil.size() > MAX_NESTED_RUNS) {
                    runs.add(Variables.Value.UNKNOWN);
                    return;
                }
                runs.addAll(executes ? List.of(inputs.of(i + 1, end)) : splicedArguments(code, inputs, i));
            } else if (previous.token() == Token.DOT && isFieldCall(code.at(i).splices(), next)) {
                runs.add(Variables.Value.UNKNOWN);
            }
        }
    }

    private static int endOfOperand(Pieces code, int start) {
        int end = start;
        while (end < code.size()
                && code.at(end).token() != Token.INTO
                && !code.at(end).isKeyword("using")) {
            end = code.after(end);
        }
        return end;
    }

    private static List<Variables.Value> splicedArguments(Pieces code, Inputs inputs, int call) {
        List<Integer> starts = code.argumentsOf(call + 1);
        List<Variables.Value> values = new ArrayList<>();
        // With three arguments, it runs no query.
        boolean runsNone = code.at(call).token() == Token.TS_REWRITE && starts.size() > 3;
        for (int n = 1; n < starts.size() && !runsNone; n++) {
            int start = starts.get(n - 1);
            boolean isNamed = code.at(start + 1).token() == Token.ARROW;
            if (isNamed || Effect.splices(code.at(call).splices(), n)) {
                values.add(inputs.of(start, starts.get(n) - 1));
            }
        }
        return values;
    }
}
