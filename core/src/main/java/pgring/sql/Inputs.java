package pgring.sql;

import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Finds what can become a part of the text that the expressions of one statement give. What it does not understand is unknown. */
final class Inputs {
    /** Their results are numbers, times, quoted, or spelled by PostgreSQL from its catalog. */
    private static final Set<String> SEALING = words("""
            quote_ident quote_literal quote_nullable count length char_length array_length array_lower array_upper cardinality
            abs ceil floor round trunc extract date_part date_trunc make_date md5 to_hex exists nextval random gen_random_uuid
            txid_current pg_backend_pid to_regclass format_type pg_typeof pg_get_constraintdef pg_get_functiondef
            pg_get_function_arguments pg_get_function_identity_arguments pg_get_indexdef pg_get_serial_sequence
            pg_get_triggerdef pg_get_userbyid pg_get_viewdef""");

    /** Their results can have words that their arguments lack. */
    private static final Set<String> DECODING = words("chr convert_from decode encode reverse translate");

    private static final Set<String> HARMLESS = words("""
            all and array as collate current_catalog current_date current_role current_schema current_timestamp current_user
            default distinct else end false for from in into is not null or select session_user strict union tg_level tg_name
            tg_op tg_relid tg_relname tg_table_name tg_table_schema tg_tag tg_when then true variadic
            at both leading placing precision tg_nargs time trailing varying without zone""");

    /** Whatever they give may be any code. */
    private static final Set<String> FREE_TEXT =
            words("execute prosrc regprocedure returning routine_definition table");

    /** PL/pgSQL's own variables that can hold any text. */
    private static final Set<String> DATA = words("new old sqlerrm");

    /** Characters up to this are white space, quotes and signs. */
    private static final int LAST_SIGN = '\'';

    private final Pieces code;
    private final FromItems tables;
    private final Variables variables;

    /** For a piece that starts an argument which a format quotes, where that ends. */
    private final int[] quotedUntil;

    Inputs(Pieces code, FromItems tables, Variables variables) {
        this.code = code;
        this.tables = tables;
        this.variables = variables;
        quotedUntil = new int[code.size()];
    }

    Variables.Value of(int from, int to) {
        Set<String> used = new HashSet<>();
        long sources = 0;
        for (int i = from; i < to; ) {
            int next = pastUnused(i);
            if (next == i && at(i).token() == Token.STRING) {
                sources |= ofString(i);
            } else if (next == i && at(i).isName()) {
                sources |= ofName(i, used, tables.areKnownWithin(from, to));
            } else if (next == i && tables.readRows() && mayBeStar(i)) {
                sources |= Sources.UNKNOWN;
            }
            i = Math.max(next, i + 1);
        }
        return new Variables.Value(used, sources);
    }

    private boolean mayBeStar(int i) {
        Piece next = at(i + 1);
        return at(i).token() == Token.OTHER
                && at(i).word().isEmpty()
                && (next.equals(Piece.END)
                        || next.token() == Token.COMMA
                        || next.token() == Token.SHUT
                        || next.is("from")
                        || next.is("into"));
    }

    /** The operator that joins two strings is two pieces. */
    private long ofString(int i) {
        boolean splitsAWord = (at(i).sources() & Sources.STARTS_IN_WORD) != 0
                && (at(i - 3).sources() & Sources.ENDS_IN_WORD) != 0
                && at(i - 1).token() == Token.OTHER;
        return at(i).sources() | (splitsAWord ? Sources.UNKNOWN : 0);
    }

    private long ofName(int i, Set<String> used, boolean columnsAreKnown) {
        Piece name = at(i);
        if (FREE_TEXT.contains(name.word())) {
            return Sources.UNKNOWN;
        }
        boolean isField = at(i - 1).token() == Token.DOT;
        if (at(i + 1).token() == Token.OPEN && !HARMLESS.contains(name.word())) {
            return !isOwnFunction(i) ? Sources.UNKNOWN : name.is("format") ? 0 : Sources.ASSEMBLED;
        }
        boolean mayBeColumn = tables.readRows()
                && tables.exist()
                && (variables.yieldToColumns() || at(i + 1).token() == Token.DOT);
        if (variables.has(name.word()) && !mayBeColumn) {
            if (variables.isPlain(name.word())) {
                return 0;
            }
            used.add(name.word());
            return Sources.ASSEMBLED;
        }
        if (name.token() == Token.PARAMETER) {
            return Variables.sourceOf(name.word());
        }
        if (name.is("tg_argv")) {
            return Effect.spliced(0);
        }
        boolean isType = at(i + 1).token() == Token.STRING
                || at(i - 1).token() == Token.AS
                || (at(i - 1).token() == Token.COLON && at(i - 2).token() == Token.COLON);
        boolean isLabel = at(i + 1).token() == Token.ARROW || name.token() == Token.PG_CATALOG;
        boolean isCatalogsColumn = columnsAreKnown && !DATA.contains(name.word());
        return isField || isType || isLabel || isCatalogsColumn || HARMLESS.contains(name.word()) ? 0 : Sources.UNKNOWN;
    }

    /** Whether a built-in function is called whose result has only what its arguments have. */
    private boolean isOwnFunction(int i) {
        return !isInUserSchema(i)
                && !DECODING.contains(at(i).word())
                && !at(i).is("quote_ident")
                && (at(i).token().isHarmlessBeforeParenthesis || FromItems.isCatalog(at(i)));
    }

    private boolean isInUserSchema(int i) {
        return at(i - 1).token() == Token.DOT && at(i - 2).token() != Token.PG_CATALOG;
    }

    /** Past a condition, or a value that is quoted or is no text, if one starts here. */
    private int pastUnused(int i) {
        Piece piece = at(i);
        if (quotedUntil[i] > i) {
            return quotedUntil[i];
        }
        if (piece.isKeyword("case") || piece.isKeyword("when")) {
            return nextOf(Token.THEN, i);
        }
        // Of a user's tables any column is unknown, so only what a query selects counts.
        if (piece.isKeyword("where")
                || (piece.is("order") && at(i + 1).is("by"))
                || (tables.readRows() && (tables.startAt(i) || piece.token() == Token.WITH))) {
            return nextOf(Token.QUERY, i);
        }
        if (!piece.opens() && !piece.isName()) {
            return i;
        }
        int end = code.after(i);
        boolean isCall = piece.isName() && at(end).token() == Token.OPEN && !HARMLESS.contains(piece.word());
        if (piece.isName() && at(i - 1).token() != Token.DOT) {
            while (at(end).token() == Token.DOT || at(end).token() == Token.OPEN_BRACKET) {
                end = at(end).token() == Token.DOT ? end + 2 : code.after(end);
            }
        }
        end = isCall ? code.after(i + 1) : end;
        if (at(end).token() == Token.COLON && at(end + 1).token() == Token.COLON && Variables.isPlain(code, end + 2)) {
            return end + 3;
        }
        return isCall && !isInUserSchema(i) && seals(i, end) ? end : i;
    }

    /** Finds the next such token at this depth. The end of the group or of the query stops it too. */
    private int nextOf(Token wanted, int start) {
        int i = start + 1;
        while (i < code.size()
                && at(i).token() != Token.SHUT
                && at(i).token() != wanted
                && !at(i).is("returning")
                && !at(i).is("union")) {
            i = code.after(i);
        }
        return i;
    }

    /** Whether the call's result is no free text. Otherwise it notes the arguments that do not count. */
    private boolean seals(int call, int end) {
        Piece function = at(call);
        if (function.is("format") || function.is("to_char")) {
            noteQuotedArguments(call);
        }
        boolean isCalled = (at(call - 3).sources() & Sources.CALL_FOLLOWS) != 0
                && at(end).token() == Token.OTHER
                && at(end + 2).isName();
        if (function.is("quote_ident") && isCalled) {
            // What follows the name may be its arguments.
            return false;
        }
        String character = at(call + 2).word();
        return SEALING.contains(function.word())
                || (function.token() == Token.CAST
                        && at(end - 3).token() == Token.AS
                        && Variables.isPlain(code, end - 2))
                || (function.is("chr")
                        && end == call + 4
                        && character.matches("\\d{1,2}")
                        && Integer.parseInt(character) <= LAST_SIGN);
    }

    private void noteQuotedArguments(int call) {
        List<Integer> starts = code.argumentsOf(call + 1);
        long raw = ~1L;
        if (at(call).is("format")) {
            raw = 1;
            for (int i = starts.getFirst(); i < starts.get(1) - 1; i++) {
                // Of several strings, each counts its placeholders from the first argument.
                boolean isAlone = starts.get(1) - starts.getFirst() == 2;
                raw |= at(i).isName() ? -1 : isAlone || at(i).rawArguments() == 0 ? at(i).rawArguments() : -1;
            }
        }
        for (int n = 0; n < Math.min(starts.size() - 1, Long.SIZE); n++) {
            int start = starts.get(n);
            if ((raw & (1L << n)) == 0 && start < code.size() && !(at(start).is("variadic") && raw != 1)) {
                quotedUntil[start] = starts.get(n + 1) - 1;
            }
        }
    }

    private Piece at(int index) {
        return code.at(index);
    }

    private static Set<String> words(String list) {
        return Set.of(list.split("\\s+", -1));
    }
}
