package pgring.sql;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Follows text through the variables of one routine or DO block. The order of its statements does not count, as in a loop. */
final class Variables {
    /** An expression: the variables whose text it may have, and its own {@link Sources}. */
    record Value(Set<String> variables, long sources) {
        static final Value UNKNOWN = new Value(Set.of(), Sources.UNKNOWN);
    }

    /** The text of a value of these types is no code. */
    private static final Set<String> PLAIN_TYPES = Set.of("""
            bigint bool boolean date decimal double float float4 float8 inet int int2 int4 int8 integer interval numeric oid
            real regclass regnamespace regprocedure regrole regtype smallint time timestamp timestamptz uuid""".split("\\s+", -1));

    /** A variable, or a value that is given to some. */
    private static final class Node {
        final List<Node> users = new ArrayList<>(1);
        long sources;
        boolean isPlain;
    }

    private final Map<String, Node> byName = new HashMap<>();
    private boolean declares;
    private boolean yieldToColumns;

    /** Whether the name of such a type stands here. */
    static boolean isPlain(List<Piece> code, int index) {
        Piece suffix = Piece.at(code, index + 2);
        return PLAIN_TYPES.contains(Piece.at(code, index).word())
                && Piece.at(code, index + 1).token() != Token.DOT
                && !suffix.is("type")
                && !suffix.is("rowtype");
    }

    /** For {@code $n}, or an empty name if nothing shows its value. */
    static long sourceOf(String parameter) {
        return parameter.isEmpty() ? Sources.UNKNOWN : Effect.spliced(Integer.parseInt(parameter.substring(1)));
    }

    /** Whether a name in a query means a column where it could be a variable too. As a rule that is an error. */
    boolean yieldToColumns() {
        return yieldToColumns;
    }

    boolean has(String name) {
        return byName.containsKey(name);
    }

    boolean isPlain(String name) {
        Node variable = byName.get(name);
        return variable != null && variable.isPlain;
    }

    /** A DECLARE section begins or ends. */
    void setDeclaring(boolean begins) {
        declares = begins;
    }

    /** Takes what a statement declares or assigns, and returns whether it does. The sources are added to those of its value. */
    boolean accept(List<Piece> code, Inputs inputs, long sources) {
        yieldToColumns |= Piece.at(code, 2).is("use_column");
        // A label is two signs, a word and two signs.
        int start = Piece.at(code, 0).token() == Token.OTHER ? 5 : 0;
        Piece first = Piece.at(code, start);
        List<String> targets = new ArrayList<>();
        int valueStart = 0;
        boolean isFilled =
                !declares && (first.token() == Token.CALL || first.token() == Token.FETCH || first.is("get"));
        if (declares && first.isName()) {
            valueStart = declare(code, start, targets);
        } else if (first.token() == Token.FOR || first.is("foreach")) {
            for (valueStart = start + 1;
                    valueStart < code.size() && !code.get(valueStart).is("in");
                    valueStart++) {
                if (code.get(valueStart).token().isWord) {
                    targets.add(code.get(valueStart).word());
                    byName.putIfAbsent(code.get(valueStart).word(), new Node());
                }
            }
        } else if (isFilled) {
            code.forEach(piece -> targets.add(piece.word()));
        } else {
            addNames(code, start, targets);
            for (int i = start; i < code.size(); i = inputs.after(i)) {
                if (code.get(i).token() == Token.INTO && Piece.at(code, i - 1).token() != Token.INSERT) {
                    addNames(code, Piece.at(code, i + 1).is("strict") ? i + 2 : i + 1, targets);
                }
            }
        }
        if (targets.stream().noneMatch(this::has)) {
            return false;
        }
        Value value = isFilled ? Value.UNKNOWN : inputs.of(valueStart, code.size());
        assign(targets, new Value(value.variables, value.sources | sources));
        return true;
    }

    /** All that the value may be made of, by the statements so far. */
    long sourcesOf(Value value) {
        return value.variables.stream()
                .mapToLong(name -> nodeOf(name).sources)
                .reduce(value.sources, (some, more) -> some | more);
    }

    /** Returns where its first value starts. */
    private int declare(List<Piece> code, int start, List<String> targets) {
        String name = code.get(start).word();
        int type = Piece.at(code, start + 1).is("constant") ? start + 2 : start + 1;
        boolean isPlain = isPlain(code, type) && (!has(name) || isPlain(name));
        nodeOf(name).isPlain = isPlain;
        targets.add(name);
        if (name.matches("\\$\\d{1,5}") && !isPlain) {
            raise(nodeOf(name), sourceOf(name));
        }
        if (Piece.at(code, type).is("alias")) {
            assign(List.of(Piece.at(code, type + 2).word()), new Value(Set.of(name), 0));
        }
        int i = type;
        while (i < code.size() && !startsValue(code.get(i))) {
            i++;
        }
        return i;
    }

    private static boolean startsValue(Piece piece) {
        return switch (piece.token()) {
            case ARROW, EQUALS, DEFAULT, FOR, CURSOR -> true;
            default -> false;
        };
    }

    /** Those with dots or commas between them. */
    private void addNames(List<Piece> code, int start, List<String> names) {
        for (int i = start; Piece.at(code, i).isName(); i += 2) {
            names.add(code.get(i).word());
            Token next = Piece.at(code, i + 1).token();
            if (next != Token.DOT && next != Token.COMMA) {
                break;
            }
        }
    }

    private void assign(List<String> targets, Value value) {
        Node given = new Node();
        targets.stream().filter(this::has).forEach(name -> given.users.add(nodeOf(name)));
        value.variables.forEach(name -> nodeOf(name).users.add(given));
        raise(given, sourcesOf(value));
    }

    /** A node is visited only when it gains a bit, which keeps all of it linear. */
    private static void raise(Node start, long sources) {
        Deque<Node> pending = new ArrayDeque<>(List.of(start));
        while (!pending.isEmpty()) {
            Node node = pending.pop();
            if ((sources & ~node.sources) != 0) {
                node.sources |= sources;
                pending.addAll(node.users);
            }
        }
    }

    private Node nodeOf(String name) {
        return byName.computeIfAbsent(name, _ -> new Node());
    }
}
