package pgring.proxy;

import static java.nio.ByteOrder.BIG_ENDIAN;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import org.agrona.DirectBuffer;

/** Version 2: a signature, command, family and length, then the addresses and extensions, which are skipped. */
final class BinaryHeader {
    private static final int COMMAND_AT = 12;
    private static final int FAMILY_AT = 13;
    private static final int LENGTH_AT = 14;
    private static final int FIXED_BYTES = 16;

    private static final int LOCAL = 0x20;
    private static final int PROXY = 0x21;

    private static final int UNSPECIFIED = 0x00;
    private static final int TCP4 = 0x11;
    private static final int TCP6 = 0x21;
    private static final int UNIX_STREAM = 0x31;

    private BinaryHeader() {}

    static ProxyResult parse(DirectBuffer bytes, int offset, int length) {
        if (length < FIXED_BYTES) {
            return ProxyParser.NEED_MORE;
        }
        int command = bytes.getByte(offset + COMMAND_AT);
        if (command != LOCAL && command != PROXY) {
            return invalid("has an unknown version or command");
        }
        int family = command == LOCAL ? UNSPECIFIED : bytes.getByte(offset + FAMILY_AT);
        int addressBytes = switch (family) {
            case TCP4 -> 4;
            case TCP6 -> 16;
            // A Unix socket on the balancer's host must not pass for one of ours, which hba's "local" trusts.
            case UNSPECIFIED, UNIX_STREAM -> 0;
            default -> -1;
        };
        if (addressBytes < 0) {
            return invalid("names a transport other than TCP or a Unix stream");
        }
        int total = FIXED_BYTES + unsignedShort(bytes, offset + LENGTH_AT);
        if (total > ProxyParser.MAX_HEADER_BYTES) {
            return invalid("is longer than " + ProxyParser.MAX_HEADER_BYTES + " bytes");
        }
        if (addressBytes > 0 && total < FIXED_BYTES + 2 * (addressBytes + Short.BYTES)) {
            return invalid("is too short for its addresses");
        }
        if (length < total) {
            return ProxyParser.NEED_MORE;
        }
        if (addressBytes == 0) {
            return new ProxyResult.Header(total, null, null);
        }
        int addresses = offset + FIXED_BYTES;
        int ports = addresses + 2 * addressBytes;
        return new ProxyResult.Header(
                total,
                address(bytes, addresses, addressBytes, ports),
                address(bytes, addresses + addressBytes, addressBytes, ports + Short.BYTES));
    }

    private static InetSocketAddress address(DirectBuffer bytes, int addressAt, int addressBytes, int portAt) {
        byte[] address = new byte[addressBytes];
        bytes.getBytes(addressAt, address);
        try {
            return new InetSocketAddress(InetAddress.getByAddress(address), unsignedShort(bytes, portAt));
        } catch (UnknownHostException e) {
            throw new IllegalStateException("an address of " + addressBytes + " bytes", e);
        }
    }

    private static int unsignedShort(DirectBuffer bytes, int at) {
        return Short.toUnsignedInt(bytes.getShort(at, BIG_ENDIAN));
    }

    private static ProxyResult invalid(String fault) {
        return new ProxyResult.Invalid("the PROXY protocol v2 header " + fault);
    }
}
