package pgring.control;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgring.config.Config;

/** The process around the pooler: its configuration and its end. Any thread that may block can call it. */
public interface Lifecycle {
    /** How long a shutdown waits. */
    enum ShutdownMode {
        IMMEDIATE,
        WAIT_FOR_SERVERS,
        WAIT_FOR_CLIENTS
    }

    /** The configuration in force. Does not block. */
    Config config();

    /** The first line of {@code --version}. Does not block. */
    String version();

    /** Facts for SHOW RUNTIME, in the order to show them: the engine, its kernel features, the TLS provider. */
    Map<String, String> runtime();

    /** Reads the files again and applies all of it or nothing. Throws a BAD_CONFIG {@link ControlException}. */
    void reload();

    /** Does not block. */
    ReloadInfo lastReload();

    /** The certificates in the configured files. Does not block. */
    List<CertificateExpiry> certificates();

    /**
     * Changes one setting until the next reload, and returns a warning if the change is held back. Throws a BAD_CONFIG
     * {@link ControlException}.
     */
    Optional<String> set(String key, String value);

    /** Starts to shut down, and returns without waiting for the end. */
    void shutdown(ShutdownMode mode);

    /** Whether a shutdown has begun. Does not block. */
    boolean draining();
}
