package pgring.session;

import org.jspecify.annotations.Nullable;

/**
 * An application_name from a startup packet that is not ASCII, beside what PostgreSQL made of it: question marks, or since
 * version 16 escapes. Operators are shown the client's own. Both have one char for each byte.
 */
record GivenName(String given, String reported) {
    /** PostgreSQL's 63 characters, at their longest in UTF-8. */
    private static final int MAX_BYTES = 4 * 63;

    /** Null if PostgreSQL's form is as good. */
    static @Nullable GivenName of(String given, String reported) {
        for (int i = 0; i < given.length(); i++) {
            if (given.charAt(i) > 0x7f) {
                return new GivenName(given.substring(0, Math.min(given.length(), MAX_BYTES)), reported);
            }
        }
        return null;
    }

    /** What to show while the session has this name. */
    String shownFor(String current) {
        return current.equals(reported) ? given : current;
    }
}
