package pgring.auth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Base64;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Reads the comma-separated attributes of one SCRAM message (RFC 5802), and builds the parts that both sides share. */
final class ScramText {
    static final String MECHANISM = "SCRAM-SHA-256";
    static final String MECHANISM_PLUS = "SCRAM-SHA-256-PLUS";
    static final String BINDING_TYPE = "tls-server-end-point";
    /** PostgreSQL's own limit on a SASL message. */
    static final int MAX_LENGTH = 1024;

    private static final int NONCE_LENGTH = 18;

    private final String text;
    private int position;

    ScramText(String text) throws MalformedMessage {
        if (text.length() > MAX_LENGTH) {
            throw malformed("it is longer than " + MAX_LENGTH + " bytes");
        }
        if (text.indexOf(0) >= 0) {
            throw malformed("it contains a zero byte");
        }
        this.text = text;
    }

    static String newNonce(RandomGenerator random) {
        byte[] bytes = new byte[NONCE_LENGTH];
        random.nextBytes(bytes);
        return base64(bytes);
    }

    static String base64(byte[] bytes) {
        return Base64.getEncoder().encodeToString(bytes);
    }

    /** The value of the final message's {@code c} attribute. */
    static String bindingAttribute(String gs2Header, byte @Nullable [] binding) {
        String data = binding == null ? "" : new String(binding, ISO_8859_1);
        return base64((gs2Header + data).getBytes(ISO_8859_1));
    }

    /** The first messages are the client's without its GS2 header, a comma, and the server's. */
    static byte[] authMessage(String firstMessages, String clientFinalWithoutProof) {
        return (firstMessages + ',' + clientFinalWithoutProof).getBytes(ISO_8859_1);
    }

    static MalformedMessage malformed(String why) {
        return new MalformedMessage("malformed SCRAM message: " + why);
    }

    /** Where the next field starts. */
    int position() {
        return position;
    }

    boolean atEnd() {
        return position > text.length();
    }

    boolean nextIs(char name) {
        return position + 1 < text.length() && text.charAt(position) == name && text.charAt(position + 1) == '=';
    }

    /** Everything up to the next comma. */
    String field() throws MalformedMessage {
        if (atEnd()) {
            throw malformed("it ends too early");
        }
        int comma = text.indexOf(',', position);
        String field = text.substring(position, comma < 0 ? text.length() : comma);
        position += field.length() + 1;
        return field;
    }

    String attribute(char name) throws MalformedMessage {
        if (!nextIs(name)) {
            throw malformed(nextIs('m') ? "it requires an unknown extension" : "expected attribute \"" + name + "\"");
        }
        return field().substring(2);
    }

    String nonce() throws MalformedMessage {
        String nonce = attribute('r');
        if (nonce.isEmpty()) {
            throw malformed("the nonce is empty");
        }
        for (int i = 0; i < nonce.length(); i++) {
            if (nonce.charAt(i) <= ' ' || nonce.charAt(i) > '~') {
                throw malformed("the nonce is not printable");
            }
        }
        return nonce;
    }

    byte[] bytes(char name) throws MalformedMessage {
        try {
            return Base64.getDecoder().decode(attribute(name));
        } catch (IllegalArgumentException e) {
            throw malformed("attribute \"" + name + "\" is not base64");
        }
    }

    void skipExtension() throws MalformedMessage {
        String field = field();
        if (field.length() < 2 || !Character.isLetter(field.charAt(0)) || field.charAt(1) != '=') {
            throw malformed("expected an attribute");
        }
    }

    void skipExtensions() throws MalformedMessage {
        while (!atEnd()) {
            skipExtension();
        }
    }
}
