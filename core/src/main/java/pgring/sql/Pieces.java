package pgring.sql;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** The tokens of one statement, with its parentheses and brackets paired. */
final class Pieces {
    private final List<Piece> all;

    /** For each piece, the last of the group that it opens, or itself. */
    private final int[] groupEnd;

    Pieces(List<Piece> all) {
        this.all = all;
        groupEnd = new int[all.size()];
        Deque<Integer> open = new ArrayDeque<>();
        for (int i = 0; i < all.size(); i++) {
            groupEnd[i] = at(i).opens() ? all.size() - 1 : i;
            if (at(i).opens()) {
                open.push(i);
            } else if (at(i).token() == Token.SHUT && !open.isEmpty()) {
                groupEnd[open.pop()] = i;
            }
        }
    }

    int size() {
        return all.size();
    }

    /** Any index will do. */
    Piece at(int index) {
        return index >= 0 && index < all.size() ? all.get(index) : Piece.END;
    }

    /** The index behind the piece, and behind the group if it opens one. */
    int after(int index) {
        return index < all.size() ? groupEnd[index] + 1 : index + 1;
    }

    /** Where each argument behind this parenthesis starts, and one past where the last ends. */
    List<Integer> argumentsOf(int open) {
        List<Integer> starts = new ArrayList<>(List.of(open + 1));
        for (int i = open + 1; i < groupEnd[open]; i = after(i)) {
            if (at(i).token() == Token.COMMA) {
                starts.add(i + 1);
            }
        }
        starts.add(after(open));
        return starts;
    }
}
