package pgring.config;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Whose tokens are accepted, and what they must say.
 *
 * @param scope what clients are told to ask for
 * @param requiredScopes what a token must grant
 * @param claim the one that names the token's holder
 * @param asPassword whether clients send the token as a password, rather than by OAUTHBEARER
 */
public record OAuthOptions(
        String issuer, String audience, String scope, List<String> requiredScopes, String claim, boolean asPassword)
        implements MethodOptions {
    private static final String WELL_KNOWN = "/.well-known/";

    /** What RFC 6749 allows in a list of scopes, which needs no escaping in JSON. */
    private static final Pattern PLAIN_TEXT = Pattern.compile("[ -~&&[^\"\\\\]]*");

    static OAuthOptions read(RuleOptions given) {
        String issuer = given.require("issuer");
        if (!PLAIN_TEXT.matcher(issuer).matches() || !isSafeUrl(issuer)) {
            throw new ConfigException("issuer must be an https:// URL, or an http:// one on loopback");
        }
        String scope = given.take("scope", "");
        if (!PLAIN_TEXT.matcher(scope).matches()) {
            throw new ConfigException("scope may hold only printable ASCII, without quotes or backslashes");
        }
        return new OAuthOptions(
                issuer,
                given.require("audience"),
                scope,
                Pattern.compile(" ")
                        .splitAsStream(given.take("required_scope", scope))
                        .filter(word -> !word.isEmpty())
                        .toList(),
                given.take("claim", "sub"),
                given.flag("token_as_password", false));
    }

    /** Whether nobody on the network can forge what is fetched from there. */
    public static boolean isSafeUrl(String text) {
        try {
            URI url = new URI(text);
            if (url.getHost() == null || url.getUserInfo() != null) {
                return false;
            }
            String host = url.getHost().replaceAll("[\\[\\]]", "");
            return "https".equals(url.getScheme())
                    || ("http".equals(url.getScheme()) && new Endpoint(host, 0).isLoopback());
        } catch (URISyntaxException e) {
            return false;
        }
    }

    /** As in PostgreSQL, the option may be the address of the discovery document instead of the issuer's name. */
    public boolean namesDocument() {
        return issuer.contains(WELL_KNOWN);
    }

    public String discoveryUrl() {
        return namesDocument() ? issuer : issuer.replaceFirst("/$", "") + WELL_KNOWN + "openid-configuration";
    }
}
