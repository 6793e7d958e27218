package pgring.sql;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** Follows text through the variables of one routine or DO block. The order of its statements does not count, as in a loop. */
final class Variables {
    /** An expression: the variables whose text it may have, and its own {@link Sources}. */
    record Value(Set<String> variables, long sources) {
        static final Value UNKNOWN = new Value(Set.of(), Sources.UNKNOWN);
    }

    /** The text of a value of these types is no code. */
    private static final Set<String> PLAIN_TYPES = Set.of("""
            bigint bool boolean date decimal double float float4 float8 inet int int2 int4 int8 integer interval numeric oid
            real regclass regnamespace regrole regtype smallint time timestamp timestamptz uuid""".split("\\s+", -1));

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
    static boolean isPlain(Pieces code, int index) {
        Piece suffix = code.at(index + 2);
        return PLAIN_TYPES.contains(code.at(index).word())
                && code.at(index + 1).token() != Token.DOT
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
    boolean accept(Pieces code, Inputs inputs, long sources) {
        yieldToColumns |= code.at(2).is("use_column");
        // A label is two signs, a word and two signs.
        int start = code.at(0).token() == Token.OTHER ? 5 : 0;
        Piece first = code.at(start);
        List<String> targets = new ArrayList<>();
        int valueStart = 0;
        boolean isFilled =
                !declares && (first.token() == Token.CALL || first.token() == Token.FETCH || first.is("get"));
        if (declares && first.isName()) {
            valueStart = declare(code, start, targets);
        } else if (first.token() == Token.FOR || first.is("foreach")) {
            valueStart = declareLoop(code, start, targets);
        } else if (isFilled) {
            IntStream.range(0, code.size()).forEach(i -> targets.add(code.at(i).word()));
        } else {
            addNames(code, start, targets);
            for (int i = start; i < code.size(); i = code.after(i)) {
                if (code.at(i).token() == Token.INTO && code.at(i - 1).token() != Token.INSERT) {
                    addNames(code, code.at(i + 1).is("strict") ? i + 2 : i + 1, targets);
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
    private int declare(Pieces code, int start, List<String> targets) {
        String name = code.at(start).word();
        int type = code.at(start + 1).is("constant") ? start + 2 : start + 1;
        boolean isPlain = isPlain(code, type) && (!has(name) || isPlain(name));
        nodeOf(name).isPlain = isPlain;
        targets.add(name);
        if (name.matches("\\$\\d{1,5}") && !isPlain) {
            raise(nodeOf(name), sourceOf(name));
        }
        if (code.at(type).is("regprocedure")) {
            // Its text is a call.
            raise(nodeOf(name), Sources.UNKNOWN);
        }
        if (code.at(type).is("alias")) {
            assign(List.of(code.at(type + 2).word()), new Value(Set.of(name), 0));
        }
        int i = type;
        while (i < code.size() && !startsValue(code.at(i))) {
            i++;
        }
        return i;
    }

    /** Returns where what it loops over starts. Only a loop over numbers or a cursor has a variable of its own. */
    private int declareLoop(Pieces code, int start, List<String> targets) {
        int in = start + 1;
        for (; in < code.size() && !code.at(in).is("in"); in++) {
            if (code.at(in).token().isWord) {
                targets.add(code.at(in).word());
            }
        }
        String over = code.at(in + 1).word();
        boolean isCursor = (has(over) && !isPlain(over))
                || (code.at(in + 2).token() == Token.DOT && code.at(in + 3).isName());
        boolean isQuery = IntStream.range(in, code.size())
                .mapToObj(code::at)
                .anyMatch(piece -> piece.token() == Token.QUERY
                        || piece.token() == Token.EXECUTE
                        || piece.is("returning")
                        || piece.is("array"));
        for (String name : targets) {
            boolean isNumber = has(name) ? isPlain(name) && !isCursor : !isCursor && !isQuery;
            nodeOf(name).isPlain = isNumber;
        }
        return in;
    }

    private static boolean startsValue(Piece piece) {
        return switch (piece.token()) {
            case ARROW, EQUALS, DEFAULT, FOR, CURSOR -> true;
            default -> false;
        };
    }

    /** Adds the names of an assignment's targets, such as {@code a, r.b}. */
    private void addNames(Pieces code, int start, List<String> names) {
        for (int i = start; code.at(i).isName(); i += 2) {
            names.add(code.at(i).word());
            Token next = code.at(i + 1).token();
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
