package pgring.sql;

/**
 * Finds dynamic SQL with a part that may be any code. Only strings, quoted names and values, and a format without {@code %s} are
 * sure to call nothing unseen.
 */
final class Fragments {
    private enum Function {
        NONE,
        QUOTE,
        FORMAT
    }

    private static final int NOWHERE = -1;

    private final Findings findings;
    private final Text text;

    /** What the last word named. */
    private Function function = Function.NONE;

    private int formatDepth = NOWHERE;

    /** The depth of the arguments that are being quoted. */
    private int quotedDepth = NOWHERE;

    private boolean inPlaceholder;

    Fragments(Findings findings, Text text) {
        this.findings = findings;
        this.text = text;
    }

    void beginOperand() {
        function = Function.NONE;
        formatDepth = NOWHERE;
        quotedDepth = NOWHERE;
        inPlaceholder = false;
    }

    /** Takes each token of the expression whose value is run. */
    void accept(Token token, int depth) {
        if (quotedDepth != NOWHERE) {
            quotedDepth = token == Token.SHUT && depth == quotedDepth ? NOWHERE : quotedDepth;
            return;
        }
        if (token == Token.OPEN && function == Function.FORMAT) {
            formatDepth = depth;
        } else if ((token == Token.OPEN && function == Function.QUOTE)
                || (token == Token.COMMA && depth == formatDepth)) {
            quotedDepth = depth;
        } else {
            endOperand();
        }
        function = token.isWord ? named() : Function.NONE;
        if (token == Token.PARAMETER || (token.isWord && function == Function.NONE && !text.is("pg_catalog"))) {
            findings.runsFragment();
        }
    }

    /** Without a parenthesis, a function's name was a variable's. */
    void endOperand() {
        if (function != Function.NONE) {
            findings.runsFragment();
        }
    }

    /** Takes each byte of the strings among those tokens. */
    void acceptByte(int b) {
        if (inPlaceholder && b == 's' && formatDepth != NOWHERE && quotedDepth == NOWHERE) {
            findings.runsFragment();
        }
        inPlaceholder = inPlaceholder ? "0123456789$-*".indexOf(b) >= 0 : b == '%';
    }

    static boolean quotes(Text function) {
        return function.is("quote_ident") || function.is("quote_literal") || function.is("quote_nullable");
    }

    private Function named() {
        if (quotes(text)) {
            return Function.QUOTE;
        }
        return text.is("format") ? Function.FORMAT : Function.NONE;
    }
}
