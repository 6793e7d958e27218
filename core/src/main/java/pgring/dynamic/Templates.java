package pgring.dynamic;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgring.dynamic.Fragment.Argument;
import pgring.dynamic.Fragment.Hole;
import pgring.dynamic.Fragment.Joined;
import pgring.dynamic.Fragment.OrEmpty;
import pgring.dynamic.Fragment.Text;

/** Fills in the placeholders of a text, as format and replace do. */
final class Templates {
    private static final Pattern PLACEHOLDER = Pattern.compile("%(?:%|(?:(\\d{1,4})\\$)?-?\\d*+([sIL]))?");

    /** Such as {@code {table}}. The scanner takes no word around it for a whole name. */
    private static final Pattern MARKER = Pattern.compile("[{<%#@\\[]{1,3}+\\w++[}>%#@\\]]{1,3}+");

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
        Templates call = new Templates(arguments);
        List<Fragment> filled = new ArrayList<>();
        call.next = inOrder ? 0 : LOST;
        for (Fragment part : template instanceof Joined joined ? joined.parts() : List.of(template)) {
            if (part instanceof Text text && call.next != LOST) {
                filled.add(call.fill(text));
            } else {
                call.next = part instanceof Hole ? call.next : LOST;
                filled.add(new View(call::fillAnywhere).of(part));
            }
        }
        return new Joined(filled);
    }

    static boolean isMarker(String pattern) {
        return MARKER.matcher(pattern).matches();
    }

    static Fragment replace(Fragment template, String marker, Fragment replacement) {
        Fragment value = Fragment.shared(replacement);
        return new View(leaf -> switch (leaf) {
                    case Text text -> replaceIn(text, marker, value);
                    case Argument _ -> mayHold(leaf, value);
                    default -> leaf;
                })
                .of(template);
    }

    private static Fragment replaceIn(Text text, String marker, Fragment value) {
        List<Fragment> parts = new ArrayList<>();
        int from = text.from();
        for (int at; (at = text.source().indexOf(marker, from, text.to())) >= 0; from = at + marker.length()) {
            parts.add(new Text(text.source(), from, at));
            parts.add(value);
        }
        parts.add(new Text(text.source(), from, text.to()));
        return parts.size() == 1 ? text : new Joined(parts);
    }

    /** The argument may have a placeholder. So the value is judged as an operand, and the NULL keeps it from what follows. */
    private static Fragment mayHold(Fragment argument, Fragment value) {
        return Fragment.oneOf(argument, Fragment.joined(Text.of(","), value, Hole.NULL));
    }

    private Fragment fillAnywhere(Fragment leaf) {
        return switch (leaf) {
            case Text text -> fill(text);
            case Argument _ -> mayHold(leaf, anyArgument);
            default -> leaf;
        };
    }

    private Fragment fill(Text text) {
        List<Fragment> parts = new ArrayList<>();
        Matcher found = PLACEHOLDER.matcher(text.source()).region(text.from(), text.to());
        int from = text.from();
        for (; found.find(); from = found.end()) {
            boolean isPercent = found.group().equals("%%");
            parts.add(new Text(text.source(), from, isPercent ? found.start() + 1 : found.start()));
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
            default -> new OrEmpty(index >= 0 && index < arguments.size() ? arguments.get(index) : anyArgument);
        };
    }
}
