package pgring.statements;

import pgring.wire.ClientMessage;
import pgring.wire.Frame;
import pgring.wire.Frames;
import pgring.wire.MessageReader;
import pgring.wire.ProtocolViolation;

/** Checks the parts of a client's request that pgring relies on, and throws {@link ProtocolViolation}. */
public final class RequestLayout {
    /** A Query up to this size is scanned before any of it is sent; a larger one is scanned as it streams. */
    public static final int MAX_WHOLE_QUERY_BYTES = 64 * 1024;

    /** The same for a client whose startup values may have to be put into it. */
    public static final int MAX_REWRITTEN_QUERY_BYTES = 1 << 20;

    /** PostgreSQL's own limit for messages that carry no data. */
    private static final int MAX_SMALL_BYTES = 10_000;

    /** Only the first 63 bytes of a name count, but a message waits until its names have arrived. */
    private static final int MAX_NAME_BYTES = 30_000;

    private RequestLayout() {}

    public static void check(Frame frame, int maxFrameBytes) {
        int limit = switch (frame.type()) {
            case ClientMessage.QUERY,
                    ClientMessage.PARSE,
                    ClientMessage.BIND,
                    ClientMessage.FUNCTION_CALL,
                    ClientMessage.COPY_DATA -> Math.min(maxFrameBytes, Frames.MAX_FRAME_BYTES);
            case ClientMessage.DESCRIBE, ClientMessage.EXECUTE, ClientMessage.CLOSE, ClientMessage.COPY_FAIL ->
                MAX_SMALL_BYTES;
            case ClientMessage.SYNC, ClientMessage.FLUSH, ClientMessage.COPY_DONE -> Frames.HEADER_BYTES;
            default -> throw new ProtocolViolation("invalid frontend message type " + (frame.type() & 0xFF));
        };
        if (frame.length() > limit) {
            throw new ProtocolViolation("invalid message length: " + frame.length() + " bytes for type '"
                    + (char) frame.type() + "', where the limit is " + limit
                    + (limit == maxFrameBytes ? " (max_packet_size)" : ""));
        }
    }

    /** The index of the terminator of the name that starts here, or -1 if it has not arrived yet. */
    public static int nameEnd(Frame frame, int start) {
        int end = frame.terminatorFrom(start);
        if ((end < 0 && frame.isWhole()) || (end < 0 ? frame.end() : end) - start > MAX_NAME_BYTES) {
            throw new ProtocolViolation("invalid message format: a name is too long or has no terminator");
        }
        return end;
    }

    /** The length, with its terminator, of the SQL text of a whole Parse. */
    static int textBytes(Frame parse, int start, MessageReader reader) {
        int textBytes = reader.wrap(parse.buffer(), start, parse.end() - start).skipString() + 1;
        if (reader.int16() * 4 != reader.remaining()) {
            throw new ProtocolViolation("invalid message format: wrong number of parameter types");
        }
        return textBytes;
    }

    /** The length of the statement name in a whole Describe or Close, or -1 if it names a portal. */
    public static int statementNameBytes(Frame frame) {
        int start = frame.bodyOffset() + 1;
        if (nameEnd(frame, start) != frame.end() - 1) {
            throw new ProtocolViolation("invalid message format: bytes follow the name");
        }
        return frame.buffer().getByte(frame.bodyOffset()) == ClientMessage.OF_STATEMENT ? frame.end() - 1 - start : -1;
    }

    /** Where a Bind goes on behind its two names. */
    public static int formatsOffset(Frame bind) {
        return nameEnd(bind, nameEnd(bind, bind.bodyOffset()) + 1) + 1;
    }
}
