package pgring.sql;

import java.util.Set;
import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;

/**
 * Finds code that runs SQL which it is given whole, by a parameter or from a table, and so may do anything. Other SQL is built: from
 * a string that starts with a command, the catalog, a function's result, or a variable that has been given one of those.
 */
final class DynamicSql {
    private static final Set<String> COMMANDS = Set.of("""
            alter analyze call checkpoint close cluster comment copy create deallocate declare delete discard do drop execute
            explain fetch grant import insert listen load lock merge move notify prepare reassign refresh reindex release reset
            revoke security select set show table truncate unlisten update vacuum values with""".split("\\s+", -1));

    private static final int NO_OPERAND = -1;

    private final Findings findings;
    private final Text text;
    private final Fragments fragments;
    private final GivenExpressions expressions;

    /** Hashes of the variables that hold SQL which is built. */
    private @Nullable LongHashSet built;

    /** The variable that this statement assigns to, or 0. */
    private long target;

    private boolean atStart;
    private boolean targetFollows;
    private boolean executeMayFollow;
    private int openCases;

    /** The depth of the SQL that is being given to EXECUTE or to a function. */
    private int operandDepth = NO_OPERAND;

    /** Whether that, or else the statement, has anything that builds. */
    private boolean builds;

    DynamicSql(Findings findings, Text text) {
        this.findings = findings;
        this.text = text;
        fragments = new Fragments(findings, text);
        expressions = new GivenExpressions(findings, text);
    }

    void begin() {
        expressions.begin();
        built = null;
        operandDepth = NO_OPERAND;
        beginStatement();
    }

    void finish() {
        expressions.finish();
    }

    boolean isInOperand() {
        return operandDepth != NO_OPERAND;
    }

    /** Takes each token of code. Of other SQL it needs only the first argument of a function that runs a query. */
    void accept(Token token, Token previous, int depth) {
        expressions.accept(token, isInOperand());
        openCases += token.isWord && !atStart && text.is("case") ? 1 : token == Token.END && openCases > 0 ? -1 : 0;
        boolean ends = token == Token.SEMICOLON || (openCases == 0 && Statements.startsBlock(token));
        if (isInOperand() && (ends || (depth <= operandDepth && endsOperand(token)))) {
            operandDepth = NO_OPERAND;
            fragments.endOperand();
            expressions.endStatement();
            if (!builds) {
                findings.runsGivenSql();
            }
        } else if (isInOperand()) {
            fragments.accept(token, depth);
        }
        if (ends || (token.isWord && text.is("declare"))) {
            endStatement();
            return;
        }
        builds = builds || isBuilding(token, previous);
        if ((token == Token.EXECUTE && executeMayFollow) || (token == Token.OPEN && previous == Token.RUNS_QUERY)) {
            operandDepth = depth;
            fragments.beginOperand();
            builds = false;
        }
        executeMayFollow = token == Token.FOR || (token.isWord && (text.is("in") || text.is("query")));
        findTarget(token);
    }

    /** Takes each byte of the strings in that code. */
    void acceptByte(int b) {
        expressions.acceptByte(b);
        if (isInOperand()) {
            fragments.acceptByte(b);
        }
    }

    private boolean endsOperand(Token token) {
        return token == Token.COMMA || token == Token.SHUT || token == Token.INTO || (token.isWord && text.is("using"));
    }

    private boolean isBuilding(Token token, Token previous) {
        if (token == Token.STRING) {
            // So long a string may start with a long comment.
            String first = FirstWord.of(text.toString());
            return COMMANDS.contains(first) || (first.isEmpty() && (text.isFull() || text.contains('*')));
        }
        return token == Token.PG_NAME
                || (token == Token.OPEN && previous == Token.NAME)
                || (token.isWord && built != null && built.contains(text.hash()));
    }

    /** It is the statement's first word, or follows FOR, FOREACH or INTO. */
    private void findTarget(Token token) {
        boolean announces = token == Token.INTO
                || (atStart && (token == Token.FOR || text.is("foreach")))
                || (targetFollows && text.is("strict"));
        boolean isVariable = token.isWord && token != Token.QUERY && token != Token.WITH && token != Token.EXECUTE;
        if ((atStart || targetFollows) && isVariable && !announces) {
            target = text.hash();
        }
        targetFollows = announces;
        atStart = false;
    }

    private void endStatement() {
        expressions.endStatement();
        if (builds && target != 0) {
            built = built == null ? new LongHashSet() : built;
            if (built.size() < Findings.MAX_NAMES) {
                built.add(target);
            }
        }
        beginStatement();
    }

    private void beginStatement() {
        target = 0;
        builds = false;
        atStart = true;
        targetFollows = false;
        executeMayFollow = true;
        openCases = 0;
    }
}
