package pgring.metrics;

import org.jspecify.annotations.Nullable;

/** The settings whose expiry ends a connection against its will. */
public enum Timeout {
    CLIENT_LOGIN_TIMEOUT,
    CLIENT_IDLE_TIMEOUT,
    QUERY_WAIT_TIMEOUT,
    QUERY_TIMEOUT,
    IDLE_TRANSACTION_TIMEOUT,
    TRANSACTION_TIMEOUT,
    SERVER_CONNECT_TIMEOUT;

    /** The one that a client's reason for closing names, if any. The words are PgBouncer's, so they do not change. */
    public static @Nullable Timeout ofClient(String reason) {
        return switch (reason) {
            case "client_login_timeout", "client_login_timeout (server down)" -> CLIENT_LOGIN_TIMEOUT;
            case "client_idle_timeout" -> CLIENT_IDLE_TIMEOUT;
            case "query_wait_timeout" -> QUERY_WAIT_TIMEOUT;
            case "query_timeout", "query timeout" -> QUERY_TIMEOUT;
            case "idle transaction timeout" -> IDLE_TRANSACTION_TIMEOUT;
            case "transaction timeout" -> TRANSACTION_TIMEOUT;
            default -> null;
        };
    }

    /** A server that closes for its client's timeout does not count it again. */
    public static @Nullable Timeout ofServer(String reason) {
        return reason.equals("connect timeout") || reason.endsWith("(server_connect_timeout)")
                ? SERVER_CONNECT_TIMEOUT
                : null;
    }
}
