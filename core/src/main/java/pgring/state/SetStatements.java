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

    private static final Pattern PLAIN_NAME = Pattern.compile("[\\w$.]{1,63}");

    private SetStatements() {}

    /** The result is ASCII, and means the same under any settings. A null value stands for the default. */
    public static String of(String name, @Nullable String value, boolean local) {
        return (local ? "SET LOCAL " : "SET ") + identifier(name) + " TO "
                + (value == null ? "DEFAULT" : NAME_LISTS.contains(name) ? list(value) : literal(value));
    }

    /** Whether SET can name this setting, which a login and set_config can do for any. */
    public static boolean canName(String name) {
        return PLAIN_NAME.matcher(name).matches();
    }

    /**
     * A DO block that gives the setting this value if it has been reset. Of a setting that pg_settings lacks, it compares the value
     * with the default, which only a reset shows. A role that may not look at a setting or set it must not fail its client's
     * transaction, and gets the value once that has ended.
     */
    public static String ifReset(String name, String value, boolean local) {
        return block(name, value, "true", of(name, value, local));
    }

    /**
     * A DO block that fails if the setting is at its default, where {@link #ifReset} could not tell whether it has been reset. It
     * lets a role pass that has all the rights of the startup role, since taking that for a reset gives none.
     */
    public static String refuseAtDefault(String name, String value) {
        String doubt = name.equals(StateQuery.ROLE)
                ? "NOT pg_catalog.pg_has_role(pg_catalog.to_regrole(pg_catalog.quote_ident(%s)), 'USAGE')"
                        .formatted(literal(value))
                : "was IS NOT NULL";
        return block(name, value, doubt, raise(refusalOf(name)));
    }

    /** A DO block that fails with 0A000 if the setting has been reset, or cannot be told from one that has. */
    public static String refuseIfReset(String name, String value, String message) {
        return block(name, value, "true", raise(message));
    }

    /** A DO block that fails with 0A000 if a user's trigger may be waiting for the end of the transaction. */
    public static String refuseIfDeferred(String message) {
        return "DO " + literal("""
                BEGIN IF EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgdeferrable AND tgfoid OPERATOR(pg_catalog.>=) 16384 \
                AND tgrelid OPERATOR(pg_catalog.=) ANY (SELECT relation FROM pg_catalog.pg_lock_status() \
                WHERE pid OPERATOR(pg_catalog.=) pg_catalog.pg_backend_pid() AND mode OPERATOR(pg_catalog.=) 'RowExclusiveLock')) \
                THEN %s; END IF; END""".formatted(raise(message)));
    }

    /** A DO block that fails with 0A000. */
    public static String refuse(String message) {
        return "DO " + literal("BEGIN " + raise(message) + "; END");
    }

    private static String raise(String message) {
        return "RAISE feature_not_supported USING MESSAGE = " + literal(message);
    }

    static String refusalOf(String name) {
        return "this statement may reset " + name + ", and pgring could not tell whether it has: the client has set"
                + " that startup parameter to the server's default";
    }

    /** Acts if the setting is at its default and not at this value, and the condition holds. */
    private static String block(String name, String value, String condition, String action) {
        // No client may go on with another role than it would have had.
        String lenience = name.equals(StateQuery.ROLE) ? "" : "EXCEPTION WHEN insufficient_privilege THEN NULL; ";
        String lookUp = name.equals(StateQuery.ROLE) ? "" : """
                SELECT source OPERATOR(pg_catalog.<>) 'session' INTO is_reset FROM pg_catalog.pg_settings \
                WHERE pg_catalog.lower(name COLLATE pg_catalog."C") OPERATOR(pg_catalog.=) %s;""".formatted(literal(name));
        return "DO "
                + literal("""
                DECLARE is_reset pg_catalog.bool; was pg_catalog.text; BEGIN \
                IF pg_catalog.current_setting(%2$s, true) OPERATOR(pg_catalog.=) %4$s THEN RETURN; END IF; %1$s \
                IF is_reset IS NULL THEN BEGIN was := pg_catalog.current_setting(%2$s); %3$s; \
                is_reset := pg_catalog.current_setting(%2$s) OPERATOR(pg_catalog.=) was; RAISE 'undo'; \
                EXCEPTION WHEN raise_exception THEN NULL; END; END IF; \
                IF is_reset AND %5$s THEN %6$s; END IF; %7$sEND\
                """.formatted(
                        lookUp, literal(name), of(name, null, true), literal(value), condition, action, lenience));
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
