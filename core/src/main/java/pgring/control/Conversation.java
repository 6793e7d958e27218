package pgring.control;

/** One client's connection to the console. */
public interface Conversation {
    /** Whole frames to send, perhaps none, and whether to close the connection after them. */
    @SuppressWarnings("ArrayRecordComponent") // Handed over once, and never compared.
    record Reply(byte[] frames, boolean close) {}

    /**
     * Answers one message, given without its type and length. Call it on a virtual thread, one message at a time. It
     * can block for as long as a PAUSE takes, so it must not keep another client's RESUME from running.
     */
    Reply onMessage(byte type, byte[] body);

    /** The client sent a cancel request: a waiting PAUSE is undone and fails. Any thread may call it; does not block. */
    void cancel();

    /** The client has gone: a waiting command stops waiting. Any thread may call it; does not block. */
    void close();
}
