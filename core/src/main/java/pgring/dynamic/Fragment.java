package pgring.dynamic;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** All the values that an expression may have, as a part of SQL. Loops make cycles, which pass through a {@link Choice}. */
sealed interface Fragment {
    Text EMPTY = Text.of("");

    /** A stretch of a string that the code has. */
    record Text(String source, int from, int to) implements Fragment {
        static Text of(String source) {
            return new Text(source, 0, source.length());
        }

        String value() {
            return source.substring(from, to);
        }
    }

    /** A value of which only the kind is known. */
    enum Hole implements Fragment {
        NULL,
        /** A name from the catalog, a number, a time or the like. */
        NAME,
        /** Any words and signs, but no parenthesis and no semicolon. */
        WORDS,
        /** Any data, as quote_ident gives it. */
        QUOTED_NAME,
        QUOTED_TEXT,
        /** A statement or an expression that PostgreSQL spells from its catalog. */
        DEFINITION,
        CATALOG_ROW,
        UNKNOWN
    }

    /** What the caller gives, with its {@link Splices}. It is judged at the call. */
    record Argument(long splices) implements Fragment {}

    /** One after the other. A NULL makes all of it NULL. */
    record Joined(List<Fragment> parts) implements Fragment {}

    /** The other in place of NULL. */
    record OrElse(Fragment value, Fragment other) implements Fragment {}

    /** An array. */
    record Elements(Fragment each) implements Fragment {}

    /** A query's result. A value's label is its name, or one of the constants. */
    record Row(List<String> labels, List<Fragment> values) implements Fragment {
        static final String ANY_NAME = "";

        /** The value is a row, whose columns are this one's. */
        static final String STAR = "*";

        /** A row in which any column may be this value, or any column of it. */
        static Row ofAny(Fragment value) {
            return new Row(List.of(ANY_NAME), List.of(value));
        }

        boolean mayHave(String column) {
            return labels.contains(column) || labels.contains(ANY_NAME) || labels.contains(STAR);
        }

        /** Whether it is known to have so many columns. */
        boolean hasWidth(int count) {
            return values.size() == count && !labels.contains(STAR);
        }
    }

    /** Any of its options. They are complete only when all of the code has been read. */
    final class Choice implements Fragment {
        /** How many {@link View}s it is seen through. */
        final int views;

        private final List<Fragment> options = new ArrayList<>(2);
        private @Nullable Function<Work, List<Fragment>> deferred;

        Choice() {
            views = 0;
        }

        Choice(int views, Function<Work, List<Fragment>> deferred) {
            this.views = views;
            this.deferred = deferred;
        }

        void add(Fragment option) {
            options.add(option);
        }

        List<Fragment> options(Work work) {
            if (deferred != null) {
                options.addAll(deferred.apply(work));
                deferred = null;
            }
            return options;
        }
    }

    static Choice oneOf(List<Fragment> options) {
        Choice choice = new Choice();
        options.forEach(choice::add);
        return choice;
    }

    static Choice oneOf(Fragment... options) {
        return oneOf(List.of(options));
    }

    static Joined joined(Fragment... parts) {
        return new Joined(List.of(parts));
    }

    static OrElse orEmpty(Fragment value) {
        return new OrElse(value, EMPTY);
    }

    /** One or more of the part, with the separator between them. */
    static Choice repeated(Fragment part, Fragment separator) {
        Fragment once = oneOf(part);
        Choice all = oneOf(once);
        all.add(joined(all, separator, once));
        return all;
    }

    /** For a value that has several uses. What is found out about a {@link Choice} is remembered, so it is followed once. */
    static Fragment shared(Fragment value) {
        return value instanceof Text || value instanceof Hole || value instanceof Choice ? value : oneOf(value);
    }
}
