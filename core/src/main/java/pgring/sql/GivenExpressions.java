package pgring.sql;

import java.util.regex.Pattern;

/** Finds dynamic SQL that selects an unquoted value from nothing. Its purpose is to evaluate whatever it is given. */
final class GivenExpressions {
    private static final Pattern BARE_SELECT = Pattern.compile("(?is)\\s*+select[\\s(]++(%(?:\\d\\$)?s.*)?");

    private final Findings findings;
    private final Text text;
    private final Text word = new Text();

    /** The last string ended right after a SELECT. */
    private boolean valueFollows;

    /** What the strings of this statement have shown, and whether it runs them. */
    private boolean selectsValue;

    private boolean hasFrom;
    private boolean runs;
    private int computedCallsBefore;

    /** A variable was given such a SELECT. Any other statement's FROM may be appended to it. */
    private boolean isAssigned;

    private boolean anyHasFrom;

    GivenExpressions(Findings findings, Text text) {
        this.findings = findings;
        this.text = text;
    }

    void begin() {
        isAssigned = false;
        anyHasFrom = false;
        beginStatement();
    }

    /** Takes each token of code. */
    void accept(Token token, boolean isRun) {
        runs |= isRun;
        if (token == Token.STRING) {
            endWord();
            var select = BARE_SELECT.matcher(text.toString());
            boolean isBare = select.matches();
            valueFollows = isBare && select.group(1) == null;
            selectsValue |= isBare && !valueFollows;
        } else if (valueFollows && (token.isWord || token == Token.PARAMETER)) {
            valueFollows = false;
            selectsValue |= token == Token.PARAMETER || !Fragments.quotes(text);
        }
    }

    /** Takes each byte of the strings in that code. */
    void acceptByte(int b) {
        if (b > 0xff || Lexer.isWordByte(b)) {
            word.add(b);
        } else {
            endWord();
        }
    }

    void endStatement() {
        if (selectsValue && !hasFrom && findings.computedCalls == computedCallsBefore) {
            if (runs) {
                findings.runsGivenSql();
            }
            isAssigned |= !runs;
        }
        anyHasFrom |= hasFrom;
        beginStatement();
    }

    void finish() {
        if (isAssigned && !anyHasFrom && findings.hasFragment()) {
            findings.runsGivenSql();
        }
    }

    private void beginStatement() {
        word.clear();
        valueFollows = false;
        selectsValue = false;
        hasFrom = false;
        runs = false;
        computedCallsBefore = findings.computedCalls;
    }

    private void endWord() {
        hasFrom |= word.is("from");
        word.clear();
    }
}
