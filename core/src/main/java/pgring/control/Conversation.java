package pgring.control;

/** One client's connection to the console. */
public interface Conversation {
    /** Whole frames to send, perhaps none, and what to do after them. */
    @SuppressWarnings("ArrayRecordComponent") // Handed over once, and never compared.
    record Reply(byte[] frames, Next next) {}

    /** What follows a reply. */
    enum Next {
        /** The client's next message. */
        MESSAGE,
        /** The answer goes on: call {@link Conversation#more} once the client has taken what it was sent. */
        MORE,
        CLOSE
    }

    /**
     * Answers one message, given without its type and length. Call it on a virtual thread, one message at a time. It
     * can block for as long as a PAUSE takes, so it must not keep another client's RESUME from running.
     */
    Reply onMessage(byte type, byte[] body);

    /** The next piece of a long answer. Call it on a virtual thread. */
    Reply more();

    /** The client sent a cancel request: a waiting PAUSE is undone and fails. Any thread may call it; does not block. */
    void cancel();

    /** The client has gone: a waiting command stops waiting. Any thread may call it; does not block. */
    void close();
}
