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

    private Guard() {}

    static void check(Call call, Access access, Config config) {
        if (access == Access.OPEN) {
            return;
        }
        if (isFromAnotherOrigin(call)) {
            throw new HttpError(403, "requests from pages of another origin are refused");
        }
        String token = config.get(Keys.ADMIN_TOKEN);
        if (token.isEmpty()) {
            requireLoopbackName(call);
        } else {
            requireToken(call, token);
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
            throw new HttpError(403, "without admin_token, the Host header must be localhost or a loopback address");
        }
    }

    private static void requireToken(Call call, String token) {
        String header = Objects.requireNonNullElse(call.header("Authorization"), "");
        boolean bearer = header.regionMatches(true, 0, BEARER, 0, BEARER.length());
        // The time that this takes depends only on the length of its first argument, which is the caller's own.
        if (bearer
                && MessageDigest.isEqual(
                        header.substring(BEARER.length()).getBytes(ISO_8859_1), token.getBytes(UTF_8))) {
            return;
        }
        call.setHeader("WWW-Authenticate", "Bearer");
        throw new HttpError(401, bearer ? "the token is not admin_token" : "send admin_token as a bearer token");
    }
}
