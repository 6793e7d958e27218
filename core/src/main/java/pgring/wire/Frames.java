package pgring.wire;

import org.agrona.DirectBuffer;

/** Sizes of the frame format, and whole frames for paths that may allocate. */
public final class Frames {
    /** The type byte and the length. */
    public static final int HEADER_BYTES = 5;

    /** PostgreSQL itself takes no message of a gibibyte or more. */
    public static final int MAX_FRAME_BYTES = 1 << 30;

    private Frames() {}

    public static byte[] of(char type, byte[] body) {
        return new MessageWriter().begin(type).bytes(body).end().toBytes();
    }

    public static byte[] error(PgError error) {
        return new MessageWriter().error(error).toBytes();
    }

    public static byte[] notice(PgError notice) {
        return new MessageWriter().notice(notice).toBytes();
    }

    public static byte[] readyForQuery(char status) {
        return new MessageWriter().readyForQuery(status).toBytes();
    }

    /** Whether the bytes between the indexes start with this ASCII text. */
    public static boolean startsWith(DirectBuffer buffer, int from, int end, String text) {
        boolean same = end - from >= text.length();
        for (int i = 0; same && i < text.length(); i++) {
            same = buffer.getByte(from + i) == text.charAt(i);
        }
        return same;
    }
}
