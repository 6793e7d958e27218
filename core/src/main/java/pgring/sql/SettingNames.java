package pgring.sql;

import java.util.regex.Pattern;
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
        "bytea_output",
        "extra_float_digits",
        "xmlbinary",
    };

    /** A plan folds nothing that depends on these into a constant. Any other setting is taken to matter. */
    private static final Pattern LEAVES_PLANS_ALONE =
            Pattern.compile("application_name|client_min_messages|\\w+_timeout|work_mem"
                    + "|maintenance_work_mem|synchronous_commit|default_transaction_\\w+|(log|track|tcp)_\\w+");

    private SettingNames() {}

    /** Whether sessions that differ in this setting must not share a statement and its plan. */
    public static boolean partsPlans(String lowerCaseName) {
        return !LEAVES_PLANS_ALONE.matcher(lowerCaseName).matches();
    }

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
