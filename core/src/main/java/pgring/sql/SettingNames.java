package pgring.sql;

import org.agrona.DirectBuffer;

/** What is known about a setting from its name. */
public final class SettingNames {
    /** These decide what a name or a literal means, and a prepared statement keeps the meaning. */
    private static final String[] AFFECT_PARSING = {
        "search_path",
        "role",
        "session_authorization",
        "datestyle",
        "timezone",
        "timezone_abbreviations",
        "intervalstyle",
        "client_encoding",
        "standard_conforming_strings",
        "backslash_quote",
        "array_nulls",
        "transform_null_equals",
        "xmloption",
        "lc_monetary",
    };

    private SettingNames() {}

    /** Whether the same text can prepare to a different statement under another value of this setting. */
    public static boolean affectsParsing(String lowerCaseName) {
        for (String name : AFFECT_PARSING) {
            if (name.equals(lowerCaseName)) {
                return true;
            }
        }
        return false;
    }

    /** The same for a name in any case. Allocates nothing. */
    public static boolean affectsParsing(DirectBuffer buffer, int offset, int length) {
        for (String name : AFFECT_PARSING) {
            int i = 0;
            if (name.length() == length) {
                while (i < length && Text.lower(buffer.getByte(offset + i)) == name.charAt(i)) {
                    i++;
                }
                if (i == length) {
                    return true;
                }
            }
        }
        return false;
    }

    static boolean affectsParsing(Text text) {
        for (String name : AFFECT_PARSING) {
            if (text.is(name)) {
                return true;
            }
        }
        return false;
    }
}
