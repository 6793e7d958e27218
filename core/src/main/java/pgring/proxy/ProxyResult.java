package pgring.proxy;

import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** What the first bytes of a connection from a load balancer turned out to be. */
public sealed interface ProxyResult {
    /** They are a valid start. Parse again, from the first byte, when more have arrived. */
    record NeedMore() implements ProxyResult {}

    /**
     * A whole header.
     *
     * @param length its bytes; what follows is the client's own
     * @param source the client, or null when the socket's own address applies, as for a balancer's health check
     * @param destination the address that the client connected to; null exactly when {@code source} is
     */
    record Header(
            int length,
            @Nullable InetSocketAddress source,
            @Nullable InetSocketAddress destination) implements ProxyResult {}

    /** No header starts like this. The reason holds none of the peer's text. */
    record Invalid(String reason) implements ProxyResult {}
}
