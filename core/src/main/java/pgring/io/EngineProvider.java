package pgring.io;

import java.io.IOException;
import java.net.SocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One kind of {@link Engine}, found with {@link java.util.ServiceLoader}. Thread-safe. A Unix path that starts with
 * {@code @} is in the abstract namespace.
 */
public interface EngineProvider {
    /** The value of {@code --engine} that selects it. */
    String name();

    /** Why it cannot run on this host (seccomp, a sysctl, the kernel's version), or empty if it can. */
    Optional<String> whyUnavailable();

    /** Those of the given options that this engine cannot apply, by their configuration keys. */
    List<String> unsupported(ListenOptions options);

    /** The kernel features in use, for SHOW RUNTIME. */
    Map<String, String> features();

    /** Binds and listens. An IPv6 address accepts only IPv6 where the engine can tell the two apart. */
    Listener listen(SocketAddress address, ListenOptions options) throws IOException;

    /** For sockets that come from, or go to, another process. */
    Descriptors descriptors() throws IOException;

    /** Opens an engine that belongs to the calling thread. */
    Engine open() throws IOException;
}
