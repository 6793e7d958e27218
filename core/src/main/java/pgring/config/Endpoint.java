package pgring.config;

import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A place to connect to or listen on, not yet resolved.
 *
 * @param host a name, an IP address without brackets, a socket directory ({@code /dir}) or an abstract one ({@code @name})
 */
public record Endpoint(String host, int port) {
    private static final Pattern BRACKETED = Pattern.compile("\\[([^\\]]+)\\](?::(.*))?");
    private static final Pattern UNIX_WITH_PORT = Pattern.compile("([/@].*):([0-9]+)");
    private static final Pattern HOST_NAME = Pattern.compile("[\\p{L}\\p{N}_.-]{1,255}");
    private static final int NO_PORT = -1;

    public boolean isUnix() {
        return host.startsWith("/") || isAbstract();
    }

    public boolean isAbstract() {
        return host.startsWith("@");
    }

    /** The name of the socket of a Unix endpoint. An abstract one keeps its leading {@code @}. */
    public String socketPath() {
        return host + "/.s.PGSQL." + port;
    }

    @Override
    public String toString() {
        return (host.contains(":") && !isUnix() ? "[" + host + "]" : host) + ":" + port;
    }

    /** Decides without DNS, so the only name that counts is localhost. */
    boolean isLoopback() {
        InetAddress address = Network.literalOrNull(host);
        return address == null ? host.equalsIgnoreCase("localhost") : address.isLoopbackAddress();
    }

    /** Reads a comma-separated list. {@code ports} has one port for all hosts, or one for each. */
    static List<Endpoint> parseList(String text, List<Integer> ports) {
        String[] hosts = text.split(",", -1);
        if (ports.size() != 1 && ports.size() != hosts.length) {
            throw new ConfigException(ports.size() + " ports do not fit " + hosts.length + " hosts");
        }
        List<Endpoint> endpoints = new ArrayList<>();
        for (int i = 0; i < hosts.length; i++) {
            endpoints.add(parse(Text.trim(hosts[i]), ports.get(ports.size() == 1 ? 0 : i), 1));
        }
        return List.copyOf(endpoints);
    }

    /** Reads {@code host:port}, where {@code *} or no host means every address and port 0 means any free one. */
    static Endpoint parseListenAddress(String text) {
        Endpoint endpoint = parse(text.replaceFirst("^\\*?:(?=[0-9]+$)", "0.0.0.0:"), NO_PORT, 0);
        if (endpoint.port == NO_PORT || endpoint.isUnix()) {
            throw new ConfigException(Text.quote(text) + " is not host:port, as in 127.0.0.1:9930 or [::1]:9930");
        }
        return endpoint;
    }

    private static Endpoint parse(String text, int defaultPort, int minPort) {
        String host = text;
        String port = null;
        Matcher bracketed = BRACKETED.matcher(text);
        Matcher unixWithPort = UNIX_WITH_PORT.matcher(text);
        int colon = text.indexOf(':');
        if (bracketed.matches()) {
            host = bracketed.group(1);
            port = bracketed.group(2);
        } else if (unixWithPort.matches()) {
            host = unixWithPort.group(1);
            port = unixWithPort.group(2);
        } else if (colon > 0 && colon == text.lastIndexOf(':') && "/@".indexOf(text.charAt(0)) < 0) {
            host = text.substring(0, colon);
            port = text.substring(colon + 1);
        }
        // A URL or user:password put here by mistake must not reach the log, so the text is not shown.
        if (!isHost(host) || (port != null && !port.matches("[0-9]+"))) {
            throw new ConfigException(
                    "an item is not a host name, an IP address or a socket directory, with an optional :port");
        }
        return new Endpoint(host, port == null ? defaultPort : Numbers.integer(port, minPort, 65_535));
    }

    private static boolean isHost(String host) {
        return host.startsWith("/")
                || host.startsWith("@")
                || HOST_NAME.matcher(host).matches()
                || Network.literalOrNull(host.replaceFirst("%[\\w.-]+$", "")) != null;
    }
}
