package pgring.config;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** Splits {@code key=value key='a value'}. Its errors never show a value, or what could be the rest of a password. */
final class ConnectionString {
    private static final Pattern KEY = Pattern.compile("[A-Za-z_][A-Za-z0-9_-]*");

    private ConnectionString() {}

    /** The pairs in the order written, with keys in lower case. The last value of a repeated key wins. */
    static Map<String, String> parse(String text, List<Option<?>> known) {
        Map<String, String> pairs = new LinkedHashMap<>();
        String previous = "";
        int at = Text.skipSpaces(text, 0);
        while (at < text.length() && !Text.isCommentMark(text.charAt(at))) {
            int keyEnd = Text.wordEnd(text, at, "=");
            String key = text.substring(at, keyEnd).toLowerCase(Locale.ROOT);
            int equals = Text.skipSpaces(text, keyEnd);
            boolean isPair = text.startsWith("=", equals) && KEY.matcher(key).matches();
            if (!isPair || (previous.startsWith("password") && Options.find(key, known) == null)) {
                throw new ConfigException(
                        previous.isEmpty()
                                ? "expected key=value pairs after the name, such as "
                                        + known.getFirst().name() + "=..."
                                : "expected a known key=value after the value of " + previous
                                        + "; put a value with spaces in single quotes");
            }
            String name = Options.require(key, known).name();
            Text.Quoted value = ConfigException.at(name, () -> value(text, equals + 1, known));
            pairs.remove(name);
            pairs.put(name, value.value());
            previous = name;
            at = Text.skipSpaces(text, value.end());
        }
        return pairs;
    }

    private static Text.Quoted value(String text, int from, List<Option<?>> known) {
        int start = Text.skipSpaces(text, from);
        if (text.startsWith("'", start)) {
            return Text.quoted(text, start);
        }
        int end = Text.wordEnd(text, start, "");
        String word = text.substring(start, end);
        // In "user= password=x", as a template with an empty variable leaves it, the next pair is not the value.
        int equals = word.indexOf('=');
        if (word.isEmpty() || (start > from && equals > 0 && Options.find(word.substring(0, equals), known) != null)) {
            throw new ConfigException("the value is missing");
        }
        return new Text.Quoted(word, end);
    }
}
