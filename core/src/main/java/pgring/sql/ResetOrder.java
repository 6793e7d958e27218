package pgring.sql;

/**
 * Finds whether code may go on after it has reset a setting, and so use the value that the reset gave. It does not only if the
 * reset, or a bare call of a routine that has it, is the last thing that it does.
 */
final class ResetOrder {
    /** What the statement has been so far. */
    private enum Shape {
        EMPTY,
        /** It uses no setting: RESET, or a word that only closes a block. */
        INERT,
        /** RETURN, with no word but a constant or a trigger's row. */
        RETURN,
        /** Any reset in it is its own last act, or in code that is judged by itself. */
        DELEGATES,
        BEFORE_NAME,
        NAME,
        ARGUMENTS,
        BARE_CALL,
        OTHER
    }

    private final Findings findings;
    private final Text text;
    private final boolean nested;
    private Shape shape = Shape.EMPTY;
    private boolean dropsResult;
    private boolean hasReset;
    private boolean hasWorked;

    /** {@link Findings#resetsSeen} at the statement's start, and at that of its call's arguments. */
    private int seenAtStart;

    private int seenAtArguments;

    ResetOrder(Findings findings, Text text, boolean nested) {
        this.findings = findings;
        this.text = text;
        this.nested = nested;
    }

    void begin() {
        shape = Shape.EMPTY;
        hasReset = false;
        hasWorked = false;
        seenAtStart = findings.resetsSeen;
    }

    /** Takes any token but a semicolon, before a set_config that it ends is judged. */
    void accept(Token token, int depth) {
        if (shape != Shape.OTHER) {
            shape = nested && token == Token.LOOP ? Shape.OTHER : next(token, depth);
        }
    }

    /** A statement has ended, or with {@code opensBlock} only its head. */
    void onEnd(boolean opensBlock) {
        boolean resets = findings.resetsSeen != seenAtStart;
        boolean isInert = shape == Shape.EMPTY || shape == Shape.INERT || shape == Shape.RETURN;
        // A set_config returns the value that it has reset to.
        boolean endsWithIt = shape == Shape.INERT
                || shape == Shape.DELEGATES
                || (shape == Shape.BARE_CALL && (dropsResult || findings.resetsSeen == seenAtArguments));
        findings.goesOnAfterReset |= (hasReset && !isInert) || (resets && !endsWithIt);
        findings.onStatementEnded(shape == Shape.BARE_CALL && !nested);
        hasReset |= resets && nested;
        hasWorked |= nested && !resets && !isInert && !opensBlock;
        seenAtStart = findings.resetsSeen;
        shape = Shape.EMPTY;
    }

    private Shape next(Token token, int depth) {
        return switch (shape) {
            case EMPTY -> first(token);
            case RETURN -> !token.isWord || isConstant(token) ? Shape.RETURN : Shape.OTHER;
            case BEFORE_NAME -> token.isWord ? Shape.NAME : Shape.OTHER;
            case NAME -> {
                seenAtArguments = findings.resetsSeen;
                yield token == Token.DOT ? Shape.BEFORE_NAME : token == Token.OPEN ? Shape.ARGUMENTS : Shape.OTHER;
            }
            case ARGUMENTS ->
                findings.resetsSeen != seenAtArguments
                        ? Shape.OTHER
                        : token == Token.SHUT && depth == 1 ? Shape.BARE_CALL : Shape.ARGUMENTS;
            case BARE_CALL, OTHER -> Shape.OTHER;
            // If the reset may not have run, the default may be what earlier code has set.
            case INERT -> hasWorked && (text.is("if") || text.is("case")) && token.isWord ? Shape.OTHER : shape;
            case DELEGATES -> shape;
        };
    }

    private Shape first(Token token) {
        dropsResult = nested && token.isWord && text.is("perform");
        return switch (token) {
            case RESET, END, ELSE -> Shape.INERT;
            case SET, DO -> Shape.DELEGATES;
            case EXECUTE -> nested ? Shape.DELEGATES : Shape.OTHER;
            case QUERY, CALL -> Shape.BEFORE_NAME;
            default ->
                dropsResult
                        ? Shape.BEFORE_NAME
                        : nested && token.isWord && text.is("return") ? Shape.RETURN : Shape.OTHER;
        };
    }

    private boolean isConstant(Token word) {
        return word == Token.TRUE || text.is("false") || text.is("null") || text.is("new") || text.is("old");
    }
}
