package pgring.dynamic;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.dynamic.Fragment.Choice;
import pgring.dynamic.Fragment.Elements;
import pgring.dynamic.Fragment.Hole;
import pgring.dynamic.Fragment.Row;

/** What each variable of one routine or DO block may hold at the statement that is being read. */
final class Variables {
    /** What a scope is, by the word behind its END. */
    enum Construct {
        BLOCK,
        IF,
        CASE,
        LOOP
    }

    /** Two of one name are different variables. */
    static final class Variable {
        final Type type;

        /** For a cursor, its declaration. */
        @Nullable
        Pieces cursor;

        private Variable(Type type) {
            this.type = type;
        }
    }

    private static final class Scope {
        final Construct construct;

        final Map<String, Variable> declared = new HashMap<>();

        /** For those that have been assigned on the way from the start of this scope. */
        final Map<Variable, Fragment> current = new HashMap<>();

        /** All that they hold at any time in it. */
        final Map<Variable, Choice> ever = new LinkedHashMap<>();

        /** Whether any of those may be what it holds at the start of the branch, as in a loop or a handler. */
        boolean startsAnywhere;

        Scope(Construct construct) {
            this.construct = construct;
            startsAnywhere = construct == Construct.LOOP;
        }
    }

    /** Whether a name in a query means a column where it could be a variable too. As a rule that is an error. */
    boolean yieldToColumns;

    /** Whether a declaration has hidden a variable, so that a name in a cursor's query may no longer mean the same. */
    boolean areHidden;

    private int count;
    private final List<Scope> scopes = new ArrayList<>(List.of(new Scope(Construct.BLOCK)));

    /** How many have been declared. */
    int count() {
        return count;
    }

    int depth() {
        return scopes.size();
    }

    void open(Construct construct) {
        scopes.add(new Scope(construct));
    }

    /** An ELSE, or the like, starts where its IF did. A handler of exceptions starts anywhere in its block. */
    void nextBranch() {
        Scope scope = scopes.getLast();
        scope.current.clear();
        scope.startsAnywhere = scope.construct != Construct.IF && scope.construct != Construct.CASE;
    }

    /** Returns whether such a construct was open. It may have been left at any point. */
    boolean close(Construct construct) {
        if (scopes.size() == 1 || scopes.getLast().construct != construct) {
            return false;
        }
        scopes.removeLast().ever.forEach(this::store);
        return true;
    }

    Variable declare(String name, Type type) {
        Variable variable = new Variable(type);
        count++;
        scopes.getLast().declared.put(name, variable);
        return variable;
    }

    void declareAlias(String name, Variable variable) {
        scopes.getLast().declared.put(name, variable);
    }

    @Nullable
    Variable find(String name) {
        for (Scope scope : scopes.reversed()) {
            Variable variable = scope.declared.get(name);
            if (variable != null) {
                return variable;
            }
        }
        return null;
    }

    Fragment valueOf(Variable variable) {
        return switch (variable.type) {
            case PLAIN -> Hole.NAME;
            case SIGNATURE -> Type.A_SIGNATURE;
            case DATA -> Hole.UNKNOWN;
            case ARRAY -> new Elements(stored(variable));
            default -> stored(variable);
        };
    }

    /** For a name behind a block's label, which may be any variable of that name. */
    Fragment valueOfAny(String name) {
        return Fragment.oneOf(allNamed(name).map(this::valueOf).toList());
    }

    void assign(Variable variable, Fragment value) {
        store(
                variable,
                switch (variable.type) {
                    case ARRAY -> Parts.elements(value);
                    // It names a cursor that other code may have opened.
                    case CURSOR -> Hole.UNKNOWN;
                    default -> Fragment.shared(value);
                });
    }

    void openCursor(Variable cursor, Row rows) {
        store(cursor, rows);
    }

    /** One of its elements or columns gets the value. */
    void assignPart(Variable variable, Fragment value) {
        store(variable, Fragment.oneOf(stored(variable), variable.type == Type.ARRAY ? value : Row.ofAny(value)));
    }

    /** The name behind a block's label is assigned. */
    void forget(String name) {
        allNamed(name).forEach(variable -> store(variable, Hole.UNKNOWN));
    }

    private Stream<Variable> allNamed(String name) {
        return scopes.stream().flatMap(scope -> Stream.ofNullable(scope.declared.get(name)));
    }

    private void store(Variable variable, Fragment value) {
        ever(variable, scopes.size() - 1).add(value);
        scopes.getLast().current.put(variable, value);
    }

    private Fragment stored(Variable variable) {
        return stored(variable, scopes.size() - 1);
    }

    private Fragment stored(Variable variable, int level) {
        if (level < 0) {
            return Hole.NULL;
        }
        Scope scope = scopes.get(level);
        Fragment value = scope.current.get(variable);
        return value != null ? value : scope.startsAnywhere ? ever(variable, level) : stored(variable, level - 1);
    }

    private Choice ever(Variable variable, int level) {
        return scopes.get(level).ever.computeIfAbsent(variable, _ -> Fragment.oneOf(stored(variable, level - 1)));
    }
}
