package pgring.io;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Comparator;
import java.util.regex.Pattern;

/** Addresses as the log and the console write them. */
public final class AddressText {
    private static final Pattern ZERO_GROUPS = Pattern.compile("(?:^|:)(0(?::0)+)(?::|$|(?=%))");

    private AddressText() {}

    public static String of(SocketAddress address) {
        if (address instanceof InetSocketAddress inet) {
            String host = of(inet.getAddress());
            return (inet.getAddress() instanceof Inet6Address ? "[" + host + "]" : host) + ":" + inet.getPort();
        }
        return "unix";
    }

    /** As PostgreSQL writes it: the longest run of zero groups in an IPv6 address becomes "::". */
    public static String of(InetAddress address) {
        String full = address.getHostAddress();
        if (!(address instanceof Inet6Address)) {
            return full;
        }
        return ZERO_GROUPS
                .matcher(full)
                .results()
                .max(Comparator.comparingInt(run -> run.group(1).length()))
                .map(run -> full.substring(0, run.start()) + "::" + full.substring(run.end()))
                .orElse(full);
    }
}
