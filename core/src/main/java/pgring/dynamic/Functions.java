package pgring.dynamic;

import static pgring.dynamic.Fragment.joined;
import static pgring.dynamic.Fragment.oneOf;
import static pgring.dynamic.Fragment.repeated;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import pgring.dynamic.Fragment.Elements;
import pgring.dynamic.Fragment.Hole;
import pgring.dynamic.Fragment.Joined;
import pgring.dynamic.Fragment.OrElse;
import pgring.dynamic.Fragment.Text;
import pgring.dynamic.Pieces.Range;

/** What PostgreSQL's own functions make of their arguments. The result of any other is unknown. */
final class Functions {
    /** They give numbers, times or names, whatever they are given. */
    private static final Set<String> PLAIN = Piece.words("""
            abs age array_length array_lower array_position array_upper avg bool_and bool_or cardinality ceil ceiling
            char_length clock_timestamp count current_database current_schema currval date_part date_trunc div exists extract
            floor format_type gen_random_uuid generate_series generate_subscripts hashtext length make_date make_interval md5
            mod nextval now pg_backend_pid pg_get_serial_sequence pg_get_userbyid pg_typeof position power random round
            row_number strpos sum to_date to_hex to_regclass to_regtype to_timestamp trunc txid_current""");

    private static final Set<String> DEFINITIONS = Piece.words("""
            pg_get_constraintdef pg_get_expr pg_get_function_arguments pg_get_function_identity_arguments
            pg_get_function_result pg_get_functiondef pg_get_indexdef pg_get_partkeydef pg_get_ruledef
            pg_get_statisticsobjdef pg_get_triggerdef pg_get_viewdef""");

    /** They give some of the characters of their first argument. */
    private static final Set<String> CUTTING = Piece.words("""
            json_array_elements json_array_elements_text json_each json_each_text json_extract_path_text json_object_keys
            jsonb_array_elements jsonb_array_elements_text jsonb_each jsonb_each_text jsonb_extract_path_text
            jsonb_object_keys left regexp_match regexp_matches regexp_split_to_array regexp_split_to_table regexp_substr
            reverse right split_part string_to_table substr substring""");

    /** Between or behind the arguments of an aggregate, or of a function with a syntax of its own. */
    private static final Set<String> SEPARATORS = Piece.words(", from for similar");

    private static final Set<String> PREFIXES = Piece.words("distinct all variadic");
    private static final Set<String> LENGTHS = Piece.words("length char_length");
    private static final Set<String> SIDES = Piece.words("both leading trailing");

    /** To trim these leaves words, quotes and calls whole. */
    private static final Pattern SEPARATING_SIGNS = Pattern.compile("[\\s,;|+=]{0,16}+");

    private static final int LAST_ASCII = 127;

    private final Pieces code;
    private final Values values;

    Functions(Pieces code, Values values) {
        this.code = code;
        this.values = values;
    }

    /** For the call whose name starts here. */
    Fragment resultOf(int start) {
        int open = code.afterName(start);
        boolean isOwn =
                open == start + 1 || (open == start + 3 && code.at(start).text().equals("pg_catalog"));
        String name = isOwn ? code.at(open - 1).text() : "";
        Range inside = code.inside(open);
        if (PLAIN.contains(name) || DEFINITIONS.contains(name)) {
            return PLAIN.contains(name) ? Hole.NAME : Hole.DEFINITION;
        }
        return switch (name) {
            case "quote_ident" -> Hole.QUOTED_NAME;
            case "quote_literal", "quote_nullable" -> Hole.QUOTED_TEXT;
            case "cast" -> cast(inside);
            case "chr" -> character(inside);
            case "trim" -> trim(inside);
            default -> ofArguments(name, argumentsIn(inside));
        };
    }

    private Fragment ofArguments(String name, List<Range> all) {
        if (all.isEmpty()) {
            return Hole.UNKNOWN;
        }
        if (CUTTING.contains(name)) {
            int dropped = droppedAtEnd(name, all);
            return dropped > 0 ? Parts.shortened(at(all, 0), dropped) : Parts.cut(at(all, 0));
        }
        return switch (name) {
            case "lower", "upper", "initcap" -> at(all, 0);
            case "min", "max", "any_value", "nullif" -> oneOf(at(all, 0), Hole.NULL);
            case "coalesce", "greatest", "least" -> oneOf(from(all, 0));
            case "to_char" -> Parts.cut(at(all, 1));
            case "format" -> Templates.format(at(all, 0), from(all, 1), !isVariadic(all));
            case "concat" -> concat(Fragment.EMPTY, from(all, 0), isVariadic(all));
            case "concat_ws" -> concat(at(all, 0), from(all, 1), isVariadic(all));
            case "string_agg" -> oneOf(repeated(at(all, 0), Fragment.orEmpty(at(all, 1))), Hole.NULL);
            case "repeat" -> oneOf(repeated(at(all, 0), Fragment.EMPTY), Fragment.EMPTY);
            case "array_to_string" ->
                oneOf(repeated(oneOf(Parts.elements(at(all, 0)), at(all, 2)), at(all, 1)), Fragment.EMPTY);
            case "unnest" -> Parts.elements(oneOf(from(all, 0)));
            case "array_agg" -> new Elements(at(all, 0));
            case "array_append" -> new Elements(oneOf(Parts.elements(at(all, 0)), at(all, 1)));
            case "array_prepend" -> new Elements(oneOf(at(all, 0), Parts.elements(at(all, 1))));
            case "array_cat" -> new Elements(Parts.elements(oneOf(from(all, 0))));
            case "array_remove" -> new Elements(Parts.elements(at(all, 0)));
            case "string_to_array" -> new Elements(Parts.cut(at(all, 0)));
            case "ltrim", "rtrim", "btrim" ->
                trimmed(
                        at(all, 0),
                        all.size() > 1 ? at(all, 1) : Text.of(" "),
                        !name.equals("rtrim"),
                        !name.equals("ltrim"));
            case "lpad", "rpad" -> mixed(at(all, 0), all.size() > 2 ? at(all, 2) : Text.of(" "));
            case "translate", "regexp_replace" -> mixed(at(all, 0), at(all, 2));
            case "replace" ->
                at(all, 1) instanceof Text pattern && Templates.isMarker(pattern.value())
                        ? Templates.replace(at(all, 0), pattern.value(), at(all, 2))
                        : mixed(at(all, 0), at(all, 2));
            default -> Hole.UNKNOWN;
        };
    }

    /** The n of {@code left(s, -n)}, {@code left(s, length(s) - n)} and {@code substr(s, 1, length(s) - n)}, or 0. */
    private int droppedAtEnd(String name, List<Range> all) {
        Range text = all.getFirst();
        Range length = all.getLast();
        boolean keepsStart = name.equals("left")
                ? all.size() == 2
                : name.startsWith("substr") && all.size() == 3 && numberIn(all.get(1)) == 1;
        boolean isOwnLength = code.at(length.from()).isAny(LENGTHS)
                && text.to() == text.from() + 1
                && code.after(length.from() + 1) == length.from() + 4
                && code.at(length.from() + 2).equals(code.at(text.from()));
        int minus = isOwnLength ? length.from() + 4 : length.from();
        return keepsStart && code.at(minus).is("-") ? numberIn(new Range(minus + 1, length.to())) : 0;
    }

    /** Or 0, if that is anything but a short whole number. */
    private int numberIn(Range range) {
        Piece number = code.at(range.from());
        boolean isNumber = number.kind() == Piece.Kind.NUMBER && range.to() == range.from() + 1;
        return isNumber && !number.text().isEmpty() ? Integer.parseInt(number.text()) : 0;
    }

    private List<Range> argumentsIn(Range inside) {
        int end = code.find(inside.from(), inside.to(), i -> code.at(i).is("order"));
        return code.split(new Range(inside.from(), end), i -> code.at(i).isAny(SEPARATORS));
    }

    /** An argument that is left out adds nothing. */
    private Fragment at(List<Range> arguments, int index) {
        if (index >= arguments.size()) {
            return Hole.NULL;
        }
        Range range = arguments.get(index);
        Piece first = code.at(range.from());
        Fragment value = values.of(first.isAny(PREFIXES) ? new Range(range.from() + 1, range.to()) : range);
        return first.is("variadic") ? Parts.elements(value) : value;
    }

    private List<Fragment> from(List<Range> arguments, int first) {
        List<Fragment> rest = new ArrayList<>();
        for (int i = first; i < arguments.size(); i++) {
            rest.add(at(arguments, i));
        }
        return rest;
    }

    private boolean isVariadic(List<Range> arguments) {
        return code.at(arguments.getLast().from()).is("variadic");
    }

    private static Fragment concat(Fragment between, List<Fragment> arguments, boolean inAnyOrder) {
        Fragment separator = Fragment.shared(between);
        if (inAnyOrder) {
            return oneOf(repeated(oneOf(arguments), separator), Fragment.EMPTY);
        }
        if (between.equals(Fragment.EMPTY)) {
            return new Joined(
                    arguments.stream().<Fragment>map(Fragment::orEmpty).toList());
        }
        Fragment all = Fragment.EMPTY;
        Fragment withSeparators = Fragment.EMPTY;
        // The first that is not NULL has no separator in front of it.
        for (Fragment argument : arguments.reversed()) {
            Fragment next = Fragment.shared(argument);
            all = new OrElse(joined(next, withSeparators), all);
            withSeparators = oneOf(joined(Fragment.orEmpty(joined(separator, next)), withSeparators));
        }
        return all;
    }

    /** The characters of both, in any order. */
    private static Fragment mixed(Fragment some, Fragment more) {
        return repeated(Parts.cut(oneOf(some, more)), Fragment.EMPTY);
    }

    private Fragment cast(Range inside) {
        int as = code.find(inside.from(), inside.to(), i -> code.at(i).is("as"));
        return Type.cast(values.of(new Range(inside.from(), as)), code, as + 1);
    }

    /** The scanner has not seen it, so a letter counts as computed. */
    private Fragment character(Range inside) {
        int number = numberIn(inside);
        if (number == 0 || number > LAST_ASCII) {
            return Hole.UNKNOWN;
        }
        char character = (char) number;
        return Character.isLetter(character) ? Hole.NAME : Text.of(String.valueOf(character));
    }

    /** Either {@code trim([side] [signs] FROM text)}, or {@code trim([side] [FROM] text [, signs])}. */
    private Fragment trim(Range inside) {
        Piece side = code.at(inside.from());
        int start = side.isAny(SIDES) ? inside.from() + 1 : inside.from();
        List<Range> all = argumentsIn(new Range(code.at(start).is("from") ? start + 1 : start, inside.to()));
        if (all.isEmpty() || all.size() > 2) {
            return Hole.UNKNOWN;
        }
        int text = code.at(all.getFirst().to()).is("from") ? 1 : 0;
        Fragment signs = all.size() == 2 ? at(all, 1 - text) : Text.of(" ");
        return trimmed(at(all, text), signs, !side.is("trailing"), !side.is("leading"));
    }

    private static Fragment trimmed(Fragment value, Fragment signs, boolean atStart, boolean atEnd) {
        if (!(signs instanceof Text text)
                || !SEPARATING_SIGNS.matcher(text.value()).matches()) {
            return Parts.cut(value);
        }
        Fragment rest = atStart ? Parts.trimmed(value, text.value(), true) : value;
        return atEnd ? Parts.trimmed(rest, text.value(), false) : rest;
    }
}
