package pgring.dynamic;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgring.dynamic.Fragment.Argument;
import pgring.dynamic.Fragment.Elements;
import pgring.dynamic.Fragment.Hole;
import pgring.dynamic.Fragment.Joined;
import pgring.dynamic.Fragment.Text;
import pgring.dynamic.Pieces.Range;
import pgring.dynamic.Variables.Variable;

/** Finds the values of the expressions in one statement. Any form that it does not know is unknown. */
final class Values {
    /** Reserved words, which no column can hide. */
    private static final Set<String> PLAIN_WORDS = Piece.words("""
            current_catalog current_date current_role current_schema current_time current_timestamp current_user false
            localtime localtimestamp session_user true user""");

    private static final Set<String> PLAIN_VARIABLES = Piece.words("""
            found tg_event tg_level tg_name tg_nargs tg_op tg_relid tg_relname tg_table_name tg_table_schema tg_tag tg_when""");

    /** PL/pgSQL's own variables that can hold any text. */
    private static final Set<String> DATA = Piece.words("new old sqlerrm");

    private static final Set<String> ARITHMETIC = Piece.words("+ - * / %");
    private static final Set<String> PRODUCTS = Piece.words("* / %");
    private static final Set<String> BRANCHES = Piece.words("when then else");

    private static final int MAX_DEPTH = 100;

    /** An operand, and the index behind it. */
    private record Term(Fragment value, int end) {}

    final Queries queries;

    private final Pieces code;
    private final Variables variables;
    private final FromItems tables;
    private final Functions functions;
    private int depth;

    /** With {@code amongRows}, the code is a part of a query that is not at hand. */
    Values(Pieces code, Variables variables, boolean amongRows) {
        this.code = code;
        this.variables = variables;
        tables = new FromItems(code, this, amongRows);
        queries = new Queries(code, this, tables);
        functions = new Functions(code, this);
    }

    Fragment of(Range range) {
        return nested(() -> concatenation(range), Hole.UNKNOWN);
    }

    /** Queries that read one another can be nested much deeper than their parentheses. */
    <T> T nested(Supplier<T> inner, T ifTooDeep) {
        depth++;
        T result = depth > MAX_DEPTH ? ifTooDeep : inner.get();
        depth--;
        return result;
    }

    private Fragment concatenation(Range range) {
        List<Fragment> parts = new ArrayList<>();
        for (int from = range.from(), to; from <= range.to(); from = to + 2) {
            to = code.find(from, range.to(), i -> code.isPair(i, "|"));
            Fragment next = operation(from, to);
            if (!parts.isEmpty() && (next instanceof Elements || parts.getLast() instanceof Elements)) {
                next = new Elements(Fragment.oneOf(asElements(whole(parts)), asElements(next)));
                parts.clear();
            }
            parts.add(next);
        }
        return whole(parts);
    }

    /** The columns of the table or variable that has the name at this index. */
    Fragment rowNamed(int index) {
        return resolve(index, tables.named(index), true);
    }

    private static Fragment whole(List<Fragment> parts) {
        return parts.size() == 1 ? parts.getFirst() : new Joined(List.copyOf(parts));
    }

    /** For an operand of the operator that appends to an array. */
    private static Fragment asElements(Fragment operand) {
        boolean isArray = operand instanceof Elements
                || (operand instanceof Text text && text.source().startsWith("{", text.from()));
        return isArray ? Parts.elements(operand) : operand;
    }

    /** One operand, or several with arithmetic or the arrows of JSON between them. Those give no more than their operands have. */
    private Fragment operation(int from, int to) {
        List<Fragment> operands = new ArrayList<>();
        boolean isNumber = false;
        for (int i = from; i < to; ) {
            int start = i;
            while (code.at(start).isAny(ARITHMETIC)
                    || code.at(start).is("#")
                    || code.at(start).is(">")) {
                start++;
            }
            if (start >= to || (start == i && i > from)) {
                return Hole.UNKNOWN;
            }
            Term term = withSuffixes(primary(start), to);
            if (start == from && term.end == to) {
                return term.value;
            }
            isNumber |= start == i + 1 && i > from && code.at(i).isAny(PRODUCTS);
            boolean isKey = start > i && code.at(start - 1).is(">");
            operands.add(isKey ? Hole.NULL : term.value);
            i = term.end > to ? to : term.end;
        }
        return operands.isEmpty() ? Hole.UNKNOWN : isNumber ? Hole.NAME : Parts.cut(Fragment.oneOf(operands));
    }

    private Term withSuffixes(Term primary, int to) {
        Fragment value = primary.value;
        int i = primary.end;
        while (i < to) {
            if (code.isPair(i, ":")) {
                value = Type.cast(value, code, i + 2);
                i = Type.endOf(code, i + 2);
            } else if (code.at(i).is("[")) {
                value = Parts.elements(value);
                i = code.after(i);
            } else if (code.at(i).is(".") && code.at(i + 1).isName()) {
                value = Parts.column(value, code.at(i + 1).text());
                i += 2;
            } else if (code.at(i).is("at")
                    && code.at(i + 1).is("time")
                    && code.at(i + 2).is("zone")) {
                value = Hole.NAME;
                i = code.at(i + 3).isName() ? code.afterName(i + 3) : code.after(i + 3);
            } else if (code.at(i).is("collate")) {
                i = code.afterName(i + 1);
            } else {
                break;
            }
        }
        return new Term(value, i);
    }

    private Term primary(int i) {
        Piece piece = code.at(i);
        Piece next = code.at(i + 1);
        if (piece.is("(")) {
            Range inside = code.inside(i);
            return new Term(
                    code.isQuery(inside) ? Fragment.oneOf(queries.of(inside).values()) : of(inside), code.after(i));
        } else if (piece.is("case")) {
            return new Term(branchesOf(code.inside(i)), code.after(i));
        } else if (piece.is("array") && (next.is("[") || next.is("("))) {
            Range inside = code.inside(i + 1);
            List<Fragment> elements = next.is("(")
                    ? queries.of(inside).values()
                    : code.splitAtCommas(inside).stream().map(this::of).toList();
            return new Term(new Elements(Fragment.oneOf(Hole.NULL, Fragment.oneOf(elements))), code.after(i + 1));
        } else if (piece.isName() && code.at(code.afterName(i)).is("(")) {
            return new Term(functions.resultOf(i), afterCall(code.afterName(i)));
        } else if (isLabelled(i)) {
            return new Term(variables.valueOfAny(code.at(i + 2).text()), i + 3);
        } else if (piece.kind() == Piece.Kind.WORD && next.kind() == Piece.Kind.STRING) {
            return new Term(Type.cast(Text.of(next.text()), code, i), i + 2);
        }
        return new Term(
                switch (piece.kind()) {
                    case STRING -> Text.of(piece.text());
                    case NUMBER, RANGE -> Hole.NAME;
                    case WORD, NAME, PARAMETER -> ofName(i);
                    case SIGN, UNKNOWN -> Hole.UNKNOWN;
                },
                i + 1);
    }

    /** Whether a variable's name has that of its routine or block in front. */
    private boolean isLabelled(int i) {
        String label = code.at(i).text();
        return code.at(i).isName()
                && code.at(i + 1).is(".")
                && variables.find(code.at(i + 2).text()) != null
                && variables.find(label) == null
                && implicit(label) == null
                && !tables.existAt(i);
    }

    private int afterCall(int open) {
        int end = code.after(open);
        while ((code.at(end).is("filter") || code.at(end).is("over"))
                && code.at(end + 1).is("(")) {
            end = code.after(end + 1);
        }
        return end;
    }

    private Fragment branchesOf(Range inside) {
        List<Fragment> results = new ArrayList<>();
        List<Range> parts = code.split(inside, i -> code.at(i).isAny(BRANCHES));
        for (Range part : parts) {
            Piece before = code.at(part.from() - 1);
            if (before.is("then") || before.is("else")) {
                results.add(of(part));
            }
        }
        if (parts.isEmpty() || !code.at(parts.getLast().from() - 1).is("else")) {
            results.add(Hole.NULL);
        }
        return Fragment.oneOf(results);
    }

    private Fragment ofName(int index) {
        Piece name = code.at(index);
        if (name.is("null") || name.isAny(PLAIN_WORDS)) {
            return name.is("null") ? Hole.NULL : Hole.NAME;
        }
        if (name.kind() == Piece.Kind.PARAMETER) {
            Variable variable = variables.find(name.text());
            return variable != null
                    ? variables.valueOf(variable)
                    : new Argument(Splices.of(Integer.parseInt(name.text().substring(1))));
        }
        return code.at(index + 1).is(".")
                ? rowNamed(index)
                : resolve(index, tables.columnsNamed(index), variables.yieldToColumns);
    }

    /** A name may be a variable's, or mean any of these in a query. */
    private Fragment resolve(int index, List<Fragment> inTables, boolean tablesCount) {
        String name = code.at(index).text();
        Variable variable = variables.find(name);
        Fragment own = variable != null ? variables.valueOf(variable) : implicit(name);
        if (inTables.isEmpty() || (variable != null && !tablesCount)) {
            return own != null ? own : Hole.UNKNOWN;
        }
        return own != null ? Fragment.oneOf(own, Fragment.oneOf(inTables)) : Fragment.oneOf(inTables);
    }

    /** Whether PL/pgSQL has a variable of this name that is taken to hold no free text. */
    static boolean isTrusted(String name) {
        return name.equals("tg_argv") || (name.startsWith("tg_") && PLAIN_VARIABLES.contains(name));
    }

    private static @Nullable Fragment implicit(String name) {
        if (name.equals("tg_argv")) {
            return new Elements(new Argument(Splices.of(0)));
        }
        return DATA.contains(name) ? Hole.UNKNOWN : PLAIN_VARIABLES.contains(name) ? Hole.NAME : null;
    }
}
