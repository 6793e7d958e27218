package pgring.startup;

import static java.nio.ByteOrder.BIG_ENDIAN;

import java.util.LinkedHashMap;
import java.util.Map;
import org.agrona.DirectBuffer;
import pgring.wire.MessageReader;
import pgring.wire.ProtocolViolation;
import pgring.wire.SqlState;

/** The first packet of a connection, which has a length but no type. */
public sealed interface StartupPacket {
    /** PostgreSQL's own limit. */
    int MAX_BYTES = 10_000;

    int SSL_CODE = 80877103;
    int GSS_CODE = 80877104;
    int CANCEL_CODE = 80877102;

    /** The newest minor version of protocol 3 that pgring speaks. */
    int NEWEST_MINOR = 2;

    /** The client asks for TLS. */
    record SslRequest() implements StartupPacket {}

    /** The client asks for GSSAPI encryption. */
    record GssRequest() implements StartupPacket {}

    /** The client asks to cancel another connection's query. */
    record Cancel(CancelKey key) implements StartupPacket {}

    /** The client logs in. The parameters are in its order, with one char for each byte. */
    record Login(int minorVersion, Map<String, String> parameters) implements StartupPacket {}

    /** The size of the packet that starts here, of which four bytes must be at hand. */
    static int length(DirectBuffer input, int offset) {
        int length = input.getInt(offset, BIG_ENDIAN);
        if (length < 8 || length > MAX_BYTES) {
            throw new ProtocolViolation("invalid length of startup packet");
        }
        return length;
    }

    /** Reads a packet that is wholly at hand. */
    static StartupPacket read(DirectBuffer input, int offset) {
        MessageReader body = new MessageReader().wrap(input, offset + 4, length(input, offset) - 4);
        int code = body.int32();
        return switch (code) {
            case SSL_CODE -> new SslRequest();
            case GSS_CODE -> new GssRequest();
            case CANCEL_CODE -> new Cancel(CancelKey.read(body));
            default -> readLogin(code, body);
        };
    }

    private static Login readLogin(int version, MessageReader body) {
        if (version >>> 16 != 3) {
            throw new ProtocolViolation(
                    SqlState.FEATURE_NOT_SUPPORTED,
                    "unsupported frontend protocol " + (version >>> 16) + "." + (version & 0xFFFF)
                            + ": server supports 3.0 to 3." + NEWEST_MINOR);
        }
        Map<String, String> parameters = new LinkedHashMap<>();
        for (String name = body.rawString(); !name.isEmpty(); name = body.rawString()) {
            parameters.put(name, body.rawString());
        }
        if (body.remaining() > 0) {
            throw new ProtocolViolation("invalid startup packet layout: expected terminator as last byte");
        }
        return new Login(version & 0xFFFF, parameters);
    }
}
