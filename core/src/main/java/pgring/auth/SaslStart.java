package pgring.auth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A SASLInitialResponse message.
 *
 * @param data null if the client waits for an empty challenge before it sends its first message
 */
record SaslStart(String mechanism, @Nullable String data) {
    static SaslStart read(byte[] body) throws MalformedMessage {
        int nameLength = AuthFrames.terminator(body);
        int start = nameLength + 1 + Integer.BYTES;
        if (nameLength < 0 || start > body.length) {
            throw new MalformedMessage("malformed SASL initial response");
        }
        String mechanism = new String(body, 0, nameLength, ISO_8859_1);
        int length = ByteBuffer.wrap(body).getInt(nameLength + 1);
        if (length == -1 && start == body.length) {
            return new SaslStart(mechanism, null);
        }
        if (length != body.length - start) {
            throw new MalformedMessage("malformed SASL initial response");
        }
        return new SaslStart(mechanism, AuthFrames.text(body, start));
    }

    static MalformedMessage unofferedMechanism() {
        return new MalformedMessage("client selected an invalid SASL authentication mechanism");
    }

    /** Leaves out the data, which may hold a token. */
    @Override
    public String toString() {
        return mechanism;
    }
}
