package pgring.sql;

import org.jspecify.annotations.Nullable;

/** Finds the effects that can stand anywhere in a statement: function calls, clauses and qualified names. */
final class Expressions {
    /** Where the text is in the likes of {@code DROP FUNCTION public.f(int)}, which calls nothing. */
    private enum Signature {
        NONE,
        BEFORE_NAME,
        AFTER_NAME
    }

    private static final int MAX_NESTED_CALLS = 8;
    private static final long WRITES = Effect.NOT_PLAIN_READ | Effect.RUNS_ROUTINE;
    private static final byte[] PG_PREFIX = {'p', 'g', '_'};

    private final Findings findings;
    private final Text text;
    private @Nullable SetConfigCall outermost;
    private @Nullable SetConfigCall call;
    private Token second = Token.SEMICOLON;
    private Token third = Token.SEMICOLON;

    /** Which of UPDATE, SELECT and SET the statement has had so far. */
    private boolean updates;

    private boolean selects;
    private boolean sets;

    /** The name of a temporary relation comes next. */
    private boolean namesTemporary;

    private Signature signature = Signature.NONE;

    Expressions(Findings findings, Text text) {
        this.findings = findings;
        this.text = text;
    }

    void begin() {
        call = null;
        second = Token.SEMICOLON;
        third = Token.SEMICOLON;
        endStatement();
    }

    boolean isInSetConfig() {
        return call != null;
    }

    /** Whether the next word may name a routine without calling it. */
    boolean isInSignature() {
        return signature == Signature.BEFORE_NAME;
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
        if ((previous == Token.INTO || (previous == Token.DOT && third == Token.INTO)) && token.isWord) {
            findings.insertInto(text);
        }
        if ((previous == Token.DOT && token.isWord) || (token == Token.OPEN && previous.isWord)) {
            findings.possibleCall(text);
            if (signature == Signature.NONE) {
                findings.onCallSyntax();
            }
        }
        signature = token == Token.ROUTINE || signature != Signature.NONE ? inSignature(token) : signature;
        if (namesTemporary && token.isWord && token != Token.QUERY && !isBeforeName(text)) {
            namesTemporary = false;
            findings.temporaryName(text);
        }
        namesTemporary |=
                (token == Token.TEMP && makesTemporary(previous)) || (token == Token.DOT && previous == Token.PG_TEMP);
        if (previous == Token.LAST_VALUE && token != Token.OPEN && second != Token.AS) {
            findings.add(Effect.NOT_PLAIN_READ | Effect.SEQUENCE_POSITION);
        }
        third = second;
        second = previous;
    }

    private void judge(Token token, Token previous, int depth) {
        switch (token) {
            case OPEN -> parenthesis(previous, depth);
            case SEMICOLON -> endStatement();
            case QUERY -> selects = true;
            case SET -> sets = true;
            case UPDATE -> {
                updates = true;
                findings.add(WRITES);
            }
            case DELETE -> findings.add(WRITES);
            case PG_NAME, SIMPLE_FUNCTION ->
                findings.add(text.startsWith(PG_PREFIX) || text.is("current_setting") ? Effect.NOT_PLAIN_READ : 0);
            case BACKEND_STATE -> findings.add(Effect.NOT_PLAIN_READ | Effect.BACKEND_STATE);
            case PG_TEMP -> findings.add(Effect.NOT_PLAIN_READ | (isValueOfSetting(previous) ? 0 : Effect.TEMP_OBJECT));
            case INTO -> findings.add(WRITES | (startsInsert(previous, second) ? 0 : Effect.CREATE));
            case LOCK_STRENGTH -> findings.add(previous == Token.FOR ? Effect.NOT_PLAIN_READ : 0);
            case PG_SETTINGS ->
                findings.add(Effect.NOT_PLAIN_READ | (updates ? Effect.SETTINGS | Effect.OWN_PLANS : 0));
            case DOT -> findings.add(previous == Token.PG_TEMP ? Effect.TEMP_OBJECT : 0);
            case TEMP -> findings.add(makesTemporary(previous) ? Effect.TEMP_OBJECT : 0);
            case HOLD -> findings.add(previous == Token.WITH && second == Token.CURSOR ? Effect.HELD_CURSOR : 0);
            // A function of one argument can be called without parentheses, as a field of that argument.
            case WRITING_FUNCTION -> {
                if (previous == Token.DOT && second != Token.PG_CATALOG) {
                    findings.call(text, true, false);
                }
            }
            case ADVISORY_LOCK -> findings.add(Effect.NOT_PLAIN_READ | Effect.ADVISORY_LOCK);
            case ADVISORY_XACT_LOCK -> findings.add(Effect.NOT_PLAIN_READ | Effect.TRANSACTION_LOCK);
            case SEQUENCE_POSITION -> findings.add(Effect.NOT_PLAIN_READ | Effect.SEQUENCE_POSITION);
            case ADVISORY_UNLOCK -> findings.add(Effect.NOT_PLAIN_READ | Effect.RELEASE);
            case SEQUENCE_STATE -> findings.add(Effect.NOT_PLAIN_READ | Effect.SEQUENCE_STATE);
            case PG_NOTIFY -> findings.add(Effect.NOT_PLAIN_READ | Effect.NOTIFY);
            case RUNS_QUERY, TS_REWRITE -> findings.runsQuery();
            case UESCAPE -> findings.add(Findings.ANYTHING);
            default -> {}
        }
    }

    private void endStatement() {
        updates = false;
        selects = false;
        sets = false;
        namesTemporary = false;
        signature = Signature.NONE;
    }

    private Signature inSignature(Token token) {
        if (signature == Signature.BEFORE_NAME && token.isWord) {
            return text.is("if") || text.is("exists") ? signature : Signature.AFTER_NAME;
        }
        boolean nameFollows = token == Token.ROUTINE
                ? signature == Signature.NONE && !selects && !updates && !text.is("rule")
                : token == Token.DOT && signature == Signature.AFTER_NAME;
        return nameFollows ? Signature.BEFORE_NAME : Signature.NONE;
    }

    private static boolean isBeforeName(Text word) {
        return word.is("if") || word.is("not") || word.is("exists") || word.is("view") || word.is("recursive");
    }

    /** After a SELECT the word may be a column or a label, as in {@code SELECT a.insert INTO TEMP t}. */
    private boolean startsInsert(Token word, Token before) {
        return word == Token.INSERT && (!selects || before == Token.OPEN);
    }

    /** As in {@code SET search_path = public, pg_temp}. Any other mention of that schema may put something in it. */
    private boolean isValueOfSetting(Token previous) {
        return sets && (previous == Token.EQUALS || previous == Token.TO || previous == Token.COMMA);
    }

    private boolean makesTemporary(Token previous) {
        return switch (previous) {
            case CREATE, REPLACE, LOCAL, GLOBAL -> true;
            case INTO -> !startsInsert(second, third);
            default -> false;
        };
    }

    private void parenthesis(Token previous, int depth) {
        if (previous == Token.SET_CONFIG) {
            startSetConfig(depth);
        }
        boolean namesColumns = second == Token.AS || second == Token.WITH || second == Token.RECURSIVE;
        boolean inUserSchema = previous.isWord && second == Token.DOT && third != Token.PG_CATALOG;
        if (!inUserSchema && (previous.isHarmlessBeforeParenthesis || namesColumns)) {
            return;
        }
        if (inUserSchema || !isUnderstood(previous)) {
            findings.call(text, previous != Token.PG_NAME, signature != Signature.NONE);
        } else {
            findings.add(Effect.NOT_PLAIN_READ);
        }
    }

    /** Whether all that the function can do is known from its token. */
    private static boolean isUnderstood(Token function) {
        return switch (function) {
            case SIMPLE_FUNCTION,
                    SET_CONFIG,
                    PG_NOTIFY,
                    SEQUENCE_STATE,
                    ADVISORY_LOCK,
                    ADVISORY_XACT_LOCK,
                    ADVISORY_UNLOCK -> true;
            default -> false;
        };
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
