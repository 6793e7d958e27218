package pgring.dynamic;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;

/** The tokens of one statement. Parentheses, brackets and CASE expressions are groups. */
final class Pieces {
    /** In place of the start of a group, for what is in none. */
    static final int OUTERMOST = -1;

    private static final Set<String> QUERY_STARTS = Piece.words("select with values table");

    /** From the first index to before the second. */
    record Range(int from, int to) {}

    private final List<Piece> all;

    /** For each piece, the last of the group that it opens, or itself. */
    private final int[] groupEnd;

    private final int[] groupAround;
    private int depth;

    Pieces(List<Piece> pieces) {
        all = List.copyOf(pieces);
        groupEnd = new int[all.size()];
        groupAround = new int[all.size()];
        Deque<Integer> open = new ArrayDeque<>();
        for (int i = 0; i < all.size(); i++) {
            Piece piece = at(i);
            groupAround[i] = open.isEmpty() ? OUTERMOST : open.peek();
            groupEnd[i] = i;
            if (piece.is("(") || piece.is("[") || (i > 0 && isKeyword(i, "case"))) {
                groupEnd[i] = all.size();
                open.push(i);
                depth = Math.max(depth, open.size());
            } else if (!open.isEmpty()
                    && (at(open.peek()).is("case") ? isKeyword(i, "end") : piece.is(")") || piece.is("]"))) {
                groupEnd[open.pop()] = i;
            }
        }
    }

    int size() {
        return all.size();
    }

    /** How deep its groups are nested. */
    int depth() {
        return depth;
    }

    /** Any index will do. */
    Piece at(int index) {
        return index >= 0 && index < all.size() ? all.get(index) : Piece.END;
    }

    /** Any word may be a column's label. */
    boolean isKeyword(int index, String word) {
        return at(index).is(word) && !at(index - 1).is("as");
    }

    boolean isPair(int index, String sign) {
        return at(index).is(sign) && at(index + 1).is(sign);
    }

    /** Whether a query starts here, perhaps in parentheses. */
    boolean startsQuery(int index) {
        return at(index).is("(") ? startsQuery(index + 1) : at(index).isAny(QUERY_STARTS);
    }

    /** Not an expression or a join that only starts with a subquery. */
    boolean isQuery(Range range) {
        int behind = after(range.from);
        return startsQuery(range.from)
                && (!at(range.from).is("(")
                        || (behind < range.to ? Queries.startsClause(this, behind) : isQuery(inside(range.from))));
    }

    /** The index behind the piece, and behind the group if it opens one. */
    int after(int index) {
        return index < all.size() ? groupEnd[index] + 1 : index + 1;
    }

    /** The index behind a name that may be qualified. */
    int afterName(int index) {
        int end = index + 1;
        while (at(end).is(".") && at(end + 1).isName()) {
            end += 2;
        }
        return end;
    }

    int groupAround(int index) {
        return index < groupAround.length ? groupAround[index] : OUTERMOST;
    }

    /** What is in the group that starts here. */
    Range inside(int group) {
        return group == OUTERMOST ? new Range(0, size()) : new Range(group + 1, after(group) - 1);
    }

    /** The first such index outside of inner groups, or the end. */
    int find(int from, int to, IntPredicate wanted) {
        int i = from;
        while (i < to && !wanted.test(i)) {
            i = after(i);
        }
        return Math.min(i, to);
    }

    List<Range> split(Range range, IntPredicate isSeparator) {
        List<Range> parts = new ArrayList<>();
        for (int from = range.from; from < range.to; from = parts.getLast().to + 1) {
            parts.add(new Range(from, find(from, range.to, isSeparator)));
        }
        return parts;
    }

    List<Range> splitAtCommas(Range range) {
        return split(range, i -> at(i).is(","));
    }

    Pieces without(Range range) {
        List<Piece> rest = new ArrayList<>(all);
        rest.subList(range.from, Math.min(range.to, size())).clear();
        return new Pieces(rest);
    }
}
