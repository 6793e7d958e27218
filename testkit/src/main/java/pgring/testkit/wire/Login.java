package pgring.testkit.wire;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import pgring.testkit.Io;

/** Where and how to connect. Immutable: each method returns a changed copy, so one login can make many clients. */
public final class Login {
    private SocketAddress address;
    private final Map<String, String> parameters = new LinkedHashMap<>();
    private String password = "";
    private int protocol = Frontend.PROTOCOL_3_0;
    private Duration timeout = Duration.ofSeconds(30);
    private byte[] preamble = new byte[0];
    private @Nullable SSLContext tls;
    private boolean directTls;
    private boolean channelBinding;

    private Login(SocketAddress address) {
        this.address = address;
    }

    /** A login to a port of 127.0.0.1, with {@code postgres} as user and database. */
    public static Login to(int port) {
        return new Login(new InetSocketAddress(InetAddress.ofLiteral(Io.LOOPBACK), port))
                .user("postgres")
                .database("postgres");
    }

    public Login at(SocketAddress other) {
        return with(copy -> copy.address = other);
    }

    /** The same server through the Unix socket in this directory. */
    public Login unix(Path directory) {
        return at(UnixDomainSocketAddress.of(directory.resolve(".s.PGSQL." + ((InetSocketAddress) address).getPort())));
    }

    /** The same port on ::1. */
    public Login ipv6() {
        return at(new InetSocketAddress(InetAddress.ofLiteral("::1"), ((InetSocketAddress) address).getPort()));
    }

    public Login user(String name) {
        return parameter("user", name);
    }

    public Login database(String name) {
        return parameter("database", name);
    }

    public Login parameter(String name, String value) {
        return with(copy -> copy.parameters.put(name, value));
    }

    public Login password(String secret) {
        return with(copy -> copy.password = secret);
    }

    public Login protocol(int version) {
        return with(copy -> copy.protocol = version);
    }

    /** The longest that any one read or write may take. */
    public Login timeout(Duration limit) {
        return with(copy -> copy.timeout = limit);
    }

    /** Bytes to send before anything else, such as a PROXY header. */
    public Login preamble(byte[] bytes) {
        return with(copy -> copy.preamble = bytes.clone());
    }

    /** Requires TLS, asked for with an SSLRequest. */
    public Login tls(SSLContext context) {
        return with(copy -> copy.tls = context);
    }

    /** Requires TLS, begun at once with ALPN. */
    public Login directTls(SSLContext context) {
        return tls(context).with(copy -> copy.directTls = true);
    }

    /** Requires SCRAM-SHA-256-PLUS. */
    public Login channelBinding() {
        return with(copy -> copy.channelBinding = true);
    }

    /** Logs in, or throws {@link ServerError} with the refusal. */
    public WireClient connect() {
        WireClient client = open();
        try {
            client.send(startupMessage()).authenticate();
            return client;
        } catch (RuntimeException failure) {
            client.drop();
            throw failure;
        }
    }

    /** Tries a login that must be refused, and returns the ErrorResponse. */
    public Message refusal() {
        try (var _ = connect()) {
            throw new IllegalStateException("the login succeeded: " + parameters);
        } catch (ServerError refusal) {
            return refusal.response();
        }
    }

    /** Connects and sets up TLS if asked, but sends no StartupMessage. */
    public WireClient open() {
        Link link = Io.get(() -> new Link(address, timeout));
        try {
            link.write(preamble);
            SSLContext context = tls;
            if (context != null) {
                if (!directTls) {
                    requestTls(link);
                }
                Io.run(() -> link.startTls(context, directTls));
            }
            return new WireClient(
                    this, link, new Authenticator(parameters.getOrDefault("user", ""), password, channelBinding));
        } catch (RuntimeException failure) {
            link.close();
            throw failure;
        }
    }

    public byte[] startupMessage() {
        return Frontend.startup(protocol, parameters);
    }

    /** Sends a CancelRequest on a new connection, and waits for the server to close it. */
    public void cancel(byte[] key) {
        try (WireClient side = open()) {
            side.send(Frontend.cancelRequest(key)).untilClosed();
        }
    }

    private static void requestTls(Link link) {
        link.write(Frontend.sslRequest());
        int answer = link.read();
        if (answer != 'S') {
            throw new UncheckedIOException(new IOException(
                    "the SSLRequest was answered with " + (answer < 0 ? "a close" : Character.toString(answer))));
        }
    }

    private Login with(Consumer<Login> change) {
        var copy = new Login(address);
        copy.parameters.putAll(parameters);
        copy.password = password;
        copy.protocol = protocol;
        copy.timeout = timeout;
        copy.preamble = preamble;
        copy.tls = tls;
        copy.directTls = directTls;
        copy.channelBinding = channelBinding;
        change.accept(copy);
        return copy;
    }
}
