package pgring.config;

import org.jspecify.annotations.Nullable;

/**
 * How one client must authenticate.
 *
 * @param map the ident map of a {@code cert} or {@code peer} rule; see {@link Config#permits}
 * @param place the file and line of the hba rule, or what decided instead, for the log
 */
public record AuthRule(AuthMethod method, @Nullable String map, String place) {
    /** For a client that no hba line matches. */
    public static final AuthRule NO_MATCH = new AuthRule(AuthMethod.REJECT, null, "no matching hba rule");
}
