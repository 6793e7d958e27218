package pgring.control;

import java.util.Map;

/** The admin console, as a session sees it. A session logs the client in and then only carries messages. */
public interface Console {
    /** The database name that leads to the console. */
    String DATABASE = "pgbouncer";

    /** The longest message body that a session should pass on. */
    int MAX_MESSAGE_BYTES = 64 * 1024;

    /**
     * Whether this authenticated user may use the console; if not, the session answers "not allowed". Does not block.
     *
     * @param ownUnixAccount whether it is user {@code pgbouncer} on the Unix socket, under this process's account
     */
    boolean admits(String user, boolean ownUnixAccount);

    /** What to report in ParameterStatus messages at login. Does not block. */
    Map<String, String> parameters();

    /** Starts a conversation after login and the first ReadyForQuery, which the session sends. Does not block. */
    Conversation open(String user, boolean ownUnixAccount);
}
