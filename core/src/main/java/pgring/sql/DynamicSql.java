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

    DynamicSql(Findings findings, Text text, boolean isCode) {
        this.findings = findings;
        this.text = text;
        this.isCode = isCode;
    }

    void begin() {
        progress = null;
        openCases = 0;
        callDepth = NOWHERE;
        queryDepth = NOWHERE;
        computedCalls.beginStatement();
    }

    /** Whether a client's own SQL is within such a call. */
    boolean isInCall() {
        return callDepth != NOWHERE;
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
        if (progress == null) {
            progress = new Progress();
        }
        if (!isCode && isInCall() && depth <= callDepth && token != Token.DOT) {
            endStatement();
        }
        if (!isCode && !followCall(token, previous, depth, splices)) {
            return;
        }
        computedCalls.accept(token);
        boolean isCase = token.isWord && text.is("case") && !progress.statement.isEmpty();
        openCases += isCase ? 1 : token == Token.END && openCases > 0 ? -1 : 0;
        boolean declares = isCode && token.isWord && text.is("declare");
        if (token == Token.SEMICOLON || declares || (isCode && openCases == 0 && Statements.startsBlock(token))) {
            endStatement();
            if (declares || token == Token.BEGIN) {
                progress.variables.setDeclaring(declares);
            }
        } else if (progress.statement.size() < MAX_STATEMENT_PIECES && progress.kept < MAX_KEPT_PIECES) {
            if (previous == Token.DOT && progress.statement.isEmpty()) {
                progress.statement.add(pieceOf(Token.DOT, 0, 0));
            }
            progress.statement.add(pieceOf(token, number, splices));
        } else {
            progress.isTooLong = true;
        }
    }

    void beginString() {
        computedCalls.beginString();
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

    /** Returns whether the token is a part of such a call. */
    private boolean followCall(Token token, Token previous, int depth, long splices) {
        if (!isInCall() && splices != 0) {
            callDepth = depth;
        }
        if (token == Token.OPEN && previous == Token.RUNS_QUERY && !isInQuery()) {
            queryDepth = depth;
        } else if (depth <= queryDepth && (token == Token.COMMA || token == Token.SHUT)) {
            queryDepth = NOWHERE;
        }
        return isInCall();
    }

    private Piece pieceOf(Token token, int number, long splices) {
        if (token == Token.STRING) {
            // Other strings have been scanned as code.
            boolean isSuspect = !isCode && !isInQuery() && value.finish();
            return shape.finish(text, computedCalls.takeFound() || isSuspect ? Sources.UNKNOWN : 0);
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
        List<Piece> code = known.statement;
        if (!code.isEmpty() && !known.isTooLong) {
            Inputs inputs = new Inputs(code, known.variables, !isCode);
            int runsBefore = known.runs.size();
            findRuns(code, inputs, known.runs);
            boolean quotes = code.stream().anyMatch(piece -> piece.is("quote_ident") || piece.is("format"));
            boolean assigns = isCode
                    && known.variables.accept(
                            code, inputs, quotes && computedCalls.endsInName() ? Sources.NAME_AT_END : 0);
            known.kept += assigns || known.runs.size() > runsBefore ? code.size() : 0;
        }
        code.clear();
        openCases = 0;
        callDepth = NOWHERE;
        queryDepth = NOWHERE;
        computedCalls.beginStatement();
    }

    private void findRuns(List<Piece> code, Inputs inputs, List<Variables.Value> runs) {
        List<Integer> openUntil = new ArrayList<>();
        for (int i = 0; i < code.size(); i++) {
            Piece previous = Piece.at(code, i - 1);
            boolean executes = code.get(i).token() == Token.EXECUTE
                    && isCode
                    && (i == 0 || previous.token() == Token.FOR || previous.is("in") || previous.is("query"));
            boolean splices = code.get(i).splices() != 0;
            Token next = Piece.at(code, i + 1).token();
            if (executes || (splices && next == Token.OPEN)) {
                int at = i;
                int end = executes ? endOfOperand(code, inputs, i + 1) : inputs.after(i + 1);
                openUntil.removeIf(until -> until <= at);
                openUntil.add(end);
                if (openUntil.size() > MAX_NESTED_RUNS) {
                    runs.add(Variables.Value.UNKNOWN);
                    return;
                }
                runs.addAll(executes ? List.of(inputs.of(i + 1, end)) : splicedArguments(code, inputs, i));
            } else if (splices && previous.token() == Token.DOT && next != Token.DOT) {
                // A function of one argument can be called as a field of that.
                runs.add(Variables.Value.UNKNOWN);
            }
        }
    }

    private static int endOfOperand(List<Piece> code, Inputs inputs, int start) {
        int end = start;
        while (end < code.size()
                && code.get(end).token() != Token.INTO
                && !code.get(end).is("using")) {
            end = inputs.after(end);
        }
        return end;
    }

    private static List<Variables.Value> splicedArguments(List<Piece> code, Inputs inputs, int call) {
        List<Integer> starts = inputs.argumentsOf(call + 1);
        List<Variables.Value> values = new ArrayList<>();
        // With three arguments, it runs no query.
        boolean runsNone = code.get(call).token() == Token.TS_REWRITE && starts.size() > 3;
        for (int n = 1; n < starts.size() && !runsNone; n++) {
            int start = starts.get(n - 1);
            boolean isNamed = Piece.at(code, start + 1).token() == Token.ARROW;
            if (isNamed || Effect.splices(code.get(call).splices(), n)) {
                values.add(inputs.of(start, starts.get(n) - 1));
            }
        }
        return values;
    }
}
