package pgring.wire;

import static java.nio.ByteOrder.BIG_ENDIAN;

import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** A flyweight over the start of a frame. It is valid only during {@link FrameConsumer#onFrameStart}. */
public final class Frame {
    private static final DirectBuffer NOTHING = new UnsafeBuffer(new byte[0]);

    private DirectBuffer buffer = NOTHING;
    private int offset;
    private int inputEnd;
    private byte type;
    private int length;

    public void wrap(DirectBuffer input, int start, int end) {
        buffer = input;
        offset = start;
        inputEnd = end;
        type = input.getByte(start);
        int declared = input.getInt(start + 1, BIG_ENDIAN);
        if (declared < 4 || declared == Integer.MAX_VALUE) {
            throw new ProtocolViolation("invalid message length " + Integer.toUnsignedString(declared));
        }
        length = declared + 1;
    }

    /** Lets go of the input, which may be large. */
    void unwrap() {
        buffer = NOTHING;
    }

    public byte type() {
        return type;
    }

    /** The size of the whole frame, header included. */
    public int length() {
        return length;
    }

    /** How many of the frame's bytes are at hand. */
    public int available() {
        return Math.min(length, inputEnd - offset);
    }

    public boolean isWhole() {
        return length <= inputEnd - offset;
    }

    public DirectBuffer buffer() {
        return buffer;
    }

    public int offset() {
        return offset;
    }

    public int bodyOffset() {
        return offset + Frames.HEADER_BYTES;
    }

    /** The index after the frame's last byte at hand. */
    public int end() {
        return offset + available();
    }

    /** The index after all input at hand, which may hold further frames. */
    public int inputEnd() {
        return inputEnd;
    }

    /** Points the reader at as much of the body as is at hand. */
    public MessageReader body(MessageReader reader) {
        return reader.wrap(buffer, bodyOffset(), available() - Frames.HEADER_BYTES);
    }

    public byte[] copyBody() {
        byte[] body = new byte[available() - Frames.HEADER_BYTES];
        buffer.getBytes(bodyOffset(), body);
        return body;
    }

    /** The index of the first NUL at or after the given one, or -1 if none is at hand. */
    public int terminatorFrom(int index) {
        for (int i = index, end = end(); i < end; i++) {
            if (buffer.getByte(i) == 0) {
                return i;
            }
        }
        return -1;
    }

    public void forwardTo(ByteSink sink) {
        sink.forward(buffer, offset, available());
    }

    public boolean bodyStartsWith(String text) {
        return Frames.startsWith(buffer, bodyOffset(), end(), text);
    }
}
