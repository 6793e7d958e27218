package pgring.dynamic;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import pgring.dynamic.BuiltSql.Run;
import pgring.dynamic.Fragment.Hole;
import pgring.dynamic.Pieces.Range;
import pgring.dynamic.Variables.Construct;

/**
 * Follows one routine or DO block, or the calls in a client's own SQL, statement by statement. It collects what that runs from
 * values: by EXECUTE, by a built-in function, or by a routine that splices its arguments.
 */
public final class Code {
    /** Past so many tokens in one statement, or in all that assign or run something, whatever it runs is unknown. */
    public static final int MAX_STATEMENT_PIECES = 8192;

    public static final int MAX_KEPT_PIECES = 65_536;

    /** The same for the characters of their strings. */
    public static final int MAX_KEPT_CHARACTERS = 1 << 20;

    /** The same for the nesting of parentheses, and that of blocks. */
    private static final int MAX_DEPTH = 64;

    private static final int MAX_VARIABLES = 1024;

    /** Calls that splice may be nested so deep. */
    private static final int MAX_NESTED_RUNS = 8;

    private static final Set<String> CONDITIONS = Piece.words("if case elsif elseif when exception");
    private static final Set<String> LOOPS = Piece.words("for foreach while");
    private static final Set<String> BEFORE_EXECUTE = Piece.words("; for in query");

    private final boolean isRoutine;
    private final Variables variables = new Variables();
    private final List<Run> runs = new ArrayList<>();
    private final List<Piece> statement = new ArrayList<>();
    private boolean declares;

    /** Parentheses and CASE expressions that are open. */
    private int openGroups;

    private int keptPieces;
    private int keptCharacters;
    private int characters;
    private boolean isLost;

    /** Without {@code isRoutine}, each statement is one call in a query that is not at hand. */
    public Code(boolean isRoutine) {
        this.isRoutine = isRoutine;
    }

    public void accept(Piece piece) {
        if (isLost) {
            return;
        }
        if (piece.is(";")) {
            endStatement();
        } else if (!isRoutine || openGroups > 0 || !actOnKeyword(piece)) {
            add(piece);
        }
    }

    public void endStatement() {
        if (!statement.isEmpty() && !isLost) {
            read(new Pieces(statement));
        }
        statement.clear();
        openGroups = 0;
        characters = 0;
    }

    /** Something runs that cannot be followed. */
    public void runUnknown() {
        isLost = true;
    }

    public BuiltSql finish() {
        endStatement();
        return new BuiltSql(isLost ? List.of(new Run(Hole.UNKNOWN, 0)) : runs);
    }

    /** Returns whether the word ends the head of a construct, or is all of one. */
    private boolean actOnKeyword(Piece word) {
        Piece first = statement.isEmpty() ? Piece.END : statement.getFirst();
        if (statement.isEmpty() && (word.is("declare") || word.is("begin"))) {
            if (!declares) {
                open(Construct.BLOCK);
            }
            declares = word.is("declare");
        } else if (declares) {
            return false;
        } else if (statement.isEmpty() && word.is("else")) {
            variables.nextBranch();
        } else if (word.is("then") && first.isAny(CONDITIONS)) {
            if (first.is("if") || first.is("case")) {
                open(first.is("if") ? Construct.IF : Construct.CASE);
            } else {
                variables.nextBranch();
            }
            endStatement();
        } else if (word.is("loop") && (statement.isEmpty() || first.isAny(LOOPS))) {
            if (statement.isEmpty() || first.is("while")) {
                open(Construct.LOOP);
            }
            endStatement();
        } else {
            return false;
        }
        return true;
    }

    private void open(Construct construct) {
        variables.open(construct);
        isLost |= variables.depth() > MAX_DEPTH;
    }

    private void add(Piece piece) {
        boolean isKeyword = !statement.isEmpty() && !statement.getLast().is("as");
        if (piece.is("(") || piece.is("[") || (isKeyword && piece.is("case"))) {
            openGroups++;
        } else if (openGroups > 0 && (piece.is(")") || piece.is("]") || (isKeyword && piece.is("end")))) {
            openGroups--;
        }
        statement.add(piece);
        characters += piece.text().length();
        isLost |= statement.size() > MAX_STATEMENT_PIECES
                || keptPieces > MAX_KEPT_PIECES
                || keptCharacters + characters > MAX_KEPT_CHARACTERS;
        boolean isLabel = statement.size() == 5 && statement.getFirst().is("<");
        boolean isOption = statement.size() == 3 && statement.getFirst().is("#");
        if (isLabel || isOption) {
            variables.yieldToColumns |= isOption && piece.is("use_column");
            statement.clear();
        }
    }

    private void read(Pieces code) {
        isLost |= code.depth() > MAX_DEPTH || variables.depth() > MAX_DEPTH || variables.count() > MAX_VARIABLES;
        if (isLost) {
            return;
        }
        int runsBefore = runs.size();
        findRuns(code);
        // A cursor's query runs later, when its variables may have changed.
        isLost |= declares
                && runs.size() > runsBefore
                && code.find(0, code.size(), i -> code.at(i).is("cursor")) < code.size();
        Assignments assignments = new Assignments(code, variables);
        if (declares) {
            assignments.ofDeclaration();
        } else if (code.at(0).is("for") || code.at(0).is("foreach")) {
            assignments.ofLoop();
        } else if (code.at(0).is("end")) {
            isLost |= !variables.close(endedBy(code.at(1)));
        } else if (isRoutine) {
            assignments.ofStatement();
        }
        isLost |= assignments.isLost();
        if (assignments.piecesKept() > 0 || runs.size() > runsBefore) {
            keptPieces += Math.max(assignments.piecesKept(), code.size());
            keptCharacters += characters;
        }
    }

    private static Construct endedBy(Piece word) {
        return word.is("if")
                ? Construct.IF
                : word.is("case") ? Construct.CASE : word.is("loop") ? Construct.LOOP : Construct.BLOCK;
    }

    private void findRuns(Pieces code) {
        Values values = new Values(code, variables, !isRoutine);
        List<Integer> openUntil = new ArrayList<>();
        for (int i = 0; i < code.size() && !isLost; i++) {
            Piece next = code.at(i + 1);
            long splices = code.at(i).splices();
            if (isRoutine && isExecute(code, i)) {
                int end = code.find(
                        i + 1,
                        code.size(),
                        at -> code.at(at).is("into") || code.at(at).is("using"));
                List<Fragment> sql = values.queries.of(new Range(i + 1, end)).values();
                sql.forEach(each -> runs.add(new Run(each, Splices.AS_COMMAND)));
            } else if (splices != 0 && next.is("(")) {
                int call = i;
                openUntil.removeIf(until -> until <= call);
                openUntil.add(code.after(i + 1));
                isLost |= openUntil.size() > MAX_NESTED_RUNS;
                addArguments(code, values, i);
            } else if (code.at(i - 1).is(".") && Splices.include(splices, 1) && !next.is(".")) {
                // A function of one argument can be called as a field of that.
                runUnknown();
            }
        }
    }

    private static boolean isExecute(Pieces code, int index) {
        return code.at(index).is("execute")
                && code.at(index - 1).isAny(BEFORE_EXECUTE)
                && code.groupAround(index) == Pieces.OUTERMOST;
    }

    private void addArguments(Pieces code, Values values, int call) {
        List<Range> arguments = code.splitAtCommas(code.inside(call + 1));
        long splices = code.at(call).splices();
        // With three arguments, it runs no query.
        if (code.at(call).text().equals("ts_rewrite") && arguments.size() > 2) {
            return;
        }
        for (int n = 1; n <= arguments.size(); n++) {
            Range argument = arguments.get(n - 1);
            boolean isNamed = code.at(argument.from() + 1).is("=>");
            int start = isNamed ? argument.from() + 2 : argument.from();
            if (isNamed || Splices.include(splices, n)) {
                Fragment value = values.of(new Range(code.at(start).is("variadic") ? start + 1 : start, argument.to()));
                runs.add(new Run((splices & Splices.CUT) != 0 ? Parts.cut(value) : value, splices));
            }
        }
    }
}
