package pgring.auth;

import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The server's half of a SCRAM exchange, which pgring plays towards a client. */
final class ScramChallenge implements Authenticator {
    private enum Awaiting {
        MECHANISM,
        FIRST_MESSAGE,
        FINAL_MESSAGE
    }

    private static final byte[] NO_KEY = new byte[Hashes.SHA256_LENGTH];

    private final StoredSecrets stored;
    private final byte[] salt;
    private final int iterations;
    private final byte @Nullable [] channelBinding;

    private Awaiting awaiting = Awaiting.MECHANISM;
    private boolean bound;
    private String serverNonce;

    /** Both first messages with a comma between. One string, since a storm holds thousands through collections. */
    private String firstMessages = "";

    private int bareStart;
    private int nonceStart;
    private int nonceLength;

    /** With no usable secret the exchange is a mock one, which no proof passes. */
    ScramChallenge(StoredSecrets stored, int defaultIterations, byte @Nullable [] channelBinding, String serverNonce) {
        this.stored = stored;
        this.channelBinding = channelBinding;
        this.serverNonce = serverNonce;
        ScramKeys verifier = StoredSecrets.firstVerifier(stored.usable());
        // Computed for every user, so that known and unknown ones cost the same.
        byte[] userSalt = UserSalts.of(stored.user());
        this.salt = verifier != null ? verifier.salt : userSalt;
        this.iterations = verifier != null ? verifier.iterations : defaultIterations;
    }

    @Override
    public byte[] request() {
        String plus = channelBinding == null ? "" : ScramText.MECHANISM_PLUS + '\0';
        return AuthFrames.request(AuthFrames.SASL, plus + ScramText.MECHANISM + "\0\0");
    }

    @Override
    public AuthStep onMessage(byte[] body) throws MalformedMessage {
        return switch (awaiting) {
            case MECHANISM -> onInitialResponse(body);
            case FIRST_MESSAGE -> onFirst(AuthFrames.text(body, 0));
            case FINAL_MESSAGE -> onFinal(AuthFrames.text(body, 0));
        };
    }

    private AuthStep onInitialResponse(byte[] body) throws MalformedMessage {
        SaslStart start = SaslStart.read(body);
        bound = channelBinding != null && start.mechanism().equals(ScramText.MECHANISM_PLUS);
        if (!bound && !start.mechanism().equals(ScramText.MECHANISM)) {
            throw SaslStart.unofferedMechanism();
        }
        String first = start.data();
        if (first == null) {
            awaiting = Awaiting.FIRST_MESSAGE;
            return new AuthStep.Send(AuthFrames.request(AuthFrames.SASL_CONTINUE, ""));
        }
        return onFirst(first);
    }

    private AuthStep onFirst(String message) throws MalformedMessage {
        ScramText text = new ScramText(message);
        String flag = text.field();
        if (bound ? !flag.equals("p=" + ScramText.BINDING_TYPE) : !(flag.equals("n") || flag.equals("y"))) {
            throw ScramText.malformed("the channel binding flag does not fit the selected mechanism");
        }
        if (flag.equals("y") && channelBinding != null) {
            // Somebody in between has removed the -PLUS mechanism from our offer.
            return Refusals.notAuthorized("SCRAM channel binding negotiation error: "
                    + "the client supports channel binding but thinks that the server does not");
        }
        if (!text.field().isEmpty()) {
            throw new MalformedMessage("client uses authorization identity, but it is not supported");
        }
        bareStart = text.position();
        text.attribute('n'); // The name in the startup packet is the one that counts.
        String nonce = text.nonce() + serverNonce;
        text.skipExtensions();

        String serverFirst = "r=" + nonce + ",s=" + ScramText.base64(salt) + ",i=" + iterations;
        firstMessages = message + ',' + serverFirst;
        nonceStart = message.length() + ",r=".length();
        nonceLength = nonce.length();
        serverNonce = "";
        awaiting = Awaiting.FINAL_MESSAGE;
        return new AuthStep.Send(AuthFrames.request(AuthFrames.SASL_CONTINUE, serverFirst));
    }

    private AuthStep onFinal(String message) throws MalformedMessage {
        ScramText text = new ScramText(message);
        String gs2Header = firstMessages.substring(0, bareStart);
        if (!text.attribute('c').equals(ScramText.bindingAttribute(gs2Header, bound ? channelBinding : null))) {
            return bound
                    ? Refusals.notAuthorized("SCRAM channel binding check failed")
                    : Refusals.violation("unexpected SCRAM channel-binding attribute in client-final-message");
        }
        if (!text.nonce().equals(firstMessages.substring(nonceStart, nonceStart + nonceLength))) {
            throw ScramText.malformed("the nonce does not match");
        }
        while (!text.nextIs('p')) {
            text.skipExtension();
        }
        byte[] authMessage =
                ScramText.authMessage(firstMessages.substring(bareStart), message.substring(0, text.position() - 1));
        byte[] proof = text.bytes('p');
        if (proof.length != Hashes.SHA256_LENGTH || !text.atEnd()) {
            throw ScramText.malformed("the proof has the wrong length or is not last");
        }

        if (stored.usable().isEmpty()) {
            // The same work as for a known user.
            var _ = new ScramKeys(iterations, salt, NO_KEY, NO_KEY, null).recoverClientKey(proof, authMessage);
        }
        return check(0, proof, authMessage);
    }

    /** Tries the secrets from this one on. */
    private AuthStep check(int index, byte[] proof, byte[] authMessage) {
        List<Secret> secrets = stored.usable();
        if (index == secrets.size()) {
            return stored.refusal();
        }
        Secret secret = secrets.get(index);
        Function<ScramKeys, AuthStep> withKeys = keys -> {
            byte[] clientKey = keys.recoverClientKey(proof, authMessage);
            if (clientKey == null) {
                return check(index + 1, proof, authMessage);
            }
            String serverFinal = "v=" + ScramText.base64(keys.serverSignature(authMessage));
            return new AuthStep.Accepted(
                    AuthFrames.request(AuthFrames.SASL_FINAL, serverFinal), secret.learnClientKey(clientKey));
        };
        return secret.kind() == Secret.Kind.SCRAM
                ? withKeys.apply(secret.verifier())
                : secret.withDerivedKeys(salt, iterations, withKeys);
    }
}
