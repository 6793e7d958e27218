package pgring.auth;

import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/** The client's half of a SCRAM exchange, which pgring plays towards a server. */
final class ScramResponse {
    private final Secret secret;
    /** Null unless the exchange is bound to the channel. */
    private final byte @Nullable [] binding;

    private final String gs2Header;
    private final String nonce;
    private final String clientFirstBare;
    /** May be set by a slow step, on another thread. */
    private volatile byte @Nullable [] expectedSignature;

    /** PostgreSQL ignores the name, so it may be empty. */
    ScramResponse(Secret secret, byte @Nullable [] channelBinding, boolean plusOffered, String name, String nonce) {
        this.secret = secret;
        this.binding = plusOffered ? channelBinding : null;
        // "y" lets a server that did offer channel binding see that its offer was tampered with.
        this.gs2Header = (binding != null ? "p=" + ScramText.BINDING_TYPE : channelBinding != null ? "y" : "n") + ",,";
        this.nonce = nonce;
        this.clientFirstBare = "n=" + name + ",r=" + nonce;
    }

    byte[] initialResponse() {
        return AuthFrames.saslInitialResponse(
                binding != null ? ScramText.MECHANISM_PLUS : ScramText.MECHANISM, gs2Header + clientFirstBare);
    }

    AuthStep onServerFirst(String message) throws MalformedMessage {
        ScramText text = new ScramText(message);
        String fullNonce = text.nonce();
        if (!fullNonce.startsWith(nonce) || fullNonce.length() == nonce.length()) {
            throw ScramText.malformed("the nonce does not extend ours");
        }
        byte[] salt = text.bytes('s');
        int iterations = iterations(text.attribute('i'));
        text.skipExtensions();

        String withoutProof = "c=" + ScramText.bindingAttribute(gs2Header, binding) + ",r=" + fullNonce;
        byte[] authMessage = ScramText.authMessage(clientFirstBare + ',' + message, withoutProof);
        if (secret.kind() == Secret.Kind.SCRAM) {
            return secret.verifier().madeWith(salt, iterations)
                    ? prove(secret.verifier(), withoutProof, authMessage)
                    : ServerLogin.cannot("the server's SCRAM verifier has another salt or iteration count than ours; "
                            + "copy it from pg_authid or use auth_query");
        }
        if (iterations > ServerLogin.MAX_ITERATIONS) {
            return ServerLogin.cannot("the server asks for " + iterations + " SCRAM iterations; the limit is "
                    + ServerLogin.MAX_ITERATIONS);
        }
        return secret.withDerivedKeys(salt, iterations, keys -> prove(keys, withoutProof, authMessage));
    }

    AuthStep onServerFinal(String message) throws MalformedMessage {
        ScramText text = new ScramText(message);
        if (text.nextIs('e')) {
            return ServerLogin.cannot("the server reports SCRAM error \"" + text.attribute('e') + "\"");
        }
        byte[] signature = text.bytes('v');
        text.skipExtensions();
        byte[] expected = expectedSignature;
        return expected != null && MessageDigest.isEqual(signature, expected)
                ? new AuthStep.Send(AuthFrames.NONE)
                : ServerLogin.cannot("the server's SCRAM signature is wrong, so it does not know the password");
    }

    private AuthStep prove(ScramKeys keys, String withoutProof, byte[] authMessage) {
        expectedSignature = keys.serverSignature(authMessage);
        return new AuthStep.Send(
                AuthFrames.saslResponse(withoutProof + ",p=" + ScramText.base64(keys.proof(authMessage))));
    }

    private static int iterations(String digits) throws MalformedMessage {
        int count;
        try {
            count = Integer.parseInt(digits);
        } catch (NumberFormatException e) {
            count = 0;
        }
        if (count < 1) {
            throw ScramText.malformed("the iteration count is not a positive number");
        }
        return count;
    }
}
