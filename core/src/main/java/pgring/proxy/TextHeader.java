package pgring.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.util.regex.Pattern;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** Version 1: one line such as {@code PROXY TCP4 192.0.2.1 192.0.2.2 50000 6432}, ended by CRLF. */
final class TextHeader {
    private static final int MAX_BYTES = 107;
    private static final int FIELDS = 6;

    // The protocol forbids leading zeros, which some readers take for octal.
    private static final Pattern IPV4 = Pattern.compile("(0|[1-9][0-9]{0,2})(\\.(0|[1-9][0-9]{0,2})){3}");
    private static final Pattern IPV6 = Pattern.compile("[0-9a-fA-F:.]+");
    private static final Pattern PORT = Pattern.compile("0|[1-9][0-9]{0,4}");

    private TextHeader() {}

    static ProxyResult parse(DirectBuffer bytes, int offset, int length) {
        for (int i = 1; i < Math.min(length, MAX_BYTES); i++) {
            if (bytes.getByte(offset + i) == '\n') {
                return bytes.getByte(offset + i - 1) == '\r'
                        ? line(bytes, offset, i + 1)
                        : invalid("does not end in CRLF");
            }
        }
        return length < MAX_BYTES ? ProxyParser.NEED_MORE : invalid("is longer than " + MAX_BYTES + " bytes");
    }

    private static ProxyResult line(DirectBuffer bytes, int offset, int length) {
        byte[] line = new byte[length - 2];
        bytes.getBytes(offset, line);
        String[] fields = new String(line, ISO_8859_1).split(" ", -1);
        String family = fields[1];
        if (family.equals("UNKNOWN")) {
            return new ProxyResult.Header(length, null, null);
        }
        boolean ipv6 = family.equals("TCP6");
        if (!ipv6 && !family.equals("TCP4")) {
            return invalid("names a protocol other than TCP4, TCP6 or UNKNOWN");
        }
        if (fields.length != FIELDS) {
            return invalid("needs two addresses and two ports");
        }
        InetSocketAddress source = address(ipv6, fields[2], fields[4]);
        InetSocketAddress destination = address(ipv6, fields[3], fields[5]);
        return source == null || destination == null
                ? invalid("has a malformed address or port")
                : new ProxyResult.Header(length, source, destination);
    }

    private static @Nullable InetSocketAddress address(boolean ipv6, String host, String port) {
        if (!(ipv6 ? IPV6 : IPV4).matcher(host).matches() || !PORT.matcher(port).matches()) {
            return null;
        }
        try {
            return new InetSocketAddress(
                    ipv6 ? Inet6Address.ofLiteral(host) : Inet4Address.ofLiteral(host), Integer.parseInt(port));
        } catch (IllegalArgumentException e) {
            return null;
        }
    }

    private static ProxyResult invalid(String fault) {
        return new ProxyResult.Invalid("the PROXY protocol v1 header " + fault);
    }
}
