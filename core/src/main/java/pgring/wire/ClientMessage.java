package pgring.wire;

/** The type bytes of the messages that a client sends. */
public final class ClientMessage {
    public static final char BIND = 'B';
    public static final char CLOSE = 'C';
    public static final char COPY_DATA = 'd';
    public static final char COPY_DONE = 'c';
    public static final char COPY_FAIL = 'f';
    public static final char DESCRIBE = 'D';
    public static final char EXECUTE = 'E';
    public static final char FLUSH = 'H';
    public static final char FUNCTION_CALL = 'F';
    public static final char PARSE = 'P';
    public static final char PASSWORD = 'p';
    public static final char QUERY = 'Q';
    public static final char SYNC = 'S';
    public static final char TERMINATE = 'X';

    /** The first byte of a Describe or Close that is about a statement rather than a portal. */
    public static final char OF_STATEMENT = 'S';

    private ClientMessage() {}
}
