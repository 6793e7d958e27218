package pgring.auth;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.Function;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * One client's authentication exchange, with pgring in the role of the server. Owned by the client's shard; it takes no
 * lock.
 *
 * <p>Call {@link #begin}, then {@link #onMessage} with each {@code p} message for as long as the step is a {@code Send}.
 * After {@code Accepted} the caller sends AuthenticationOk.
 */
public final class ClientLogin {
    /** The longest {@code p} message body worth reading, as in PostgreSQL. */
    public static final int MAX_MESSAGE_LENGTH = 65_535;

    /** How the client proves that it knows a stored secret's password. */
    public enum Method {
        PLAIN,
        /** Becomes SCRAM if a secret is a verifier. */
        MD5,
        SCRAM
    }

    private final Authenticator authenticator;
    private boolean finished;

    private ClientLogin(Authenticator authenticator) {
        this.authenticator = authenticator;
    }

    /**
     * Checks a password against stored secrets, any of which will do.
     *
     * @param secrets none for an unknown user, who is refused exactly as for a wrong password
     * @param scramIterations the {@code scram_iterations} setting, used when no secret is a verifier
     * @param channelBinding the connection's tls-server-end-point data, with which SCRAM-SHA-256-PLUS is offered
     * @param random used in this call only
     */
    public static ClientLogin stored(
            Method method,
            String user,
            List<Secret> secrets,
            int scramIterations,
            byte @Nullable [] channelBinding,
            RandomGenerator random) {
        boolean scram =
                method == Method.SCRAM || (method == Method.MD5 && StoredSecrets.firstVerifier(secrets) != null);
        StoredSecrets stored = StoredSecrets.of(user, secrets, scram);
        if (scram) {
            return new ClientLogin(
                    new ScramChallenge(stored, scramIterations, channelBinding, ScramText.newNonce(random)));
        }
        return method == Method.MD5
                ? new ClientLogin(new Md5Challenge(stored, random))
                : cleartext(user, stored::checkPassword);
    }

    /** Has the client send its password, and the function judge it unless it is empty. */
    public static ClientLogin cleartext(String user, Function<byte[], AuthStep> check) {
        return new ClientLogin(new CleartextChallenge(user, check));
    }

    /** Has the client send a token by OAUTHBEARER. The URL and the scope must need no escaping in JSON. */
    public static ClientLogin bearer(String user, String discoveryUrl, String scope, Function<byte[], AuthStep> check) {
        return new ClientLogin(new BearerChallenge(user, discoveryUrl, scope, check));
    }

    /** Has the client send a GSSAPI token. The function's acceptance must carry a {@link #gssReply}. */
    public static ClientLogin gss(Function<byte[], AuthStep> check) {
        return new ClientLogin(new GssChallenge(check));
    }

    /** The frame with which pgring proves its own identity, or nothing for a client that did not ask for that. */
    public static byte[] gssReply(byte[] token) {
        return token.length == 0 ? token : AuthFrames.request(AuthFrames.GSS_CONTINUE, token);
    }

    /** The authentication request: always a {@code Send}. */
    public AuthStep begin() {
        return new AuthStep.Send(authenticator.request());
    }

    /** Takes the body of a {@code p} message, without its type and length. */
    public AuthStep onMessage(byte[] body) {
        if (finished) {
            return Refusals.violation("unexpected password message");
        }
        AuthStep step;
        try {
            step = authenticator.onMessage(body);
        } catch (MalformedMessage e) {
            step = Refusals.violation(requireNonNull(e.getMessage()));
        }
        finished = !(step instanceof AuthStep.Send || step instanceof AuthStep.Later);
        return step;
    }
}
