package pgring.metrics;

import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Why a login failed. */
public enum Refusal {
    /** A wrong password, an unknown user, an hba rule, or a role that PostgreSQL turned down. */
    AUTHENTICATION,
    NO_SUCH_DATABASE,
    DISABLED,
    SHUTTING_DOWN,
    MAX_CLIENT_CONN,
    MAX_DB_CLIENT_CONNECTIONS,
    MAX_USER_CLIENT_CONNECTIONS,
    MAX_LOGINS_IN_PROGRESS,

    /** The memory budget is nearly spent. */
    MEMORY,
    /** No server could be had in time. */
    SERVER_DOWN,
    /** The client was too slow. */
    TIMEOUT,
    /** Such as a malformed packet or a startup parameter that is not allowed. */
    OTHER;

    /** One SQLSTATE can stand for several limits, whose errors each end with the setting's name. */
    public static Refusal of(PgError error) {
        String message = error.message();
        return switch (error.sqlState()) {
            case SqlState.INVALID_AUTHORIZATION, SqlState.INVALID_PASSWORD, SqlState.INSUFFICIENT_PRIVILEGE ->
                AUTHENTICATION;
            case SqlState.UNKNOWN_DATABASE -> NO_SUCH_DATABASE;
            case SqlState.OUT_OF_MEMORY -> MEMORY;
            case SqlState.CONNECTION_FAILURE -> SERVER_DOWN;
            case SqlState.ADMIN_SHUTDOWN -> SHUTTING_DOWN;
            case SqlState.QUERY_CANCELED -> message.equals("client_login_timeout") ? TIMEOUT : SERVER_DOWN;
            case SqlState.CANNOT_CONNECT_NOW ->
                message.endsWith(" is disabled")
                        ? DISABLED
                        : message.equals("server shutting down") ? SHUTTING_DOWN : SERVER_DOWN;
            case SqlState.TOO_MANY_CONNECTIONS ->
                switch (message.substring(message.lastIndexOf('(') + 1)) {
                    case "max_client_conn)" -> MAX_CLIENT_CONN;
                    case "max_db_client_connections)" -> MAX_DB_CLIENT_CONNECTIONS;
                    case "max_user_client_connections)" -> MAX_USER_CLIENT_CONNECTIONS;
                    case "max_logins_in_progress)" -> MAX_LOGINS_IN_PROGRESS;
                    default -> SERVER_DOWN;
                };
            default -> OTHER;
        };
    }
}
