package pgring.config;

/** What happens to a server's session when it passes from one client to another. */
public enum SessionIsolation implements Keyword {
    TRACKED,
    STRICT
}
