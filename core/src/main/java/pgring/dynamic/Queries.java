package pgring.dynamic;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import pgring.dynamic.Fragment.Hole;
import pgring.dynamic.Fragment.Row;
import pgring.dynamic.Pieces.Range;

/** Finds the rows that the queries in one statement give. An expression of PL/pgSQL is a query without its SELECT. */
final class Queries {
    static final Set<String> SET_OPERATIONS = Piece.words("union intersect except");

    static final Row UNKNOWN = Row.ofAny(Hole.UNKNOWN);

    private static final Set<String> CLAUSES =
            Piece.words("from where group having window order limit offset fetch for into");

    /** The last word of an expression, which is no label. */
    private static final Set<String> ENDINGS = Piece.words("end varying precision zone");

    private final Pieces code;
    private final Values values;
    private final FromItems tables;

    Queries(Pieces code, Values values, FromItems tables) {
        this.code = code;
        this.values = values;
        this.tables = tables;
    }

    /** Whether a clause of a query starts here. */
    static boolean startsClause(Pieces code, int index) {
        Piece before = code.at(index - 1);
        return (code.at(index).isAny(CLAUSES) || code.at(index).isAny(SET_OPERATIONS))
                && !before.is("as")
                && !before.is("within")
                && !before.is("collation")
                && !(before.is("distinct") && code.at(index).is("from"));
    }

    Row of(Range range) {
        int start = code.at(range.from()).is("with") ? tables.afterWith(range.from()) : range.from();
        List<Range> branches = code.split(
                new Range(start, range.to()), i -> code.at(i).isAny(SET_OPERATIONS) && startsClause(code, i));
        return values.nested(() -> merged(branches.stream().map(this::branch).toList()), UNKNOWN);
    }

    /** The first names the columns. */
    private static Row merged(List<Row> rows) {
        if (rows.size() < 2) {
            return rows.isEmpty() ? UNKNOWN : rows.getFirst();
        }
        List<String> labels = rows.getFirst().labels();
        if (!rows.stream().allMatch(row -> row.hasWidth(labels.size()))) {
            return Row.ofAny(Fragment.oneOf(List.<Fragment>copyOf(rows)));
        }
        return new Row(
                labels,
                IntStream.range(0, labels.size())
                        .<Fragment>mapToObj(i -> Fragment.oneOf(
                                rows.stream().map(row -> row.values().get(i)).toList()))
                        .toList());
    }

    private Row branch(Range range) {
        int i = afterQuantifier(range.from());
        int end = code.find(i, range.to(), at -> startsClause(code, at));
        if (code.at(i).is("(") && code.after(i) == end && code.startsQuery(i)) {
            return of(code.inside(i));
        }
        if (code.at(i).is("table") || code.at(i).isAny(FromItems.WRITES)) {
            return UNKNOWN;
        }
        if (code.at(i).is("values")) {
            return merged(code.splitAtCommas(new Range(i + 1, end)).stream()
                    .map(row -> code.at(row.from()).is("(") ? list(code.inside(row.from()), false) : UNKNOWN)
                    .toList());
        }
        return list(new Range(code.at(i).is("select") ? afterQuantifier(i + 1) : i, end), true);
    }

    private int afterQuantifier(int index) {
        if (!code.at(index).is("all") && !code.at(index).is("distinct")) {
            return index;
        }
        return code.at(index + 1).is("on") ? code.after(index + 2) : index + 1;
    }

    private Row list(Range range, boolean hasLabels) {
        List<String> labels = new ArrayList<>();
        List<Fragment> columns = new ArrayList<>();
        for (Range item : code.splitAtCommas(range)) {
            int last = item.to() - 1;
            if (code.at(last).is("*")) {
                labels.add(Row.STAR);
                columns.add(star(item));
            } else if (hasLabels && hasLabel(item)) {
                labels.add(code.at(last).text());
                columns.add(values.of(new Range(item.from(), code.at(last - 1).is("as") ? last - 1 : last)));
            } else {
                boolean isColumn = hasLabels && code.at(last).isName() && code.afterName(item.from()) == item.to();
                labels.add(isColumn ? code.at(last).text() : Row.ANY_NAME);
                columns.add(values.of(item));
            }
        }
        return columns.isEmpty() ? UNKNOWN : new Row(labels, columns);
    }

    private Fragment star(Range item) {
        return switch (item.to() - item.from()) {
            case 1 -> tables.all(item.from());
            case 3 -> values.rowNamed(item.from());
            default -> Hole.UNKNOWN;
        };
    }

    /** A word that is taken for one by mistake leaves no expression that is known. */
    private boolean hasLabel(Range item) {
        Piece last = code.at(item.to() - 1);
        Piece before = code.at(item.to() - 2);
        boolean endsOperand =
                before.kind() == Piece.Kind.SIGN ? before.is(")") || before.is("]") : !before.is("collate");
        return item.to() - item.from() > 1
                && last.isName()
                && (before.is("as") || (endsOperand && !last.isAny(ENDINGS)));
    }
}
