package pgring.config;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How the text of a value is read and shown.
 *
 * @param description what the reference page calls it
 * @param parser throws {@link ConfigException} with the cause
 * @param printer the text for {@code SHOW CONFIG}, or null to show the value as it was written
 */
record ValueType<T>(
        String description,
        Form form,
        Function<String, T> parser,
        @Nullable Function<T, String> printer) {
    /** What may surround the value on a line of the ini file. */
    enum Form {
        /** A number or keyword: it may be quoted, and a comment starts at any {@code ;} or {@code #}. */
        WORD,
        /** A name or path: it may be quoted, and a comment needs a space before it. */
        NAME,
        /** Like a name, but quotes belong to its items. */
        LIST,
        /** Every character counts, except quotes around the whole, since no statement starts with one. */
        SQL,
        /** Every character counts, and none is ever shown. */
        SECRET
    }

    T parse(String text) {
        return parser.apply(text);
    }

    String show(T value, String written) {
        if (form == Form.SECRET) {
            return written.isEmpty() ? "" : "********";
        }
        return printer == null ? written : printer.apply(value);
    }

    /** The value that the rest of an ini line holds. */
    String bare(String rest) {
        return switch (form) {
            case WORD -> Text.unquoted(Text.beforeComment(rest, false));
            case NAME -> Text.unquoted(Text.beforeComment(rest, true));
            case LIST -> Text.beforeComment(rest, true);
            case SQL -> Text.unquoted(rest);
            case SECRET -> rest;
        };
    }
}
