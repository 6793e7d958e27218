package pgring.dynamic;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgring.dynamic.Fragment.Choice;
import pgring.dynamic.Fragment.Hole;
import pgring.dynamic.Fragment.Joined;
import pgring.dynamic.Fragment.Text;

/** Fills in the placeholders of a text, as format and replace do. */
final class Templates {
    private static final Pattern PLACEHOLDER = Pattern.compile("%(?:%|(?:(\\d{1,4})\\$)?-?\\d*+([sIL]))?");

    /** Such as {@code {table}}. The scanner takes no word around it for a whole name. */
    private static final Pattern MARKER = Pattern.compile("\\$?[{<%#@:\\[]{1,3}+\\w{1,63}+[}>%#@\\]]{0,3}+");

    private static final int LOST = -1;

    private final List<Fragment> arguments;
    private final Fragment anyArgument;

    /** The argument that the next placeholder takes, from 0, if that is known. */
    private int next;

    private Templates(List<Fragment> arguments) {
        this.arguments = arguments.stream().map(Fragment::shared).toList();
        anyArgument = Fragment.oneOf(this.arguments);
    }

    /** With {@code inOrder}, each argument is one of the call's. Otherwise any may be at any position. */
    static Fragment format(Fragment template, List<Fragment> arguments, boolean inOrder) {
        return new Choice(1, work -> List.of(new Templates(arguments).fillAll(template, inOrder, work)));
    }

    static boolean isMarker(String pattern) {
        return MARKER.matcher(pattern).matches();
    }

    static Fragment replace(Fragment template, String marker, Fragment replacement) {
        Fragment value = Fragment.shared(replacement);
        // A change of case is not followed.
        Pattern anyCase = Pattern.compile(marker, Pattern.LITERAL | Pattern.CASE_INSENSITIVE);
        View view = new View(leaf -> leaf instanceof Text text ? replaceIn(text, anyCase, value) : leaf);
        return mayHold(view.of(template), value);
    }

    private Fragment fillAll(Fragment template, boolean inOrder, Work work) {
        List<Fragment> filled = new ArrayList<>();
        next = inOrder ? 0 : LOST;
        View anywhere = new View(this::fillAnywhere);
        for (Fragment part : template instanceof Joined joined ? joined.parts() : List.of(template)) {
            if (part instanceof Text text && next != LOST && !work.isTooMuch()) {
                work.addCharacters(text.to() - text.from());
                filled.add(fill(text));
            } else {
                next = part == Hole.NAME || part == Hole.QUOTED_NAME ? next : LOST;
                filled.add(anywhere.of(part));
            }
        }
        return new Joined(filled);
    }

    private static Fragment replaceIn(Text text, Pattern marker, Fragment value) {
        List<Fragment> parts = new ArrayList<>();
        int from = text.from();
        for (Matcher found = marker.matcher(text.source()).region(from, text.to()); found.find(); from = found.end()) {
            parts.add(new Text(text.source(), from, found.start()));
            parts.add(value);
        }
        parts.add(new Text(text.source(), from, text.to()));
        return parts.size() == 1 ? text : new Joined(parts);
    }

    /** The text may have a placeholder that no string shows. Behind a NULL, the value is judged by itself. */
    private static Fragment mayHold(Fragment text, Fragment value) {
        return Fragment.oneOf(text, Fragment.joined(Hole.NULL, value));
    }

    private Fragment fillAnywhere(Fragment leaf) {
        return switch (leaf) {
            case Text text -> fill(text);
            case Hole.NAME, Hole.QUOTED_NAME -> leaf;
            default -> mayHold(leaf, anyArgument);
        };
    }

    private Fragment fill(Text text) {
        List<Fragment> parts = new ArrayList<>();
        Matcher found = PLACEHOLDER.matcher(text.source()).region(text.from(), text.to());
        int from = text.from();
        while (found.find()) {
            boolean isPercent = found.group().equals("%%");
            parts.add(new Text(text.source(), from, found.start()));
            from = isPercent ? found.end() - 1 : found.end();
            if (!isPercent) {
                parts.add(found.group(2) == null ? Hole.UNKNOWN : valueOf(found));
            }
        }
        parts.add(new Text(text.source(), from, text.to()));
        return new Joined(parts);
    }

    private Fragment valueOf(Matcher placeholder) {
        int index = placeholder.group(1) == null || next == LOST ? next : Integer.parseInt(placeholder.group(1)) - 1;
        next = next == LOST ? LOST : index + 1;
        return switch (placeholder.group(2)) {
            case "I" -> Hole.QUOTED_NAME;
            case "L" -> Hole.QUOTED_TEXT;
            default -> Fragment.orEmpty(index >= 0 && index < arguments.size() ? arguments.get(index) : anyArgument);
        };
    }
}
