package pgring.config;

import org.jspecify.annotations.Nullable;

/**
 * Which Kerberos principals count, and under what name.
 *
 * @param realm the only realm that is accepted, or empty for any that the key table's own trusts
 */
public record GssOptions(boolean includeRealm, String realm) implements MethodOptions {
    static GssOptions read(RuleOptions given) {
        return new GssOptions(given.flag("include_realm", true), given.take("krb_realm", ""));
    }

    /** The name that must be the user's or map to it. Null for a principal of another realm. */
    public @Nullable String nameOf(String principal) {
        int at = principal.lastIndexOf('@');
        if (at < 0 || !(realm.isEmpty() || realm.equals(principal.substring(at + 1)))) {
            return null;
        }
        return includeRealm ? principal : principal.substring(0, at);
    }
}
