package pgring.sql;

import org.jspecify.annotations.Nullable;

/** Finds the effects that can stand anywhere in a statement: function calls, clauses and qualified names. */
final class Expressions {
    private static final int MAX_NESTED_CALLS = 8;

    private final Findings findings;
    private final Text text;
    private @Nullable SetConfigCall outermost;
    private @Nullable SetConfigCall call;
    private Token second = Token.SEMICOLON;
    private Token third = Token.SEMICOLON;
    private boolean updates;

    Expressions(Findings findings, Text text) {
        this.findings = findings;
        this.text = text;
    }

    void begin() {
        call = null;
        second = Token.SEMICOLON;
        third = Token.SEMICOLON;
        updates = false;
    }

    boolean isInSetConfig() {
        return call != null;
    }

    /**
     * Takes a token. A parenthesis counts towards its own depth.
     *
     * @param parameter the number of a parameter token, or 0 if no Bind supplies it
     */
    void accept(Token token, Token previous, int depth, int parameter) {
        while (call != null && !call.accept(token, previous, depth, parameter)) {
            call = call.outer;
        }
        if (token != Token.NAME && token != Token.OTHER) {
            judge(token, previous, depth);
        }
        third = second;
        second = previous;
    }

    private void judge(Token token, Token previous, int depth) {
        switch (token) {
            case OPEN -> parenthesis(previous, depth);
            case SEMICOLON -> updates = false;
            case UPDATE -> {
                updates = true;
                findings.add(Effect.NOT_PLAIN_READ);
            }
            case DELETE, PG_NAME, PG_TEMP -> findings.add(Effect.NOT_PLAIN_READ);
            case INTO -> findings.add(Effect.NOT_PLAIN_READ | (previous == Token.INSERT ? 0 : Effect.CREATE));
            case LOCK_STRENGTH -> findings.add(previous == Token.FOR ? Effect.NOT_PLAIN_READ : 0);
            case PG_SETTINGS -> findings.add(Effect.NOT_PLAIN_READ | (updates ? Effect.SETTINGS : 0));
            case DOT -> findings.add(previous == Token.PG_TEMP ? Effect.TEMP_OBJECT : 0);
            case TEMP -> findings.add(makesTemporary(previous) ? Effect.TEMP_OBJECT : 0);
            case HOLD -> findings.add(previous == Token.WITH && second == Token.CURSOR ? Effect.HELD_CURSOR : 0);
            // A function of one argument can be called without parentheses, as a field of that argument.
            case ADVISORY_LOCK -> findings.add(Effect.NOT_PLAIN_READ | Effect.ADVISORY_LOCK);
            case ADVISORY_UNLOCK -> findings.add(Effect.NOT_PLAIN_READ | Effect.RELEASE);
            case SEQUENCE_STATE -> findings.add(Effect.NOT_PLAIN_READ | Effect.SEQUENCE_STATE);
            case PG_NOTIFY -> findings.add(Effect.NOT_PLAIN_READ | Effect.NOTIFY);
            case UESCAPE -> findings.add(Findings.ANYTHING);
            default -> {}
        }
    }

    private boolean makesTemporary(Token previous) {
        return switch (previous) {
            case CREATE, REPLACE, LOCAL, GLOBAL -> true;
            case INTO -> second != Token.INSERT;
            default -> false;
        };
    }

    private void parenthesis(Token previous, int depth) {
        if (previous == Token.SET_CONFIG) {
            startSetConfig(depth);
        }
        boolean namesColumns = second == Token.AS || second == Token.WITH || second == Token.RECURSIVE;
        boolean inUserSchema = previous.isWord && second == Token.DOT && third != Token.PG_CATALOG;
        if (inUserSchema || !(previous.isHarmlessBeforeParenthesis || namesColumns)) {
            findings.add(Effect.NOT_PLAIN_READ);
        }
    }

    private void startSetConfig(int depth) {
        if (call == null) {
            if (outermost == null) {
                outermost = new SetConfigCall(findings, text, null);
            }
            call = outermost;
        } else if (call.nesting() < MAX_NESTED_CALLS) {
            call = call.inner();
        } else {
            findings.add(Findings.ANYTHING);
            return;
        }
        call.begin(depth);
    }
}
