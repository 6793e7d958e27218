package pgring.auth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The server's half of a SCRAM exchange, which pgring plays towards a client. */
final class ScramChallenge {
    private enum Awaiting {
        MECHANISM,
        FIRST_MESSAGE,
        FINAL_MESSAGE
    }

    private static final byte[] NO_KEY = new byte[Hashes.SHA256_LENGTH];

    private final String user;
    private final @Nullable Secret secret;
    private final String failureReason;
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

    /** With a null secret the exchange is a mock one, which no proof passes. */
    ScramChallenge(
            String user,
            @Nullable Secret secret,
            String failureReason,
            int defaultIterations,
            byte @Nullable [] channelBinding,
            String serverNonce) {
        this.user = user;
        this.secret = secret;
        this.failureReason = failureReason;
        this.channelBinding = channelBinding;
        this.serverNonce = serverNonce;
        ScramKeys verifier = secret != null && secret.kind() == Secret.Kind.SCRAM ? secret.verifier() : null;
        // Computed for every user, so that known and unknown ones cost the same.
        byte[] userSalt = UserSalts.of(user);
        this.salt = verifier != null ? verifier.salt : userSalt;
        this.iterations = verifier != null ? verifier.iterations : defaultIterations;
    }

    byte[] offer() {
        String plus = channelBinding == null ? "" : ScramText.MECHANISM_PLUS + '\0';
        return AuthFrames.request(AuthFrames.SASL, plus + ScramText.MECHANISM + "\0\0");
    }

    AuthStep onMessage(byte[] body) throws MalformedMessage {
        return switch (awaiting) {
            case MECHANISM -> onInitialResponse(body);
            case FIRST_MESSAGE -> onFirst(AuthFrames.text(body, 0));
            case FINAL_MESSAGE -> onFinal(AuthFrames.text(body, 0));
        };
    }

    private AuthStep onInitialResponse(byte[] body) throws MalformedMessage {
        int nameLength = AuthFrames.terminator(body);
        int start = nameLength + 5;
        if (nameLength < 0 || start > body.length) {
            throw new MalformedMessage("malformed SASL initial response");
        }
        String mechanism = new String(body, 0, nameLength, ISO_8859_1);
        bound = channelBinding != null && mechanism.equals(ScramText.MECHANISM_PLUS);
        if (!bound && !mechanism.equals(ScramText.MECHANISM)) {
            throw new MalformedMessage("client selected an invalid SASL authentication mechanism");
        }
        int length = ByteBuffer.wrap(body).getInt(nameLength + 1);
        if (length == -1 && start == body.length) {
            awaiting = Awaiting.FIRST_MESSAGE;
            return new AuthStep.Send(AuthFrames.request(AuthFrames.SASL_CONTINUE, ""));
        }
        if (length != body.length - start) {
            throw new MalformedMessage("malformed SASL initial response");
        }
        return onFirst(AuthFrames.text(body, start));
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

        if (secret == null) {
            return check(new ScramKeys(iterations, salt, NO_KEY, NO_KEY, null), proof, authMessage);
        }
        return secret.kind() == Secret.Kind.SCRAM
                ? check(secret.verifier(), proof, authMessage)
                : secret.withDerivedKeys(salt, iterations, keys -> check(keys, proof, authMessage));
    }

    private AuthStep check(ScramKeys keys, byte[] proof, byte[] authMessage) {
        byte[] clientKey = keys.recoverClientKey(proof, authMessage);
        if (clientKey == null || secret == null) {
            return Refusals.wrongPassword(user, failureReason);
        }
        String serverFinal = "v=" + ScramText.base64(keys.serverSignature(authMessage));
        return new AuthStep.Accepted(
                AuthFrames.request(AuthFrames.SASL_FINAL, serverFinal), secret.learnClientKey(clientKey));
    }
}
