package pgring.state;

import java.util.HexFormat;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgring.startup.LoginRequest;

/** Writes SET with a literal value, for where set_config would take a snapshot or may not be called. */
public final class SetStatements {
    /** SET quotes each value of these as one name. */
    private static final Set<String> NAME_LISTS =
            Set.of("search_path", "temp_tablespaces", "local_preload_libraries", "session_preload_libraries");

    private static final Pattern LIST_ITEM = Pattern.compile("\"((?:[^\"]|\"\")*+)\"|([^\\s,]+)");

    private static final String IF_NOT_SET = "SELECT FROM pg_catalog.pg_show_all_settings() WHERE CASE WHEN"
            + " pg_catalog.lower(name COLLATE pg_catalog.\"C\") OPERATOR(pg_catalog.=) %1$s AND source OPERATOR(pg_catalog.<>) 'session'"
            + " THEN pg_catalog.set_config(%1$s, %2$s, false) IS NULL END";

    /** Only a reset shows the default. Both changes are local, so the read-back still finds what the client left. */
    private static final String IF_AT_DEFAULT = "SELECT FROM pg_catalog.current_setting(%1$s) found WHERE"
            + " pg_catalog.set_config(%1$s, CASE WHEN found OPERATOR(pg_catalog.=) pg_catalog.set_config(%1$s, NULL, true)"
            + " THEN %2$s ELSE found END, true) IS NULL";

    private SetStatements() {}

    /** The result is ASCII, and means the same under any settings. A null value stands for the default. */
    public static String of(String name, @Nullable String value, boolean local) {
        return (local ? "SET LOCAL " : "SET ") + identifier(name) + " TO "
                + (value == null ? "DEFAULT" : NAME_LISTS.contains(name) ? list(value) : literal(value));
    }

    /** A query without rows that gives the setting this value if it has been reset. */
    public static String ifReset(String name, String value) {
        boolean isListed =
                name.indexOf('.') < 0 && !name.equals(StateQuery.ROLE) && !name.equals(StateQuery.AUTHORIZATION);
        return (isListed ? IF_NOT_SET : IF_AT_DEFAULT).formatted(literal(name), literal(value));
    }

    /** The bytes of any other character depend on an encoding, so a name with one becomes a name that PostgreSQL refuses. */
    private static String identifier(String name) {
        return '"' + name.replaceAll("[^\\w$.]", "?") + '"';
    }

    private static String list(String value) {
        String items = LIST_ITEM
                .matcher(value)
                .results()
                .map(item -> item.group(1) != null
                        ? item.group(1).replace("\"\"", "\"")
                        : LoginRequest.lowerCase(item.group(2)))
                .map(SetStatements::literal)
                .collect(Collectors.joining(", "));
        return items.isEmpty() ? "''" : items;
    }

    private static String literal(String raw) {
        StringBuilder escaped = new StringBuilder("E'");
        raw.chars().forEach(c -> {
            if (c >= ' ' && c <= '~' && c != '\'' && c != '\\') {
                escaped.append((char) c);
            } else {
                escaped.append("\\x").append(HexFormat.of().toHexDigits((byte) c));
            }
        });
        return escaped.append('\'').toString();
    }
}
