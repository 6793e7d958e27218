package pgring.sql;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.sql.Verdict.BoundSetting;
import pgring.sql.Verdict.PossibleReset;

/** Reads the name and is_local of one call of set_config. An argument is known only if it is one value, perhaps cast. */
final class SetConfigCall {
    private static final int NAME = 0;
    private static final int VALUE = 1;
    private static final int IS_LOCAL = 2;

    /** Arguments are a parameter's number, or one of these. */
    private static final int COMPUTED = 0;

    private static final int LITERAL = -1;
    private static final int LITERAL_TRUE = -2;
    private static final int EMPTY = -3;

    /** How the names start of the simple built-in functions that give rows. */
    private static final byte[][] ROW_FUNCTIONS = Stream.of("unnest", "generate_", "regexp_", "string_to_table", "json")
            .map(start -> start.getBytes(US_ASCII))
            .toArray(byte[][]::new);

    /** What the tokens of its value have shown so far. */
    private enum Nullness {
        UNREAD,
        /** Such as a string, or a COALESCE that ends with one. */
        NEVER_NULL,
        IN_COALESCE,
        /** Around the first argument of a format, which is NULL only if that is. */
        BEFORE_FORMAT,
        AFTER_FORMAT,
        /** In a call that gives no NULL. */
        IN_CALL,
        COMPUTED
    }

    final @Nullable SetConfigCall outer;
    private final Findings findings;
    private final Text text;
    private final Text name = new Text();
    private @Nullable SetConfigCall inner;
    private int ownDepth;
    private int position;
    private int argument;
    private int nameArgument;
    private int localArgument;

    /** The parameter that is its value, if one is, and whether that value, or a branch of its CASE, is a NULL. */
    private int valueArgument;

    private boolean mentionsNull;

    /** Whether an argument has a function that may give several rows. */
    private boolean mayRepeat;

    /** That of the subquery that it is in, which gives one row at most, or 0. */
    private int queryDepth;

    /** That of the arguments of the call that its value starts with. */
    private int callDepth;

    private Nullness nullness = Nullness.UNREAD;

    SetConfigCall(Findings findings, Text text, @Nullable SetConfigCall outer) {
        this.findings = findings;
        this.text = text;
        this.outer = outer;
    }

    int nesting() {
        return outer == null ? 1 : outer.nesting() + 1;
    }

    SetConfigCall inner() {
        if (inner == null) {
            inner = new SetConfigCall(findings, text, this);
        }
        return inner;
    }

    void begin(int depth) {
        ownDepth = depth;
        position = NAME;
        argument = EMPTY;
        nameArgument = COMPUTED;
        localArgument = COMPUTED;
        valueArgument = COMPUTED;
        mentionsNull = false;
        mayRepeat = false;
        queryDepth = 0;
        nullness = Nullness.UNREAD;
    }

    /** Returns false once the call has ended. */
    boolean accept(Token token, Token previous, int depth, int parameter) {
        if (token == Token.SEMICOLON) {
            // Dynamic SQL that goes on in another string.
            judge();
            return false;
        }
        if (depth == ownDepth && (token == Token.COMMA || token == Token.SHUT)) {
            endArgument();
            if (token == Token.SHUT) {
                judge();
                return false;
            }
        } else if (depth == ownDepth && token == Token.ARROW) {
            position =
                    previous == Token.SETTING_NAME ? NAME : previous == Token.IS_LOCAL ? IS_LOCAL : unknown(previous);
            argument = EMPTY;
            nullness = position == VALUE ? Nullness.UNREAD : nullness;
        } else {
            partOfArgument(token, previous, parameter);
            queryDepth = token == Token.QUERY && queryDepth == 0 ? depth : queryDepth;
            queryDepth = token == Token.SHUT && depth == queryDepth ? 0 : queryDepth;
            mayRepeat |= token == Token.OPEN && queryDepth == 0 && mayGiveRows(previous);
            nullness = position == VALUE
                    ? nullnessAfter(token, previous, depth, token == Token.OTHER && parameter > 0)
                    : nullness;
        }
        return true;
    }

    /** An argument with a name that is not known could be the setting's name, or is_local. */
    private int unknown(Token argumentName) {
        if (argumentName != Token.NEW_VALUE) {
            findings.unnamedSetting(false);
        }
        return VALUE;
    }

    private void partOfArgument(Token token, Token previous, int parameter) {
        switch (token) {
            case OPEN, SHUT, CAST, AS, COLON, DOT, PG_CATALOG, LOSSLESS_TYPE -> {}
            case PARAMETER -> value(parameter);
            case TRUE -> value(position == IS_LOCAL ? LITERAL_TRUE : COMPUTED);
            case STRING -> {
                if (position == NAME) {
                    name.clear();
                    name.add(text);
                    value(findings.isSettingName(name) ? LITERAL : COMPUTED);
                } else {
                    value(isTrue(text) ? LITERAL_TRUE : COMPUTED);
                }
            }
            default -> {
                boolean isResult = argument == EMPTY || previous == Token.THEN || previous == Token.ELSE;
                mentionsNull |= position == VALUE && isResult && token.isWord && (text.is("null") || text.is("nullif"));
                argument = COMPUTED;
            }
        }
    }

    /** The text still holds the function's name. */
    private boolean mayGiveRows(Token function) {
        boolean givesRows = function == Token.NAME || function == Token.PG_NAME;
        for (byte[] start : ROW_FUNCTIONS) {
            givesRows |= function == Token.PURE_FUNCTION && text.startsWith(start);
        }
        return givesRows;
    }

    private Nullness nullnessAfter(Token token, Token previous, int depth, boolean isNumber) {
        boolean casts =
                token == Token.COLON || token == Token.AS || token == Token.LOSSLESS_TYPE || token == Token.SHUT;
        return switch (nullness) {
            case UNREAD -> {
                callDepth = depth + 1;
                yield token == Token.STRING || isNumber ? Nullness.NEVER_NULL : startedBy(token);
            }
            case BEFORE_FORMAT ->
                token == Token.OPEN ? nullness : token == Token.STRING ? Nullness.AFTER_FORMAT : Nullness.COMPUTED;
            case AFTER_FORMAT -> token == Token.COMMA ? Nullness.IN_CALL : Nullness.COMPUTED;
            case IN_CALL -> token == Token.SHUT && depth == callDepth ? Nullness.NEVER_NULL : nullness;
            case NEVER_NULL -> casts ? nullness : Nullness.COMPUTED;
            case IN_COALESCE ->
                depth == ownDepth
                        ? Nullness.COMPUTED
                        : token == Token.STRING && previous == Token.COMMA && depth == ownDepth + 1
                                ? Nullness.NEVER_NULL
                                : nullness;
            case COMPUTED -> nullness;
        };
    }

    private Nullness startedBy(Token token) {
        if (token == Token.OPEN || token == Token.CAST) {
            return Nullness.UNREAD;
        }
        return !token.isWord
                ? Nullness.COMPUTED
                : text.is("coalesce")
                        ? Nullness.IN_COALESCE
                        : text.is("concat")
                                ? Nullness.IN_CALL
                                : text.is("format") ? Nullness.BEFORE_FORMAT : Nullness.COMPUTED;
    }

    private static boolean isTrue(Text value) {
        return value.is("true") || value.is("t") || value.is("on") || value.is("yes") || value.is("1");
    }

    private void value(int kind) {
        argument = argument == EMPTY ? kind : COMPUTED;
    }

    private void endArgument() {
        int kind = argument == EMPTY ? COMPUTED : argument;
        if (position == NAME) {
            nameArgument = kind;
        } else if (position == VALUE) {
            valueArgument = kind;
        } else if (position == IS_LOCAL) {
            localArgument = kind;
        }
        position = Math.min(position + 1, IS_LOCAL + 1);
        argument = EMPTY;
    }

    private void judge() {
        boolean local = localArgument == LITERAL_TRUE;
        // Row-level security sets a custom setting so in every transaction, which must not allocate.
        boolean setsTenant = local && nameArgument == LITERAL && name.contains('.') && !findings.findsEveryReset;
        if (mentionsNull || (valueArgument > 0 && !setsTenant)) {
            findings.possibleReset(nameArgument == LITERAL ? name : null, Math.max(valueArgument, 0), local);
        }
        if (!mentionsNull && valueArgument <= 0 && nullness != Nullness.NEVER_NULL && nullness != Nullness.UNREAD) {
            findings.computedValue(
                    nameArgument == LITERAL ? name.toLowerCase() : PossibleReset.ANY, mayRepeat || outer != null);
        }
        if (nameArgument == COMPUTED) {
            findings.unnamedSetting(local);
        } else if (nameArgument > 0) {
            int isLocal = local ? BoundSetting.ALWAYS_LOCAL : Math.max(localArgument, BoundSetting.MAYBE_SESSION);
            findings.boundSetting(new BoundSetting(null, nameArgument, isLocal));
        } else if (localArgument > 0) {
            findings.boundSetting(new BoundSetting(name.toLowerCase(), 0, localArgument));
        } else {
            findings.setting(name, local);
        }
    }
}
