package pgring.config;

/** Whose writes a replica must have replayed before it serves a client. */
public enum ReadYourWrites implements Keyword {
    CLIENT,
    POOL,
    OFF
}
