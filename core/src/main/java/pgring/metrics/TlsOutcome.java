package pgring.metrics;

/** How a TLS handshake with a client or a server ended. */
public enum TlsOutcome {
    CLIENT_OK,
    CLIENT_FAILED,
    SERVER_OK,
    SERVER_FAILED
}
