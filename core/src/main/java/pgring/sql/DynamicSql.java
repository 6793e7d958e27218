package pgring.sql;

import java.util.Set;

/**
 * Tells how much of the SQL that code runs from strings can be read. If not even its command is written there, it may do anything.
 * If a name in front of a parenthesis is computed, it may call any routine.
 */
final class DynamicSql {
    private static final Set<String> COMMANDS = Set.of("""
            alter analyze call checkpoint close cluster comment copy create deallocate declare delete discard do drop execute
            explain fetch grant import insert listen load lock merge move notify prepare reassign refresh reindex release reset
            revoke security select set show table truncate unlisten update vacuum values with""".split("\\s+", -1));

    /** What may stand between EXECUTE and the string that its SQL starts with. */
    private static final Set<String> BUILDERS = Set.of("format", "concat", "pg_catalog");

    /** The name behind one of these is no routine's, or is not called now. */
    private static final Set<String> BEFORE_A_LIST =
            Set.of("into", "table", "exists", "on", "copy", "references", "values", "in", "function", "procedure");

    private enum Hole {
        NONE,
        /** The name so far has a computed part. */
        IN_NAME,
        AFTER_NAME
    }

    private final Findings findings;
    private final Text text;
    private final Text word = new Text();

    /** The next string is the start of SQL that is run. */
    private boolean awaitsCommand;

    private boolean givesQuery;
    private boolean runsVariable;
    private boolean buildsCommand;
    private boolean callsComputedName;
    private boolean inWord;
    private boolean listFollows;
    private boolean hasOperand;
    private Hole hole = Hole.NONE;

    DynamicSql(Findings findings, Text text) {
        this.findings = findings;
        this.text = text;
    }

    void begin() {
        awaitsCommand = false;
        givesQuery = false;
        runsVariable = false;
        buildsCommand = false;
        callsComputedName = false;
        listFollows = false;
        hasOperand = false;
    }

    /** Whether this statement's strings are given to a function that runs them. */
    boolean givesQuery() {
        return givesQuery;
    }

    /** Takes a token of code, or of a statement that {@link #givesQuery} or is about to. */
    void accept(Token token, Token previous) {
        if (awaitsCommand) {
            onOperand(token);
        } else if (token == Token.STRING) {
            // One word alone, such as a trigger's 'INSERT', is data.
            buildsCommand = buildsCommand || (startsWithCommand() && !COMMANDS.contains(text.toLowerCase()));
        }
        awaitsCommand |= token == Token.RUNS_QUERY || (token == Token.EXECUTE && mayPrecedeExecute(previous));
        givesQuery = token == Token.RUNS_QUERY || (givesQuery && token != Token.SEMICOLON);
        hasOperand = token == Token.OTHER ? hasOperand : token != Token.STRING;
    }

    /** Behind an operator, a string goes on from a computed value unless that is a string too. */
    void beginString(Token previous) {
        hole = previous == Token.OTHER && hasOperand ? Hole.IN_NAME : Hole.NONE;
        inWord = false;
    }

    /** Takes a byte of a string that is read as code. */
    void acceptByte(int b) {
        boolean isLetter = b <= 0xff && Lexer.isWordByte(b);
        if (inWord && !isLetter && hole != Hole.IN_NAME && b != '%' && b != '.') {
            listFollows = BEFORE_A_LIST.contains(word.toLowerCase());
        }
        if (isLetter && !inWord) {
            word.clear();
        }
        inWord = isLetter;
        if (isLetter) {
            word.add(b);
            hole = hole == Hole.AFTER_NAME ? Hole.NONE : hole;
        } else if (b == '%') {
            hole = Hole.IN_NAME;
        } else if (b <= ' ') {
            hole = hole == Hole.NONE ? hole : Hole.AFTER_NAME;
        } else if (b != '.' && b != '"') {
            callsComputedName |= b == '(' && hole != Hole.NONE && !listFollows;
            listFollows = false;
            hole = Hole.NONE;
        }
    }

    /** The code has ended. */
    void finish() {
        if (runsVariable && !buildsCommand) {
            findings.runsGivenSql();
        } else if (callsComputedName) {
            findings.callsComputedName();
        }
    }

    private void onOperand(Token token) {
        awaitsCommand =
                token == Token.OPEN || token == Token.DOT || (token.isWord && BUILDERS.contains(text.toLowerCase()));
        runsVariable |= switch (token) {
            case STRING -> !startsWithCommand();
            case PARAMETER -> true;
            // The word may also be a column, or part of GRANT EXECUTE ON or a trigger's EXECUTE FUNCTION.
            default -> token.isWord && !awaitsCommand && token != Token.ROUTINE && !text.is("on");
        };
    }

    private static boolean mayPrecedeExecute(Token token) {
        return switch (token) {
            case SEMICOLON, BEGIN, THEN, ELSE, LOOP, FOR, SYNTAX, NAME -> true;
            default -> false;
        };
    }

    private boolean startsWithCommand() {
        // So long a string may start with a long comment.
        String first = FirstWord.of(text.toString());
        return COMMANDS.contains(first) || (first.isEmpty() && text.isFull());
    }
}
