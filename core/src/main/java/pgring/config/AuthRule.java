package pgring.config;

import org.jspecify.annotations.Nullable;

/**
 * How one client must authenticate.
 *
 * @param map the ident map that turns a proven name into users; see {@link Config#permits}
 * @param options those of an {@code ldap}, {@code pam}, {@code oauth} or {@code gss} rule
 * @param place the file and line of the hba rule, or what decided instead, for the log
 */
public record AuthRule(
        AuthMethod method, @Nullable String map, @Nullable MethodOptions options, String place) {
    /** For a client that no hba line matches. */
    public static final AuthRule NO_MATCH = new AuthRule(AuthMethod.REJECT, null, null, "no matching hba rule");
}
