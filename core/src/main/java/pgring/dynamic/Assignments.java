package pgring.dynamic;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import pgring.dynamic.Fragment.Hole;
import pgring.dynamic.Fragment.Row;
import pgring.dynamic.Pieces.Range;
import pgring.dynamic.Variables.Construct;
import pgring.dynamic.Variables.Variable;

/** Gives the variables what one statement of PL/pgSQL assigns to them. */
final class Assignments {
    private static final Set<String> BEFORE_FIRST_VALUE = Piece.words("=> = default");
    private static final Set<String> BEFORE_A_TABLE = Piece.words("insert merge");

    private final Pieces code;
    private final Variables variables;
    private int piecesKept;
    private boolean isLost;

    Assignments(Pieces code, Variables variables) {
        this.code = code;
        this.variables = variables;
    }

    /** How many tokens a variable may now hold. */
    int piecesKept() {
        return piecesKept;
    }

    /** Whether it assigns in a way that is not followed. */
    boolean isLost() {
        return isLost;
    }

    void ofDeclaration() {
        String name = code.at(0).text();
        piecesKept += code.size();
        variables.areHidden |= variables.find(name) != null;
        if (code.at(1).is("alias")) {
            Variable other = variables.find(code.at(3).text());
            variables.declareAlias(name, other != null ? other : variables.declare(name, Type.DATA));
            isLost = code.size() > 4 || Values.isTrusted(code.at(3).text());
            return;
        }
        int value = code.find(
                1,
                code.size(),
                i -> code.at(i).isAny(BEFORE_FIRST_VALUE) || code.at(i).is("cursor"));
        if (code.at(value).is("cursor")) {
            Variable cursor = variables.declare(name, Type.CURSOR);
            cursor.cursor = code;
            variables.assign(cursor, Hole.UNKNOWN);
            return;
        }
        Fragment first = value < code.size() ? expressionFrom(value + 1) : Hole.NULL;
        variables.assign(variables.declare(name, Type.at(code, code.at(1).is("constant") ? 2 : 1)), first);
    }

    /** For the head of a FOR or a FOREACH. It opens the loop. */
    void ofLoop() {
        int in = code.find(1, code.size(), i -> code.at(i).is("in"));
        Variable source = variables.find(code.at(in + 1).text());
        Pieces cursor = source == null ? null : source.cursor;
        boolean countsUp = code.find(
                        in, code.size(), i -> code.isPair(i, ".") || code.at(i).kind() == Piece.Kind.RANGE)
                < code.size();
        Row row = code.at(0).is("foreach")
                ? Row.ofAny(Parts.elements(expressionFrom(in + 2)))
                : cursor != null ? rowsOf(cursor) : countsUp ? Queries.UNKNOWN : query(code, in + 1);
        piecesKept += code.size();
        variables.open(Construct.LOOP);
        if (countsUp || cursor != null) {
            variables.declare(code.at(1).text(), countsUp ? Type.PLAIN : Type.RECORD);
        }
        assignRow(code.splitAtCommas(new Range(1, in)).stream().map(Range::from).toList(), row);
    }

    void ofStatement() {
        int end = afterTarget(0);
        if (code.at(0).isName() && (code.at(end).is("=>") || code.at(end).is("="))) {
            assign(0, () -> expressionFrom(end + 1));
        } else if (code.at(0).is("open")) {
            ofOpen();
        } else if (code.at(0).is("get") || code.at(0).is("call") || code.at(0).is("close")) {
            // Any argument of a procedure may be one that it assigns. Other code may open a closed cursor again.
            for (int i = 1; i < code.size(); i = code.at(i).isName() ? afterTarget(i) : i + 1) {
                Piece next = code.at(afterTarget(i));
                boolean standsAlone = next.is(";") || next.is(",") || next.is(")") || next.is("=") || next.is("=>");
                if (code.at(i).isName() && standsAlone && !code.at(i - 1).is("|")) {
                    assign(i, () -> Hole.UNKNOWN);
                }
            }
        } else {
            IntStream.range(0, code.size())
                    .filter(i -> code.isKeyword(i, "into") && !code.at(i - 1).isAny(BEFORE_A_TABLE))
                    .findFirst()
                    .ifPresent(this::ofInto);
        }
    }

    private void ofOpen() {
        Variable cursor = variables.find(code.at(1).text());
        if (cursor == null || code.at(2).is(".")) {
            assign(1, () -> Hole.UNKNOWN);
        } else if (cursor.type == Type.CURSOR) {
            int query = code.find(2, code.size(), i -> code.at(i).is("for")) + 1;
            variables.openCursor(cursor, cursor.cursor != null ? rowsOf(cursor.cursor) : query(code, query));
            piecesKept += code.size();
        }
    }

    private void ofInto(int into) {
        List<Integer> targets = new ArrayList<>(List.of(code.at(into + 1).is("strict") ? into + 2 : into + 1));
        while (code.at(afterTarget(targets.getLast())).is(",")) {
            targets.add(afterTarget(targets.getLast()) + 1);
        }
        if (targets.stream().allMatch(target -> variables.find(code.at(target).text()) == null)) {
            targets.forEach(target -> assign(target, () -> Hole.UNKNOWN));
            return;
        }
        Range clause = new Range(into, afterTarget(targets.getLast()));
        Variable cursor =
                code.at(0).is("fetch") ? variables.find(code.at(into - 1).text()) : null;
        assignRow(
                targets,
                cursor != null
                                && cursor.type == Type.CURSOR
                                && !code.at(into - 2).is(".")
                        ? new Row(List.of(Row.STAR), List.of(variables.valueOf(cursor)))
                        : query(code.without(clause), 0));
    }

    private void assignRow(List<Integer> targets, Row row) {
        // Where the statement is a lone star, the columns of any type are taken to have the names of the table's.
        boolean keepsNames = row.labels().equals(List.of(Row.STAR));
        for (int i = 0; i < targets.size(); i++) {
            Variable variable = variables.find(code.at(targets.get(i)).text());
            Type type = variable == null || targets.size() > 1 ? Type.TEXT : variable.type;
            // Any type but these may be a table's, which has its own names for the columns.
            Fragment value = type == Type.OTHER && !keepsNames
                    ? Row.ofAny(row)
                    : type != Type.RECORD && row.hasWidth(targets.size())
                            ? row.values().get(i)
                            : row;
            assign(targets.get(i), () -> Fragment.oneOf(value, Hole.NULL));
        }
    }

    private void assign(int target, Supplier<Fragment> value) {
        Variable variable = variables.find(code.at(target).text());
        boolean isQualified = code.at(target + 1).is(".");
        if (variable != null && afterTarget(target) == target + 1) {
            variables.assign(variable, value.get());
        } else if (variable != null) {
            // The subscript of JSON is a key.
            variables.assignPart(variable, variable.type == Type.CUT ? Hole.UNKNOWN : value.get());
        }
        boolean hasColumns = variable != null
                ? variable.type == Type.RECORD || variable.type == Type.OTHER
                : code.at(target).is("new") || code.at(target).is("old");
        if (isQualified && !hasColumns) {
            variables.forget(code.at(target + 2).text());
        }
        piecesKept = Math.max(piecesKept, variable != null ? code.size() : 0);
        isLost |= variable == null && Values.isTrusted(code.at(target).text());
    }

    private int afterTarget(int start) {
        int end = code.afterName(start);
        while (code.at(end).is("[")) {
            end = code.afterName(code.after(end) - 1);
        }
        return end;
    }

    /** Its query runs only now, with the variables as they are. */
    private Row rowsOf(Pieces cursor) {
        int word = cursor.find(1, cursor.size(), i -> cursor.at(i).is("cursor"));
        piecesKept += cursor.size();
        variables.open(Construct.BLOCK);
        if (cursor.at(word + 1).is("(")) {
            for (Range parameter : cursor.splitAtCommas(cursor.inside(word + 1))) {
                Type type = Type.at(cursor, parameter.from() + 1);
                variables.assign(variables.declare(cursor.at(parameter.from()).text(), type), Hole.UNKNOWN);
            }
        }
        Row row = query(cursor, cursor.at(word + 1).is("(") ? cursor.after(word + 1) + 1 : word + 2);
        variables.close(Construct.BLOCK);
        return variables.areHidden ? Queries.UNKNOWN : row;
    }

    private Row query(Pieces statement, int start) {
        boolean onlyReads = statement.startsQuery(start)
                && statement.find(start, statement.size(), i -> statement.at(i).is("returning")) == statement.size();
        return onlyReads ? rowFrom(statement, start) : Queries.UNKNOWN;
    }

    private Fragment expressionFrom(int start) {
        List<Fragment> columns = rowFrom(code, start).values();
        return columns.size() == 1 ? columns.getFirst() : Hole.UNKNOWN;
    }

    private Row rowFrom(Pieces statement, int start) {
        return new Values(statement, variables, false).queries.of(new Range(start, statement.size()));
    }
}
