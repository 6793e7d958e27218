package pgring.config;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A range of IPv4 or IPv6 addresses, as an address and a mask. */
final class Network {
    /** Java also reads "10.1" and "010.0.0.1", which other programs read differently. */
    private static final Pattern DOTTED_QUAD = Pattern.compile("(0|[1-9][0-9]{0,2})(\\.(0|[1-9][0-9]{0,2})){3}");

    private static final int MAPPED_PREFIX_BITS = 96;

    private final byte[] base;
    private final byte[] mask;

    private Network(byte[] base, byte[] mask) {
        this.base = base;
        this.mask = mask;
    }

    /** Reads {@code address/bits}, or a single address. */
    static Network parse(String text) {
        int slash = text.indexOf('/');
        String addressText = slash < 0 ? text : text.substring(0, slash);
        InetAddress address = literal(addressText);
        byte[] base = address.getAddress();
        // Java turns ::ffff:10.0.0.0 into its IPv4 address, as it does for clients.
        int skipped = address instanceof Inet4Address && addressText.contains(":") ? MAPPED_PREFIX_BITS : 0;
        int width = base.length * 8;
        int bits = slash < 0
                ? width
                : ConfigException.at(
                                "the prefix of " + Text.quote(text),
                                () -> Numbers.integer(text.substring(slash + 1), skipped, skipped + width))
                        - skipped;
        byte[] mask = new byte[base.length];
        for (int bit = 0; bit < bits; bit++) {
            mask[bit / 8] |= (byte) (0x80 >> (bit % 8));
        }
        return new Network(base, mask);
    }

    static Network parse(String address, String mask) {
        Network network =
                new Network(literal(address).getAddress(), literal(mask).getAddress());
        if (network.base.length != network.mask.length) {
            throw new ConfigException("the address and its mask are not both IPv4 or both IPv6");
        }
        return network;
    }

    static @Nullable InetAddress literalOrNull(String text) {
        if (!text.contains(":") && !DOTTED_QUAD.matcher(text).matches()) {
            return null;
        }
        try {
            return InetAddress.ofLiteral(text);
        } catch (IllegalArgumentException e) {
            return null;
        }
    }

    private static InetAddress literal(String text) {
        InetAddress address = literalOrNull(text);
        if (address == null) {
            throw new ConfigException(Text.quote(text) + " is not an IP address");
        }
        return address;
    }

    boolean contains(byte[] address) {
        if (address.length != base.length) {
            return false;
        }
        for (int i = 0; i < base.length; i++) {
            if ((address[i] & mask[i]) != base[i]) {
                return false;
            }
        }
        return true;
    }

    /** The range that PostgreSQL takes it for: 10.0.0.0/8 for 10.1.2.3/8. */
    Network masked() {
        byte[] first = base.clone();
        for (int i = 0; i < first.length; i++) {
            first[i] &= mask[i];
        }
        return new Network(first, mask);
    }

    /** True when the address has bits outside the mask, as in 10.1.2.3/8. PgBouncer matches nothing with it. */
    boolean isEmpty() {
        return !contains(base);
    }
}
