package pgring.auth;

import static java.util.Objects.requireNonNull;

import java.security.MessageDigest;
import java.util.Arrays;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Checks one client's password, with pgring in the role of the server. Owned by the client's shard; it takes no lock.
 *
 * <p>Call {@link #begin}, then {@link #onMessage} with each {@code p} message for as long as the step is a {@code Send}.
 * After {@code Accepted} the caller sends AuthenticationOk.
 */
public final class ClientLogin {
    /** The longest {@code p} message body worth reading, as in PostgreSQL. */
    public static final int MAX_MESSAGE_LENGTH = 65_535;

    /** How the client proves that it knows the password. */
    public enum Method {
        PLAIN,
        /** Becomes SCRAM if the secret is a verifier. */
        MD5,
        SCRAM
    }

    private final Method method;
    private final String user;
    /** Null when no password can be right. The exchange then runs all the same, and fails at its end. */
    private final @Nullable Secret secret;

    private final String failureReason;
    private final @Nullable ScramChallenge scram;
    private final byte[] md5Salt;
    private boolean finished;

    /**
     * @param secret null for an unknown user, who is refused exactly as for a wrong password
     * @param scramIterations the {@code scram_iterations} setting, used when the secret is no verifier
     * @param channelBinding the connection's tls-server-end-point data, with which SCRAM-SHA-256-PLUS is offered
     * @param random used in this call only
     */
    public ClientLogin(
            Method method,
            String user,
            @Nullable Secret secret,
            int scramIterations,
            byte @Nullable [] channelBinding,
            RandomGenerator random) {
        boolean upgrade = method == Method.MD5 && secret != null && secret.kind() == Secret.Kind.SCRAM;
        this.method = upgrade ? Method.SCRAM : method;
        this.user = user;
        String obstacle = obstacle(this.method, secret);
        this.secret = obstacle == null ? secret : null;
        this.failureReason = obstacle == null ? "wrong password" : obstacle;
        md5Salt = this.method == Method.MD5 ? new byte[4] : AuthFrames.NONE;
        if (this.method == Method.SCRAM) {
            scram = new ScramChallenge(
                    user, this.secret, failureReason, scramIterations, channelBinding, ScramText.newNonce(random));
        } else {
            scram = null;
            random.nextBytes(md5Salt);
        }
    }

    private static @Nullable String obstacle(Method method, @Nullable Secret secret) {
        if (secret == null) {
            return "no such user";
        }
        if (secret.isEmpty()) {
            return "the user has no password";
        }
        if (method == Method.SCRAM && secret.kind() == Secret.Kind.MD5) {
            return "SCRAM cannot be checked against an MD5 hash; store a SCRAM verifier or the password";
        }
        return null;
    }

    /** The authentication request: always a {@code Send}. */
    public AuthStep begin() {
        return new AuthStep.Send(
                switch (method) {
                    case PLAIN -> AuthFrames.request(AuthFrames.CLEARTEXT, AuthFrames.NONE);
                    case MD5 -> AuthFrames.request(AuthFrames.MD5, md5Salt);
                    case SCRAM -> requireNonNull(scram).offer();
                });
    }

    /** Takes the body of a {@code p} message, without its type and length. */
    public AuthStep onMessage(byte[] body) {
        if (finished) {
            return Refusals.violation("unexpected password message");
        }
        AuthStep step;
        try {
            step = scram != null ? scram.onMessage(body) : onPassword(body);
        } catch (MalformedMessage e) {
            step = Refusals.violation(requireNonNull(e.getMessage()));
        }
        finished = !(step instanceof AuthStep.Send);
        return step;
    }

    private AuthStep onPassword(byte[] body) throws MalformedMessage {
        if (body.length == 0 || body.length > MAX_MESSAGE_LENGTH || AuthFrames.terminator(body) != body.length - 1) {
            throw new MalformedMessage("invalid password packet size");
        }
        byte[] response = Arrays.copyOf(body, body.length - 1);
        Secret known = secret;
        if (known == null || response.length == 0) {
            return refusal();
        }
        if (method == Method.MD5) {
            return MessageDigest.isEqual(response, known.md5Response(user, md5Salt))
                    ? new AuthStep.Accepted(AuthFrames.NONE, known.strongest())
                    : refusal();
        }
        return known.isSlowToMatch(response)
                ? new AuthStep.Slow(() -> checkCleartext(known, response))
                : checkCleartext(known, response);
    }

    private AuthStep checkCleartext(Secret known, byte[] password) {
        return known.matches(user, password)
                ? new AuthStep.Accepted(AuthFrames.NONE, known.learnPassword(password))
                : refusal();
    }

    private AuthStep refusal() {
        return Refusals.wrongPassword(user, failureReason);
    }
}
