package pgring.dynamic;

import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import pgring.dynamic.Fragment.Argument;
import pgring.dynamic.Fragment.Choice;
import pgring.dynamic.Fragment.Elements;
import pgring.dynamic.Fragment.Hole;
import pgring.dynamic.Fragment.Joined;
import pgring.dynamic.Fragment.OrElse;
import pgring.dynamic.Fragment.Row;
import pgring.dynamic.Fragment.Text;
import pgring.dynamic.Position.Kind;
import pgring.dynamic.Position.Place;

/** Reads every text that some fragments can be, for a word that decides what runs and that the scanner has not seen whole. */
public final class BuiltSql {
    /** A value that has gone through more steps is unknown. */
    private static final int MAX_DEPTH = 1000;

    /** SQL that is run, or is given to a routine with these {@link Splices}. */
    record Run(Fragment sql, long splices) {}

    private record Visit(Fragment fragment, Position from) {}

    private final Map<Visit, Set<Position>> known = new HashMap<>();
    private final Set<Visit> visited = new HashSet<>();
    private final Set<String> statements = new LinkedHashSet<>();
    private final Set<String> readings = new LinkedHashSet<>();
    private final Work work = new Work();
    private boolean isUnknown;
    private boolean computesField;
    private boolean maySayDefault;
    private long splices;
    private boolean hasGrown;
    private int depth;

    BuiltSql(List<Run> runs) {
        // A loop's values are found a turn at a time.
        do {
            hasGrown = false;
            visited.clear();
            runs.forEach(this::read);
        } while (hasGrown && !isUnknown);
    }

    /** Whether it may be any code. */
    public boolean isUnknown() {
        return isUnknown;
    }

    /** Whether it takes a field with a computed name, as in {@code ($1).name}. That is also a way to call a function. */
    public boolean computesField() {
        return computesField;
    }

    /** Whether a part may be the word by which a SET in another part resets its setting. */
    public boolean maySayDefault() {
        return maySayDefault || splices != 0;
    }

    /** The {@link Splices} of the code's own arguments. */
    public long splices() {
        return splices;
    }

    /** The code's strings from where a statement starts in them, which the scanner cannot know. */
    public Set<String> statements() {
        return statements;
    }

    /** The code's strings as they read if they start within quotes, or behind a placeholder. */
    public Set<String> otherReadings() {
        return readings;
    }

    private void read(Run run) {
        boolean startsStatement = (run.splices & Splices.AS_COMMAND) != 0;
        Fragment sql = run.sql;
        Set<Position> ends = after(sql, startsStatement ? Position.START : Position.OPERAND);
        if ((run.splices & Splices.AFTER_NAME) != 0) {
            after(sql, Position.AFTER_NAME);
        }
        if ((run.splices & Splices.IN_NAME) != 0) {
            after(sql, Position.IN_NAME);
        }
        // What that routine appends would be a command.
        isUnknown |= !startsStatement && ends.stream().anyMatch(end -> end.place() == Place.COMMAND);
    }

    private Set<Position> after(Fragment fragment, Position from) {
        work.addSteps(1);
        isUnknown |= work.isTooMuch() || depth >= MAX_DEPTH;
        if (isUnknown) {
            return Set.of();
        }
        if (from.kind() == Kind.NULL) {
            // To an array that is NULL, the same operator appends.
            after(fragment, Position.gap(Place.NAME));
            return Set.of(from);
        }
        depth++;
        Set<Position> ends = switch (fragment) {
            case Text text -> known.computeIfAbsent(new Visit(text, from), _ -> Set.of(afterText(text, from)));
            case Hole hole -> afterHole(hole, from);
            case Argument argument -> afterArgument(argument, from);
            case Joined joined -> afterAll(joined.parts(), from);
            case OrElse optional -> afterEither(optional, from);
            case Elements array -> after(array.each(), from);
            case Row row -> afterAny(row.values(), from);
            case Choice choice -> afterChoice(choice, from);
        };
        depth--;
        return ends;
    }

    private Set<Position> afterChoice(Choice choice, Position from) {
        Visit visit = new Visit(choice, from);
        if (visited.add(visit)) {
            Set<Position> ends = afterAny(choice.options(work), from);
            hasGrown |= !ends.equals(known.put(visit, ends));
        }
        return known.getOrDefault(visit, Set.of());
    }

    private Set<Position> afterAny(List<Fragment> options, Position from) {
        Set<Position> ends = new HashSet<>();
        for (Fragment option : options) {
            ends.addAll(after(option, from));
        }
        return ends;
    }

    private Set<Position> afterAll(List<Fragment> parts, Position from) {
        Set<Position> ends = Set.of(from);
        for (int i = 0; i < parts.size() && !isUnknown; i++) {
            Set<Position> next = new HashSet<>();
            for (Position position : ends) {
                next.addAll(after(parts.get(i), position));
            }
            ends = next;
        }
        return ends;
    }

    private Set<Position> afterEither(OrElse optional, Position from) {
        Set<Position> all = new HashSet<>(after(optional.value(), from));
        if (all.remove(Position.NULL)) {
            all.addAll(after(optional.other(), from));
        }
        return all;
    }

    private Set<Position> afterHole(Hole hole, Position from) {
        if (from.isInComment()) {
            // A line break in it would end the comment.
            isUnknown |= hole != Hole.NAME && hole != Hole.NULL;
        }
        return switch (hole) {
            case NULL -> Set.of(Position.NULL);
            case NAME, QUOTED_NAME -> Set.of(from.isInComment() ? from : computed(from, true));
            case WORDS -> Set.copyOf(List.of(computed(from, false), Position.IN_NAME));
            case QUOTED_TEXT, DEFINITION -> Set.of(Position.OPERAND);
            case CATALOG_ROW, UNKNOWN -> {
                isUnknown = true;
                yield Set.of();
            }
        };
    }

    private Position computed(Position from, boolean isName) {
        isUnknown |= from.place() == Place.COMMAND;
        computesField |= from.place() == Place.FIELD;
        maySayDefault |= !isName;
        return from.afterComputed(isName);
    }

    /** Its value is judged at the call: it has no semicolon, no comment, and no command or call that leaves anything. */
    private Set<Position> afterArgument(Argument argument, Position from) {
        boolean isCommand = from.place() == Place.COMMAND;
        boolean changesWord = from.isInWord() || (argument.splices() & Splices.CUT) != 0;
        isUnknown |= from.isInComment() || (isCommand && changesWord);
        computesField |= from.place() == Place.FIELD && changesWord;
        splices |= argument.splices()
                | (isCommand ? Splices.AS_COMMAND : 0)
                | (from.followsComputedName() ? Splices.AFTER_NAME : 0)
                | (from.isInWord() && from.mayCall() ? Splices.IN_NAME : 0);
        return Set.copyOf(
                isCommand
                        ? List.of(from, from.afterWord(""), Position.IN_NAME)
                        : List.of(from, from.afterComputed(false)));
    }

    private Position afterText(Text text, Position from) {
        String source = text.source();
        noteOtherReadings(text);
        work.addCharacters(text.to() - text.from());
        Position position = from;
        boolean hasStatement = false;
        boolean isFirstWord = true;
        for (int i = text.from(), end; i < text.to(); i = end) {
            char c = source.charAt(i);
            char next = i + 1 < text.to() ? source.charAt(i + 1) : 0;
            end = i + 1;
            if (position.isInComment()) {
                boolean isBlock = position.kind() == Kind.BLOCK_COMMENT;
                boolean ends = isBlock ? c == '*' && next == '/' : c == '\n' || c == '\r';
                isUnknown |= isBlock && (c == '/' || c == '*') && (next == 0 || (c == '/' && next == '*'));
                end += isBlock && ends ? 1 : 0;
                position = ends ? Position.START : position;
            } else if (Position.isInWord(c)) {
                while (end < text.to() && Position.isInWord(source.charAt(end))) {
                    end++;
                }
                if (!hasStatement && position.equals(Position.START)) {
                    hasStatement = true;
                    note(statements, source.substring(i));
                }
                String word = source.substring(i, end).toLowerCase(Locale.ROOT);
                maySayDefault |= isFirstWord && (word.equals("default") || word.equals("local"));
                isFirstWord = false;
                position = afterWord(word, position);
            } else if (c <= ' ') {
                position = position.afterSpace();
            } else {
                boolean opensComment = (c == '-' && next == '-') || (c == '/' && next == '*');
                boolean mayOpenComment = opensComment || ((c == '-' || c == '/') && next == 0);
                boolean atStart = position.equals(Position.START);
                isUnknown |= (position.followsComputedName() && (c == '(' || opensComment))
                        || (atStart && mayOpenComment && !opensComment);
                end += (atStart && opensComment) || (c == ':' && next == ':') ? 1 : 0;
                position = atStart && opensComment
                        ? new Position(c == '-' ? Kind.LINE_COMMENT : Kind.BLOCK_COMMENT, Place.COMMAND, Place.COMMAND)
                        : c == ':' && next == ':' ? Position.gap(Place.NAME) : position.afterSign(c);
            }
        }
        return position;
    }

    private Position afterWord(String word, Position from) {
        // With one quote, it is a part of a name that has white space.
        boolean isPart = word.chars().filter(c -> c == '"').count() % 2 == 1;
        return from.isInWord() || isPart ? computed(from, false) : from.afterWord(word);
    }

    /** The scanner skips what it takes for a quoted name or a comment. Strings it reads as code, wherever they end. */
    private void noteOtherReadings(Text text) {
        String source = text.source();
        int from = text.from();
        work.addCharacters(from == 0 ? source.length() : 0);
        if (from == 0 && source.indexOf('"') >= 0) {
            note(readings, '"' + source);
        }
        if (from == 0 && source.indexOf('\'') >= 0 && (source.contains("--") || source.contains("/*"))) {
            note(readings, '\'' + source);
        }
        if (from > 0
                && from < text.to()
                && Position.isInWord(source.charAt(from - 1))
                && Character.isLetter(source.charAt(from))) {
            note(readings, source.substring(from));
        }
    }

    private void note(Set<String> texts, String text) {
        work.addCharacters(text.length());
        texts.add(text);
    }
}
