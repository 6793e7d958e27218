package pgring.sql;

import java.util.Locale;

/** Finds the keyword that a text starts with. Not for the forwarding path. */
public final class FirstWord {
    private FirstWord() {}

    /** In lower case, past comments and opening parentheses. Empty if something else comes first. */
    public static String of(String sql) {
        int at = 0;
        for (int depth = 0; at < sql.length(); at++) {
            if (sql.startsWith("/*", at)) {
                depth++;
                at++;
            } else if (depth > 0 && sql.startsWith("*/", at)) {
                depth--;
                at++;
            } else if (depth == 0 && sql.startsWith("--", at)) {
                while (at < sql.length() - 1 && "\n\r".indexOf(sql.charAt(at)) < 0) {
                    at++;
                }
            } else if (depth == 0 && " \t\n\r\f(".indexOf(sql.charAt(at)) < 0) {
                break;
            }
        }
        int end = at;
        while (end < sql.length() && Character.isJavaIdentifierPart(sql.charAt(end))) {
            end++;
        }
        return sql.substring(at, end).toLowerCase(Locale.ROOT);
    }
}
