package pgring.sql;

import java.util.Set;

/**
 * Finds where dynamic SQL calls a function whose name is computed. It reads the strings of one statement as one text, with a hole for
 * each placeholder and for what stands between two strings.
 */
final class ComputedCalls {
    /** A name with a parenthesis behind any other word is a table's, a type's or the like. */
    private static final Set<String> BEFORE_A_CALL =
            Set.of("select distinct call from join lateral where having by returning and or not when then else"
                    .split(" ", -1));

    private final Text name = new Text();
    private boolean callMayFollow;
    private boolean hasHole;

    /** Only white space has followed a name with a hole, in the place of a call. */
    private boolean afterComputedName;

    private boolean valueBetweenStrings;
    private boolean found;

    /** Whether the last string has ended such a name. */
    boolean takeFound() {
        boolean was = found;
        found = false;
        return was;
    }

    /** Whether a parenthesis, which another statement may append, would make a computed call. */
    boolean endsInName() {
        return afterComputedName || (callMayFollow && (hasHole || valueBetweenStrings));
    }

    void beginStatement() {
        name.clear();
        callMayFollow = false;
        hasHole = false;
        afterComputedName = false;
        found = false;
    }

    /** Takes a token of the code that the strings are in. */
    void accept(Token token) {
        valueBetweenStrings =
                token != Token.STRING && (valueBetweenStrings || token.isWord || token == Token.PARAMETER);
    }

    void beginString() {
        if (valueBetweenStrings) {
            acceptByte('%');
        }
    }

    void acceptByte(int b) {
        if (b > 0xff || Lexer.isWordByte(b) || "%{}.\"".indexOf(b) >= 0) {
            name.add(b);
            hasHole |= b == '%' || b == '{';
            return;
        }
        if (name.length > 0) {
            afterComputedName = hasHole && callMayFollow;
            callMayFollow = BEFORE_A_CALL.contains(withoutLeadingHole());
            hasHole = false;
            name.clear();
        }
        if (b > ' ') {
            found |= b == '(' && afterComputedName;
            afterComputedName = false;
            callMayFollow = b != ')' && b != '\'';
        }
    }

    private String withoutLeadingHole() {
        return name.toLowerCase().substring(name.bytes[0] == '%' ? 1 : 0);
    }
}
