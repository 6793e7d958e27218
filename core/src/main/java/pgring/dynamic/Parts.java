package pgring.dynamic;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgring.dynamic.Fragment.Argument;
import pgring.dynamic.Fragment.Elements;
import pgring.dynamic.Fragment.Hole;
import pgring.dynamic.Fragment.Joined;
import pgring.dynamic.Fragment.Row;
import pgring.dynamic.Fragment.Text;

/** What can be taken out of a value: any stretch of its text, the text without its edges, an element or a column. */
final class Parts {
    private static final Pattern ONE_NAME = Pattern.compile("[\\w$.\"\\x{80}-\\x{1ff}]*+");
    private static final Pattern NO_CALL = Pattern.compile("[^();]*+");
    private static final Pattern ARRAY_OF_NAMES = Pattern.compile("\\{(?:\\s*+[\\w$.]++\\s*+[,}])++");

    /** The columns of the catalog that hold SQL, and those that hold any text. The others hold names and numbers. */
    private static final Pattern DEFINITION = Pattern.compile(
            ".*def|.*definition|.*default|.*_expression|action_statement|action_condition|check_clause|qual|with_check");

    private static final Pattern FREE_TEXT = Pattern.compile(
            "prosrc|routine_definition|query|application_name|description|.*config|.*options|option_value|tgargs|extcondition");

    /** A longer string is taken to be all signs, which errs towards a finding and spares reading it. */
    private static final int LONGEST_CHECKED = 256;

    private Parts() {}

    /** Any of its characters in any order. Its words become others, and what was quoted may be bare. */
    static Fragment cut(Fragment value) {
        return new View(Parts::cutLeaf).of(value);
    }

    /** Without those signs at its start or at its end. */
    static Fragment trimmed(Fragment value, String signs, boolean atStart) {
        return new View(leaf -> leaf instanceof Text text ? trimmedText(text, signs, atStart) : leaf) {
            @Override
            Fragment apply(Fragment whole) {
                if (!(whole instanceof Joined joined)) {
                    return super.apply(whole);
                }
                List<Fragment> parts = atStart ? joined.parts() : joined.parts().reversed();
                List<Fragment> options = new ArrayList<>();
                // A part may be all signs, and then the next is trimmed too.
                for (int i = 0; i < parts.size() && (i == 0 || mayVanish(parts.get(i - 1), signs)); i++) {
                    List<Fragment> inner = parts.subList(i + 1, parts.size());
                    Joined rest = new Joined(atStart ? inner : inner.reversed());
                    Fragment edge = of(parts.get(i));
                    options.add(atStart ? Fragment.joined(edge, rest) : Fragment.joined(rest, edge));
                }
                return Fragment.oneOf(options);
            }
        }.of(value);
    }

    /** Without its last characters, as where a loop has left one separator too many. They must be those of one string. */
    static Fragment shortened(Fragment value, int count) {
        View lastPart = shortening(count, Hole.UNKNOWN, null);
        return shortening(count, Fragment.EMPTY, lastPart).of(value);
    }

    /** Those of an array, or of the text of one. */
    static Fragment elements(Fragment array) {
        if (array instanceof Elements elements) {
            return Fragment.shared(elements.each());
        }
        return new View(Parts::elementsOfLeaf) {
            @Override
            Fragment apply(Fragment value) {
                return value instanceof Elements elements ? elements.each() : super.apply(value);
            }
        }.of(array);
    }

    static Fragment column(Fragment ofRow, String name) {
        return new View(leaf -> leaf == Hole.CATALOG_ROW ? ofCatalog(name) : cutLeaf(leaf)) {
            @Override
            Fragment apply(Fragment value) {
                if (!(value instanceof Row row)) {
                    return super.apply(value);
                }
                List<Fragment> found = new ArrayList<>();
                for (int i = 0; i < row.labels().size(); i++) {
                    String label = row.labels().get(i);
                    if (label.equals(Row.STAR)) {
                        found.add(of(row.values().get(i)));
                    } else if (label.equals(name) || label.equals(Row.ANY_NAME)) {
                        found.add(row.values().get(i));
                    }
                }
                return found.isEmpty() ? Hole.UNKNOWN : Fragment.oneOf(found);
            }
        }.of(ofRow);
    }

    private static boolean mayVanish(Fragment part, String signs) {
        return part instanceof Text text
                ? text.to() - text.from() > LONGEST_CHECKED
                        || trimmedText(text, signs, true).value().isEmpty()
                : !(part instanceof Hole);
    }

    private static View shortening(int count, Fragment ifTooShort, @Nullable View ofLastPart) {
        return new View(leaf -> !(leaf instanceof Text text)
                ? cutLeaf(leaf)
                : text.to() - text.from() < count ? ifTooShort : upTo(text, text.to() - count)) {
            @Override
            Fragment apply(Fragment value) {
                if (!(value instanceof Joined joined) || joined.parts().isEmpty()) {
                    return super.apply(value);
                }
                List<Fragment> parts = new ArrayList<>(joined.parts());
                parts.add(requireNonNullElse(ofLastPart, this).of(parts.removeLast()));
                return new Joined(parts);
            }
        };
    }

    /** A word that loses its end becomes another. */
    private static Fragment upTo(Text text, int end) {
        if (text.source().substring(end, text.to()).chars().anyMatch(b -> b >= 0x80)) {
            // The text has bytes, where PostgreSQL counts characters.
            return Hole.UNKNOWN;
        }
        Text rest = new Text(text.source(), text.from(), end);
        boolean splitsWord = end > text.from()
                && Position.isInWord(text.source().charAt(end - 1))
                && Position.isInWord(text.source().charAt(end));
        return splitsWord ? Fragment.joined(rest, Hole.NAME) : rest;
    }

    private static Fragment cutLeaf(Fragment leaf) {
        return switch (leaf) {
            case Text text when text.from() == text.to() -> leaf;
            case Text text when ONE_NAME.matcher(text.value()).matches() -> Hole.NAME;
            case Text text when NO_CALL.matcher(text.value()).matches() -> Hole.WORDS;
            case Argument argument -> new Argument(argument.splices() | Splices.CUT);
            case Hole.NAME, Hole.WORDS -> leaf;
            default -> Hole.UNKNOWN;
        };
    }

    private static Text trimmedText(Text text, String signs, boolean atStart) {
        int from = text.from();
        int to = text.to();
        while (from < to && signs.indexOf(text.source().charAt(atStart ? from : to - 1)) >= 0) {
            from += atStart ? 1 : 0;
            to -= atStart ? 0 : 1;
        }
        return new Text(text.source(), from, to);
    }

    private static Fragment elementsOfLeaf(Fragment leaf) {
        String literal = leaf instanceof Text text ? text.value() : "";
        return literal.equals("{}")
                ? Hole.NULL
                : ARRAY_OF_NAMES.matcher(literal).matches() ? Hole.NAME : cutLeaf(leaf);
    }

    private static Hole ofCatalog(String column) {
        return FREE_TEXT.matcher(column).matches()
                ? Hole.UNKNOWN
                : DEFINITION.matcher(column).matches() ? Hole.DEFINITION : Hole.NAME;
    }
}
