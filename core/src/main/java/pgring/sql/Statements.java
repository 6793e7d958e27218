package pgring.sql;

import pgring.dynamic.Splices;
import pgring.sql.Verdict.StatementUse;

/** Finds where statements start and end, and judges each by its first words. */
final class Statements {
    private enum State {
        START,
        /** Nothing more depends on the kind of statement. */
        REST,
        BEGIN,
        COMMIT,
        SET,
        /** CREATE, before its first AS. */
        CREATE,
        CREATE_AS,
        /** A function, procedure or rule. What it holds does not run now. */
        DEFINITION,
        ATOMIC_BODY,
        /** CREATE EXTENSION, before its name. */
        EXTENSION,
        EXPLAIN,
        EXECUTE,
        PREPARE,
        PREPARE_TRANSACTION,
        /** The query of a PREPARE, whose parameters no Bind supplies. */
        PREPARED_QUERY,
        DEALLOCATE,
        DISCARD,
        UNLISTEN,
        LOAD,
        DO,
        RAISE
    }

    /** That of the next token if it is a parameter or a short number, and otherwise -1. */
    int number = -1;

    /** That of the next token if it is a sign, a double quote for a quoted name, a dot for a number that has two, and otherwise 0. */
    int sign;

    private final Findings findings;
    private final Text text;
    private final boolean nested;
    private final Expressions expressions;
    private final SetStatement set;
    private final AdminStatement admin;
    private final Commands commands;
    private final ResetOrder resetOrder;
    private final Declarations declarations;
    private final DynamicSql dynamic;
    private State state = State.START;
    private Token previous = Token.SEMICOLON;
    private int depth;
    private boolean first;
    private boolean readOnly;
    private boolean definesRule;

    /** What the clauses of the routine that is being defined have shown. */
    private boolean isInOtherLanguage;

    private boolean isVolatile;

    /** This text is itself a string in code. What it runs from strings, it mostly only defines. */
    private boolean isDynamic;

    private boolean previousSplices;

    /** Nested text is PL/pgSQL or a piece of dynamic SQL, so it need not be complete or balanced. */
    Statements(Findings findings, Text text, boolean nested) {
        this.findings = findings;
        this.text = text;
        this.nested = nested;
        expressions = new Expressions(findings, text);
        set = new SetStatement(findings, text, nested);
        admin = new AdminStatement(findings, text);
        commands = new Commands(findings, text);
        resetOrder = new ResetOrder(findings, text, nested);
        declarations = new Declarations(text);
        dynamic = new DynamicSql(findings, text, nested);
    }

    void begin() {
        state = State.START;
        previous = Token.SEMICOLON;
        depth = 0;
        first = true;
        expressions.begin();
        commands.begin();
        resetOrder.begin();
        declarations.begin();
        dynamic.begin();
        previousSplices = false;
        isDynamic = findings.openStrings > 0;
    }

    int ended() {
        return commands.statements();
    }

    boolean isAtStartOfText() {
        return first && state == State.START && !nested;
    }

    boolean takesStringAsCode() {
        return nested
                ? state != State.RAISE && findings.readsNestedStrings
                : dynamic.isInQuery()
                        || (state == State.DO && previous != Token.LANGUAGE)
                        || (state == State.DEFINITION && previous == Token.AS && findings.findsEveryReset);
    }

    boolean needsStringValue() {
        return state == State.DO
                || state == State.LOAD
                || (state == State.DEFINITION && previous == Token.LANGUAGE)
                || expressions.isInSetConfig()
                || admin.needsStringValue();
    }

    void finish() {
        depth = 0;
        accept(Token.SEMICOLON);
        dynamic.finish();
    }

    /** Returns whether the string may become dynamic SQL, so that its bytes are wanted. */
    boolean beginString() {
        if (followsDynamicSql()) {
            findings.inNestedBlock = nested && state == State.DO;
            dynamic.beginString();
        }
        return followsDynamicSql();
    }

    void acceptDynamicByte(int b) {
        dynamic.acceptByte(b);
    }

    private boolean followsDynamicSql() {
        return nested ? !isDynamic && findings.readsNestedStrings : dynamic.isInCall();
    }

    private void followValues(Token token, int parameter) {
        long splices = !token.isWord || expressions.isInSignature() || (!nested && isInDefinition())
                ? 0
                : token == Token.RUNS_QUERY
                        ? Splices.of(1) | Splices.AS_COMMAND
                        : token == Token.TS_REWRITE ? Splices.of(2) | Splices.AS_COMMAND : findings.splicedByWord;
        findings.runsStrings |= nested && splices != 0;
        if (isDynamic) {
            boolean nests = (previousSplices && (token == Token.OPEN || token == Token.SEMICOLON))
                    || (state == State.DO && previous == Token.DO && (!token.isWord || token == Token.LANGUAGE))
                    || (token == Token.EXECUTE && findings.inNestedBlock)
                    || (previous == Token.SET_CONFIG && token != Token.OPEN);
            previousSplices = splices != 0;
            if (nests) {
                findings.runsNestedSql();
            }
        } else if (nested ? followsDynamicSql() : splices != 0 || dynamic.awaitsToken()) {
            dynamic.accept(token, previous, depth, nested || token == Token.OTHER ? number : parameter, sign, splices);
        }
    }

    void accept(Token token) {
        if (token == Token.OPEN || token == Token.OPEN_BRACKET) {
            depth++;
        }
        if (state == State.START) {
            admin.begin(token);
            if (!nested) {
                commands.onStart(token);
            }
        } else {
            admin.accept(token);
        }
        if (!nested) {
            commands.accept(token, previous);
        }
        if (token != Token.SEMICOLON) {
            resetOrder.accept(token, depth);
        }
        if (findings.vocabulary != null && findings.openStrings == 0) {
            declarations.accept(token, depth, findings.vocabulary.declared);
        }
        int parameter = nested || state == State.PREPARED_QUERY ? 0 : number;
        if (nested || token.isWord || dynamic.awaitsToken()) {
            followValues(token, parameter);
        }
        if (state != State.REST) {
            advance(token);
        }
        if (nested || findings.findsEveryReset || !isInDefinition()) {
            expressions.accept(token, previous, depth, parameter);
        } else if (token == Token.DOT && previous == Token.PG_TEMP) {
            findings.add(Effect.TEMP_OBJECT);
        }
        if (token == Token.SHUT) {
            depth = Math.max(depth - 1, 0);
        } else if (token == Token.SEMICOLON) {
            if (nested || (depth == 0 && state != State.ATOMIC_BODY)) {
                if (!nested && state != State.START) {
                    commands.onEnd(previous);
                }
                resetOrder.onEnd(false);
                first &= state == State.START;
                state = State.START;
                depth = 0;
            }
        } else if (nested) {
            findings.runsStrings |= token == Token.EXECUTE || token == Token.RUNS_QUERY || state == State.DO;
            if (startsBlock(token)) {
                state = State.START;
                resetOrder.onEnd(true);
            }
        }
        previous = token;
        number = -1;
        sign = 0;
    }

    private boolean isInDefinition() {
        return state == State.DEFINITION || state == State.ATOMIC_BODY;
    }

    private static boolean startsBlock(Token token) {
        return token == Token.BEGIN || token == Token.THEN || token == Token.ELSE || token == Token.LOOP;
    }

    private void advance(Token token) {
        switch (state) {
            case START -> start(token);
            case BEGIN -> transactionMode(token);
            case COMMIT -> transactionEnd(token);
            case SET -> state = set.accept(token, previous, sign) ? State.SET : State.REST;
            case CREATE, CREATE_AS, DEFINITION, ATOMIC_BODY -> create(token);
            case EXTENSION -> extension();
            case EXPLAIN -> {
                if (depth == 0 && token != Token.EXPLAIN_OPTION && token != Token.SEMICOLON) {
                    state = token == Token.EXECUTE || token == Token.CREATE ? command(token) : State.REST;
                }
            }
            case EXECUTE -> {
                use(StatementUse.Kind.EXECUTE, token);
                state = State.REST;
            }
            case PREPARE, PREPARE_TRANSACTION -> prepare(token);
            case DEALLOCATE -> deallocate(token);
            case DISCARD, UNLISTEN, LOAD -> secondWord(token);
            case DO -> {
                if (previous == Token.LANGUAGE && !text.is("plpgsql")) {
                    findings.add(Findings.ANYTHING | Effect.BACKEND_STATE);
                }
            }
            case REST, PREPARED_QUERY, RAISE -> {}
        }
    }

    private void start(Token token) {
        findings.mayCommit |= findings.openStrings == 0 && (token == Token.CALL || (nested && token == Token.COMMIT));
        if (token != Token.SEMICOLON) {
            findings.remove(Effect.ONLY_ENDS_TRANSACTION);
        }
        switch (token) {
            case SEMICOLON -> {}
            case QUERY, WITH, OPEN -> state = found(Effect.NOT_ONLY_LISTEN, State.REST);
            case BEGIN, START -> {
                readOnly = false;
                state = found(Effect.NOT_ONLY_LISTEN | (nested ? 0 : Effect.OPENS_TRANSACTION), State.BEGIN);
            }
            case COMMIT, END -> {
                findings.remove(Effect.BEGIN_READ_ONLY);
                state = found(Effect.NOT_ONLY_LISTEN, State.COMMIT);
            }
            case LISTEN -> state = found(Effect.NOT_PLAIN_READ | Effect.LISTEN, State.REST);
            case UNLISTEN ->
                state = found(Effect.NOT_PLAIN_READ | Effect.RELEASE | (nested ? Effect.LISTEN : 0), State.UNLISTEN);
            case SET, RESET, SHOW, DEALLOCATE, DISCARD, NOTIFY, CLOSE, LOCK, LOAD ->
                state = found(Effect.NOT_PLAIN_READ | Effect.NOT_ONLY_LISTEN, command(token));
            default ->
                state = found(Effect.NOT_PLAIN_READ | Effect.NOT_ONLY_LISTEN | Effect.RUNS_ROUTINE, command(token));
        }
    }

    private State command(Token token) {
        return switch (token) {
            case SET, RESET -> {
                set.begin(token == Token.RESET);
                yield State.SET;
            }
            case CREATE -> found(Effect.CREATE, State.CREATE);
            case COPY -> found(nested ? 0 : Effect.COPY, State.REST);
            case EXPLAIN -> State.EXPLAIN;
            case EXECUTE -> found(nested ? 0 : Effect.BORROWED_COLUMNS, State.EXECUTE);
            case FETCH -> found(nested ? 0 : Effect.BORROWED_COLUMNS, State.REST);
            case PREPARE -> State.PREPARE;
            case DEALLOCATE -> found(Effect.RELEASE | (nested ? Effect.OPAQUE : Effect.DEALLOCATE), State.DEALLOCATE);
            case DISCARD -> found(Effect.RELEASE, State.DISCARD);
            case DROP, CLOSE -> found(Effect.RELEASE, State.REST);
            case NOTIFY -> found(Effect.NOTIFY, State.REST);
            case LOAD -> State.LOAD;
            case LOCK -> found(Effect.TRANSACTION_LOCK, State.REST);
            case DO -> found(Effect.OPAQUE, State.DO);
            case CALL -> found(Effect.OPAQUE, State.REST);
            case RAISE -> State.RAISE;
            default -> found(token.isWord && text.is("alter") ? Effect.DEFINES : 0, State.REST);
        };
    }

    private State found(long effects, State next) {
        findings.add(effects);
        return next;
    }

    private void transactionMode(Token token) {
        if (token == Token.ONLY) {
            readOnly = true;
        } else if (token == Token.NEEDS_PRIMARY || (token == Token.SEMICOLON && !readOnly)) {
            findings.add(Effect.NOT_PLAIN_READ);
        } else if (token == Token.SEMICOLON && first) {
            findings.add(Effect.BEGIN_READ_ONLY);
        }
    }

    private void transactionEnd(Token token) {
        if (token == Token.WORK || token == Token.TRANSACTION) {
            return;
        }
        if (token != Token.SEMICOLON) {
            // TO a savepoint, AND CHAIN or PREPARED.
            state = found(
                    Effect.NOT_PLAIN_READ | (nested || token == Token.TO ? 0 : Effect.ENDS_TRANSACTION), State.REST);
        } else if (!nested) {
            findings.remove(Effect.OPENS_TRANSACTION);
            findings.add(Effect.ENDS_TRANSACTION | (first ? Effect.ONLY_ENDS_TRANSACTION : 0));
        }
    }

    private void create(Token token) {
        if (previous == Token.CREATE && token != Token.TEMP && token != Token.LOCAL && token != Token.GLOBAL) {
            findings.add(Effect.DEFINES);
        }
        if (previous == Token.CREATE && token.isWord && text.is("extension")) {
            state = State.EXTENSION;
        } else if (state == State.CREATE_AS) {
            state = token == Token.EXECUTE ? State.EXECUTE : State.REST;
        } else if (state == State.ATOMIC_BODY) {
            // The END of a CASE never follows a semicolon.
            if (token == Token.END && (previous == Token.SEMICOLON || previous == Token.ATOMIC)) {
                state = State.DEFINITION;
            }
        } else if (depth > 0) {
            return;
        } else if (state == State.DEFINITION) {
            routineClause(token);
            // In a rule, these two words can only be a column and its label.
            if (token == Token.ATOMIC && previous == Token.BEGIN && !definesRule) {
                state = State.ATOMIC_BODY;
            }
        } else if (token == Token.AS) {
            state = State.CREATE_AS;
        } else if (token == Token.ROUTINE && (previous == Token.CREATE || previous == Token.REPLACE)) {
            definesRule = text.is("rule");
            isInOtherLanguage = false;
            isVolatile = true;
            state = found(Effect.DEFINES_ROUTINE, State.DEFINITION);
        }
    }

    /** A type may be named language too, but comes before that clause. */
    private void routineClause(Token token) {
        if (previous == Token.LANGUAGE && (token.isWord || token == Token.STRING)) {
            isInOtherLanguage = !text.is("sql") && !text.is("plpgsql");
        } else if (token.isWord && (text.is("stable") || text.is("immutable"))) {
            isVolatile = false;
        } else if (token == Token.SEMICOLON && isInOtherLanguage && isVolatile && !definesRule) {
            findings.definesUnreadableCode();
        }
    }

    private void extension() {
        if (!text.is("if") && !text.is("not") && !text.is("exists")) {
            state = State.REST;
            if (findings.findsEveryReset && !PlainWords.EXTENSIONS.contains(text.toString())) {
                findings.definesUnreadableCode();
            }
        }
    }

    private void prepare(Token token) {
        if (state == State.PREPARE && token == Token.TRANSACTION) {
            state = State.PREPARE_TRANSACTION;
        } else if (state == State.PREPARE_TRANSACTION && token != Token.AS && token != Token.OPEN) {
            state = State.REST;
        } else {
            if (state == State.PREPARE_TRANSACTION) {
                use(StatementUse.Kind.PREPARE, "transaction");
            } else {
                use(StatementUse.Kind.PREPARE, token);
            }
            state = found(Effect.SQL_PREPARE, State.PREPARED_QUERY);
        }
    }

    /** The word PREPARE is optional here, and is also a valid name. */
    private void deallocate(Token token) {
        if (token == Token.PREPARE && previous == Token.DEALLOCATE) {
            return;
        }
        if (token == Token.SEMICOLON && previous == Token.PREPARE) {
            use(StatementUse.Kind.DEALLOCATE, "prepare");
        } else if (token != Token.ALL) {
            use(StatementUse.Kind.DEALLOCATE, token);
        }
        state = State.REST;
    }

    private void use(StatementUse.Kind kind, Token name) {
        if (name.isWord && !nested) {
            use(kind, text.toString());
        }
    }

    private void use(StatementUse.Kind kind, String name) {
        if (!nested) {
            findings.statementUse(new StatementUse(kind, name));
        }
    }

    private void secondWord(Token token) {
        if (state == State.DISCARD && token == Token.ALL) {
            findings.add(Effect.SETTINGS | (nested ? 0 : Effect.DEALLOCATE));
        } else if (state == State.UNLISTEN && !nested && token != Token.SEMICOLON) {
            findings.unlisten(token.isWord ? text.toString() : "");
        } else if (state == State.LOAD && nested && !token.isWord && token != Token.ARROW && token != Token.EQUALS) {
            findings.add(Effect.LOAD);
        }
        state = State.REST;
    }
}
