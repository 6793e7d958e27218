package pgring.auth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.Arrays;
import pgring.wire.ClientMessage;
import pgring.wire.MessageWriter;

/** The codes and layouts of authentication messages. SASL text is held as Latin-1, so that its bytes survive. */
final class AuthFrames {
    static final int OK = 0;
    static final int CLEARTEXT = 3;
    static final int MD5 = 5;
    static final int GSS = 7;
    static final int GSS_CONTINUE = 8;
    static final int SASL = 10;
    static final int SASL_CONTINUE = 11;
    static final int SASL_FINAL = 12;

    static final byte[] NONE = {};

    private AuthFrames() {}

    static byte[] request(int code, byte[] payload) {
        int length = 2 * Integer.BYTES + payload.length;
        return ByteBuffer.allocate(1 + length)
                .put((byte) 'R')
                .putInt(length)
                .putInt(code)
                .put(payload)
                .array();
    }

    static byte[] request(int code, String payload) {
        return request(code, payload.getBytes(ISO_8859_1));
    }

    static byte[] password(byte[] password) {
        return new MessageWriter()
                .begin(ClientMessage.PASSWORD)
                .string(password)
                .end()
                .toBytes();
    }

    static byte[] saslInitialResponse(String mechanism, String response) {
        return new MessageWriter()
                .begin(ClientMessage.PASSWORD)
                .string(mechanism)
                .value(response.getBytes(ISO_8859_1))
                .end()
                .toBytes();
    }

    static byte[] saslResponse(String response) {
        return new MessageWriter()
                .begin(ClientMessage.PASSWORD)
                .bytes(response.getBytes(ISO_8859_1))
                .end()
                .toBytes();
    }

    /** The password in the body of a PasswordMessage. */
    static byte[] readPassword(byte[] body) throws MalformedMessage {
        if (body.length == 0 || body.length > ClientLogin.MAX_MESSAGE_LENGTH || terminator(body) != body.length - 1) {
            throw new MalformedMessage("invalid password packet size");
        }
        return Arrays.copyOf(body, body.length - 1);
    }

    static String text(byte[] body, int from) {
        return new String(body, from, body.length - from, ISO_8859_1);
    }

    /** The index of the first zero byte, or -1. */
    static int terminator(byte[] body) {
        for (int i = 0; i < body.length; i++) {
            if (body[i] == 0) {
                return i;
            }
        }
        return -1;
    }
}
