package pgring.dynamic;

import java.util.Set;
import pgring.dynamic.Fragment.Elements;
import pgring.dynamic.Fragment.Hole;
import pgring.dynamic.Fragment.Text;

/** What the type of a variable or a cast says about a value's text. */
enum Type {
    /** Its text is no code, whatever it was made from. */
    PLAIN,
    TEXT,
    /** JSON, or text of a limited length. */
    CUT,
    ARRAY,
    /** Its columns have the names that its query gives them. */
    RECORD,
    /** A routine's name with the types of its arguments, which reads like a call. */
    SIGNATURE,
    /** It holds the rows of the query that it was opened for. */
    CURSOR,
    /** For an alias of a trigger's row, which changes under its own name too. */
    DATA,
    OTHER;

    static final Fragment A_SIGNATURE = Fragment.joined(Hole.NAME, Text.of("("), Hole.WORDS, Text.of(")"));

    private static final Set<String> PLAIN_NAMES = Piece.words("""
            bigint bool boolean date decimal double float float4 float8 inet int int2 int4 int8 integer interval numeric oid
            real regclass regnamespace regproc regrole regtype smallint time timestamp timestamptz uuid""");

    private static final Set<String> LATER_WORDS = Piece.words("array varying precision with without time zone");

    /** The type whose name starts here. */
    static Type at(Pieces code, int start) {
        int first =
                code.at(start).text().equals("pg_catalog") && code.at(start + 1).is(".") ? start + 2 : start;
        int end = endOf(code, start);
        String name = code.at(first).text();
        if (!code.at(first).isName() || code.at(end).is("%")) {
            return OTHER;
        }
        boolean isBare = !code.at(first + 1).is(".");
        if (isBare && PLAIN_NAMES.contains(name)) {
            return PLAIN;
        }
        boolean isText = name.equals("text")
                || name.equals("varchar")
                || name.equals("name")
                || (name.equals("character") && code.at(first + 1).is("varying"));
        if (code.at(end - 1).is("]") || code.at(end - 1).is("array")) {
            return isBare && isText ? ARRAY : OTHER;
        }
        return switch (isBare ? name : "") {
            case "record" -> RECORD;
            case "refcursor" -> CURSOR;
            case "regprocedure" -> SIGNATURE;
            case "json", "jsonb" -> CUT;
            default -> !isBare || !isText ? OTHER : hasLength(code, start) ? CUT : TEXT;
        };
    }

    static int endOf(Pieces code, int start) {
        int end = code.afterName(start);
        while (code.at(end).isAny(LATER_WORDS)
                || code.at(end).is("(")
                || code.at(end).is("[")) {
            end = code.after(end);
        }
        return end;
    }

    /** The value as a cast to the type whose name starts here gives it. Unlike an assignment, a cast cuts what is too long. */
    static Fragment cast(Fragment value, Pieces code, int start) {
        Type type = at(code, start);
        return type == ARRAY && hasLength(code, start) ? Hole.UNKNOWN : type.cast(value);
    }

    private static boolean hasLength(Pieces code, int start) {
        int end = endOf(code, start);
        return code.find(start, end, i -> code.at(i).is("(")) < end;
    }

    private Fragment cast(Fragment value) {
        return switch (this) {
            case PLAIN -> Hole.NAME;
            case TEXT -> value instanceof Elements ? Fragment.shared(value) : value;
            case CUT -> Parts.cut(value);
            case ARRAY -> new Elements(Parts.elements(value));
            case SIGNATURE -> A_SIGNATURE;
            case RECORD, CURSOR, DATA, OTHER -> Hole.UNKNOWN;
        };
    }
}
