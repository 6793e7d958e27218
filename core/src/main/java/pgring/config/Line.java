package pgring.config;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A trimmed line of a file that is neither blank nor a comment. */
record Line(String file, int number, String text) {
    static List<Line> split(String file, String content) {
        List<Line> lines = new ArrayList<>();
        int number = 0;
        for (String raw : content.lines().toList()) {
            Line line = of(file, ++number, raw);
            if (line != null) {
                lines.add(line);
            }
        }
        return lines;
    }

    /** Null for a blank line or a comment. */
    static @Nullable Line of(String file, int number, String raw) {
        Line line = new Line(file, number, Text.trim(raw));
        if (line.text.isEmpty() || Text.isCommentMark(line.text.charAt(0))) {
            return null;
        }
        if (line.text.indexOf('\ufffd') >= 0 || line.text.indexOf('\0') >= 0) {
            throw new ConfigException(line.place() + ": this line is not UTF-8 text; save the file as UTF-8");
        }
        return line;
    }

    /** Hands each line to a reader, and puts the file and line number in front of its complaint. */
    static void each(List<Line> lines, Consumer<Line> reader) {
        for (Line line : lines) {
            try {
                reader.accept(line);
            } catch (ConfigException e) {
                throw new ConfigException(line.place() + ": " + e.getMessage());
            }
        }
    }

    String place() {
        return file + ":" + number;
    }

    /** Leaves out the text, which may hold a password. */
    @Override
    public String toString() {
        return place();
    }
}
