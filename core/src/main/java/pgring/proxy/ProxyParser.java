package pgring.proxy;

import static java.nio.charset.StandardCharsets.US_ASCII;

import org.agrona.DirectBuffer;

/**
 * Reads a PROXY header of either version from the start of a connection. It keeps no state and never blocks.
 *
 * <p>A header lets its sender claim any address, so call this only for sources in {@code proxy_protocol_networks}.
 */
public final class ProxyParser {
    /** The longest header accepted, and so the most that a caller has to hold back. */
    public static final int MAX_HEADER_BYTES = 4096;

    static final ProxyResult NEED_MORE = new ProxyResult.NeedMore();

    private static final ProxyResult MISSING = new ProxyResult.Invalid("expected a PROXY protocol header");
    private static final byte[] TEXT_SIGNATURE = "PROXY ".getBytes(US_ASCII);
    private static final byte[] BINARY_SIGNATURE = "\r\n\r\n\0\r\nQUIT\n".getBytes(US_ASCII);

    private ProxyParser() {}

    /** Takes all the bytes received so far. The result does not depend on how reads split them. */
    public static ProxyResult parse(DirectBuffer bytes, int offset, int length) {
        if (length == 0) {
            return NEED_MORE;
        }
        boolean text = bytes.getByte(offset) == TEXT_SIGNATURE[0];
        byte[] signature = text ? TEXT_SIGNATURE : BINARY_SIGNATURE;
        for (int i = 0; i < Math.min(length, signature.length); i++) {
            if (bytes.getByte(offset + i) != signature[i]) {
                return MISSING;
            }
        }
        return text ? TextHeader.parse(bytes, offset, length) : BinaryHeader.parse(bytes, offset, length);
    }
}
