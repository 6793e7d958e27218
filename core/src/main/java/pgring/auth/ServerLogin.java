package pgring.auth;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Logs in to one PostgreSQL server, with pgring in the role of the client. Owned by that connection's shard; it takes
 * no lock.
 *
 * <p>After the startup packet, call {@link #onMessage} with each {@code R} message for as long as the step is a
 * {@code Send}. {@code Accepted} answers an AuthenticationOk that came in its turn. Until then, the caller must treat
 * any message other than an error, a notice or a protocol negotiation as a violation.
 */
public final class ServerLogin {
    /** The most PBKDF2 iterations that a server may ask for, so that it cannot tie up a core. */
    public static final int MAX_ITERATIONS = 1_000_000;

    private enum Awaiting {
        REQUEST,
        SASL_CONTINUE,
        SASL_FINAL,
        OK,
        NOTHING
    }

    private final String user;
    private final @Nullable Secret secret;
    private final byte @Nullable [] channelBinding;
    private final String nonce;

    private Awaiting awaiting = Awaiting.REQUEST;
    private boolean mustBeAsked;
    private @Nullable ScramResponse scram;

    /**
     * @param secret null if there is none, which suffices for a server that asks for none
     * @param channelBinding the connection's tls-server-end-point data, used if the server offers SCRAM-SHA-256-PLUS
     * @param random used in this call only
     */
    public ServerLogin(String user, @Nullable Secret secret, byte @Nullable [] channelBinding, RandomGenerator random) {
        this.user = user;
        this.secret = secret == null || secret.isEmpty() ? null : secret.strongest();
        this.channelBinding = channelBinding;
        this.nonce = ScramText.newNonce(random);
    }

    /** Refuses a server that lets pgring in without the secret, for a login whose purpose is to check that. */
    public void insistOnBeingAsked() {
        mustBeAsked = true;
    }

    /** Takes the body of an {@code R} message, without its type and length: the code, then the payload. */
    public AuthStep onMessage(byte[] body) {
        AuthStep step;
        try {
            step = dispatch(body);
        } catch (MalformedMessage e) {
            step = Refusals.violation("server login failed: " + e.getMessage());
        }
        if (step instanceof AuthStep.Accepted || step instanceof AuthStep.Refused) {
            awaiting = Awaiting.NOTHING;
        }
        return step;
    }

    private AuthStep dispatch(byte[] body) throws MalformedMessage {
        if (body.length < Integer.BYTES) {
            throw new MalformedMessage("the authentication request is too short");
        }
        int code = ByteBuffer.wrap(body).getInt();
        if (code == AuthFrames.OK && awaiting == Awaiting.REQUEST && mustBeAsked) {
            return cannot("the server asked for no password, so it cannot check one");
        }
        if (code == AuthFrames.OK && (awaiting == Awaiting.REQUEST || awaiting == Awaiting.OK)) {
            return new AuthStep.Accepted(AuthFrames.NONE, null);
        }
        if (awaiting == Awaiting.REQUEST) {
            return onRequest(code, body);
        }
        if (awaiting == Awaiting.SASL_CONTINUE && code == AuthFrames.SASL_CONTINUE) {
            awaiting = Awaiting.SASL_FINAL;
            return requireNonNull(scram).onServerFirst(AuthFrames.text(body, Integer.BYTES));
        }
        if (awaiting == Awaiting.SASL_FINAL && code == AuthFrames.SASL_FINAL) {
            awaiting = Awaiting.OK;
            return requireNonNull(scram).onServerFinal(AuthFrames.text(body, Integer.BYTES));
        }
        throw new MalformedMessage(
                code == AuthFrames.OK && awaiting != Awaiting.NOTHING
                        ? "the server accepted the login before proving that it knows the password"
                        : "authentication request " + code + " came out of turn");
    }

    private AuthStep onRequest(int code, byte[] body) throws MalformedMessage {
        if (code != AuthFrames.CLEARTEXT && code != AuthFrames.MD5 && code != AuthFrames.SASL) {
            return cannot("the server asks for " + methodName(code) + ", which is not supported");
        }
        if (secret == null) {
            return cannot("the server asks for a password, but user \"" + user + "\" has none");
        }
        if (!canAnswer(secret, code)) {
            return cannot("wrong password type: the server asks for " + methodName(code) + ", but user \"" + user
                    + "\" has only " + (secret.kind() == Secret.Kind.MD5 ? "an MD5 hash" : "a SCRAM verifier"));
        }
        if (code == AuthFrames.SASL) {
            return beginScram(secret, AuthFrames.text(body, Integer.BYTES));
        }
        byte[] payload = Arrays.copyOfRange(body, Integer.BYTES, body.length);
        if (payload.length != (code == AuthFrames.MD5 ? 4 : 0)) {
            throw new MalformedMessage("the authentication request has the wrong length");
        }
        awaiting = Awaiting.OK;
        return new AuthStep.Send(
                AuthFrames.password(code == AuthFrames.MD5 ? secret.md5Response(user, payload) : secret.password()));
    }

    private AuthStep beginScram(Secret known, String mechanismList) {
        if (known.awaitsClientKey()) {
            return cannot("wrong password type: user \"" + user + "\" has only a SCRAM verifier, "
                    + "which works once a client has logged in with that user's password");
        }
        List<String> offered = Arrays.asList(mechanismList.split("\0", -1));
        boolean plus = offered.contains(ScramText.MECHANISM_PLUS);
        if (!offered.contains(ScramText.MECHANISM) && !(plus && channelBinding != null)) {
            return cannot("the server offers no supported SASL mechanism");
        }
        scram = new ScramResponse(known, channelBinding, plus, "", nonce);
        awaiting = Awaiting.SASL_CONTINUE;
        return new AuthStep.Send(scram.initialResponse());
    }

    private static boolean canAnswer(Secret secret, int code) {
        return switch (secret.kind()) {
            case PLAINTEXT -> true;
            case MD5 -> code == AuthFrames.MD5;
            case SCRAM -> code == AuthFrames.SASL;
        };
    }

    private static String methodName(int code) {
        return switch (code) {
            case AuthFrames.CLEARTEXT -> "a cleartext password";
            case AuthFrames.MD5 -> "MD5";
            case AuthFrames.SASL -> "SCRAM";
            case AuthFrames.GSS -> "GSSAPI";
            case 9 -> "SSPI";
            default -> "authentication method " + code;
        };
    }

    static AuthStep cannot(String reason) {
        return Refusals.notAuthorized("server login failed: " + reason);
    }
}
