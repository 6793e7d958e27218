package pgring.auth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/**
 * OAUTHBEARER (RFC 7628) as PostgreSQL speaks it. A client that has no token, or a wrong one, is told where to get one.
 * It acknowledges that, is refused, and comes back on a new connection.
 */
final class BearerChallenge implements Authenticator {
    private static final String MECHANISM = "OAUTHBEARER";
    private static final String SEPARATOR = "\1";
    private static final Pattern PAIR = Pattern.compile("([A-Za-z]+)=([ -~\\t\\r\\n]*)");
    private static final Pattern BEARER = Pattern.compile("(?i:Bearer) +([\\w.~+/-]+=*)");

    private final String user;
    private final String advice;
    private final Function<byte[], AuthStep> check;
    private boolean mechanismChosen;

    /** Set while the client's acknowledgement of the advice is awaited. */
    private @Nullable AuthStep refusal;

    /** The URL and the scope must need no escaping in JSON. */
    BearerChallenge(String user, String discoveryUrl, String scope, Function<byte[], AuthStep> check) {
        this.user = user;
        this.check = check;
        advice = "{\"status\":\"invalid_token\",\"openid-configuration\":\"" + discoveryUrl + "\",\"scope\":\"" + scope
                + "\"}";
    }

    @Override
    public byte[] request() {
        return AuthFrames.request(AuthFrames.SASL, MECHANISM + "\0\0");
    }

    @Override
    public AuthStep onMessage(byte[] body) throws MalformedMessage {
        if (refusal != null) {
            if (!AuthFrames.text(body, 0).equals(SEPARATOR)) {
                throw malformed("the error was not acknowledged");
            }
            return refusal;
        }
        if (mechanismChosen) {
            return onResponse(AuthFrames.text(body, 0));
        }
        SaslStart start = SaslStart.read(body);
        if (!start.mechanism().equals(MECHANISM)) {
            throw SaslStart.unofferedMechanism();
        }
        mechanismChosen = true;
        String response = start.data();
        return response == null
                ? new AuthStep.Send(AuthFrames.request(AuthFrames.SASL_CONTINUE, ""))
                : onResponse(response);
    }

    private AuthStep onResponse(String message) throws MalformedMessage {
        String credentials = authValue(message);
        if (credentials.isEmpty()) {
            return adviseBeforeRefusal(new AuthStep.Refused(
                    PgError.fatal(
                            SqlState.INVALID_AUTHORIZATION, "OAuth authentication failed for user \"" + user + "\""),
                    "the client has no OAuth token yet, and was told the issuer"));
        }
        Matcher bearer = BEARER.matcher(credentials);
        if (!bearer.matches()) {
            throw malformed("the auth value is not a bearer token");
        }
        return adviseBeforeRefusal(check.apply(bearer.group(1).getBytes(ISO_8859_1)));
    }

    private AuthStep adviseBeforeRefusal(AuthStep step) {
        return switch (step) {
            case AuthStep.Later later ->
                new AuthStep.Later(then -> later.start().accept(next -> then.accept(adviseBeforeRefusal(next))));
            case AuthStep.Refused refused
            when refused.error().sqlState().equals(SqlState.INVALID_AUTHORIZATION) -> {
                refusal = refused;
                yield new AuthStep.Send(AuthFrames.request(AuthFrames.SASL_CONTINUE, advice));
            }
            default -> step;
        };
    }

    /** The message is a GS2 header and pairs, each followed by a separator, and then one more separator. */
    private static String authValue(String message) throws MalformedMessage {
        if (!message.startsWith("n,," + SEPARATOR) && !message.startsWith("y,," + SEPARATOR)) {
            throw malformed("channel binding and authorization identities are not supported");
        }
        if (!message.endsWith(SEPARATOR + SEPARATOR)) {
            throw malformed("it does not end with two separators");
        }
        String auth = null;
        int end = message.length() - 1;
        for (int at = message.indexOf(SEPARATOR) + 1; at < end; at = message.indexOf(SEPARATOR, at) + 1) {
            Matcher pair = PAIR.matcher(message).region(at, message.indexOf(SEPARATOR, at));
            if (!pair.matches() || (auth != null && pair.group(1).equals("auth"))) {
                throw malformed("expected key=value pairs, with one auth among them");
            }
            auth = pair.group(1).equals("auth") ? pair.group(2) : auth;
        }
        if (auth == null) {
            throw malformed("it has no auth value");
        }
        return auth;
    }

    private static MalformedMessage malformed(String why) {
        return new MalformedMessage("malformed OAUTHBEARER message: " + why);
    }
}
