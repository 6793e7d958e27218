package pgring.admin.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.util.Objects;
import java.util.regex.Pattern;
import pgring.config.Config;
import pgring.config.Keys;

/** Decides who may call what. It reads the configuration for each request, so a reload takes effect at once. */
final class Guard {
    private static final Pattern LOOPBACK_HOST =
            Pattern.compile("(?i)(localhost|127(\\.[0-9]{1,3}){3}|\\[(::1|(0:){7}1)])(:[0-9]{1,5})?");
    private static final String BEARER = "Bearer ";

    private final Token token;

    Guard(Token token) {
        this.token = token;
    }

    void check(Call call, Access access, Config config) {
        if (access == Access.OPEN) {
            return;
        }
        if (isFromAnotherOrigin(call)) {
            throw new HttpError(403, "requests from pages of another origin are refused");
        }
        boolean configured = !config.get(Keys.ADMIN_TOKEN).isEmpty();
        if (bears(call, token.inForce(config))) {
            call.authorize();
        } else if (access == Access.READ && !configured) {
            requireLoopbackName(call);
        } else {
            String wanted = configured ? "admin_token" : "the token from the file that pgring's log names";
            call.setHeader("WWW-Authenticate", "Bearer");
            throw new HttpError(
                    401,
                    call.header("Authorization") == null
                            ? "send " + wanted + " as a bearer token"
                            : "the token is not " + wanted);
        }
        if (access == Access.ACT && config.get(Keys.ADMIN_READ_ONLY)) {
            throw new HttpError(403, "admin_read_only is on");
        }
    }

    /** Browsers say so in Sec-Fetch-Site, which survives a reverse proxy. Where they omit it, Origin tells. */
    private static boolean isFromAnotherOrigin(Call call) {
        String site = call.header("Sec-Fetch-Site");
        if (site != null) {
            return !site.equals("same-origin") && !site.equals("none");
        }
        String origin = call.header("Origin");
        return origin != null && !origin.replaceFirst("^https?://", "").equalsIgnoreCase(call.header("Host"));
    }

    /** A page can point its own host name at loopback and so become the same origin, but Host then gives it away. */
    private static void requireLoopbackName(Call call) {
        String host = call.header("Host");
        if (host != null && !LOOPBACK_HOST.matcher(host).matches()) {
            throw new HttpError(403, "without a token, the Host header must be localhost or a loopback address");
        }
    }

    private static boolean bears(Call call, String token) {
        String header = Objects.requireNonNullElse(call.header("Authorization"), "");
        // The time that this takes depends only on the length of its first argument, which is the caller's own.
        return header.regionMatches(true, 0, BEARER, 0, BEARER.length())
                && MessageDigest.isEqual(header.substring(BEARER.length()).getBytes(ISO_8859_1), token.getBytes(UTF_8));
    }
}
