package pgring.wire;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** Reads the fields of one message body, and throws {@link ProtocolViolation} where they do not fit. Reusable. */
public final class MessageReader {
    private DirectBuffer buffer;
    private int position;
    private int end;

    public MessageReader(byte[] body) {
        buffer = new UnsafeBuffer(body);
        end = body.length;
    }

    public MessageReader() {
        this(new byte[0]);
    }

    public MessageReader wrap(DirectBuffer source, int offset, int length) {
        buffer = source;
        position = offset;
        end = offset + length;
        return this;
    }

    /** The index of the next byte in the wrapped buffer. */
    public int position() {
        return position;
    }

    public int remaining() {
        return end - position;
    }

    public byte int8() {
        return buffer.getByte(skip(1));
    }

    /** Unsigned, as counts of parameters are. */
    public int int16() {
        return buffer.getShort(skip(2), BIG_ENDIAN) & 0xFFFF;
    }

    public int int32() {
        return buffer.getInt(skip(4), BIG_ENDIAN);
    }

    public byte[] bytes(int length) {
        int start = skip(length);
        byte[] bytes = new byte[length];
        buffer.getBytes(start, bytes);
        return bytes;
    }

    /** A value that is preceded by its length, where -1 means null. */
    public byte @Nullable [] value() {
        int length = int32();
        return length == -1 ? null : bytes(length);
    }

    /** A terminated string, as UTF-8. */
    public String string() {
        return new String(stringBytes(), UTF_8);
    }

    /** A terminated string with one char for each byte, so that it survives whatever its encoding. */
    public String rawString() {
        return new String(stringBytes(), ISO_8859_1);
    }

    /** Passes a terminated string and returns its length. */
    public int skipString() {
        int length = stringLength();
        position += length + 1;
        return length;
    }

    /** Passes some bytes and returns the index of the first. */
    public int skip(int length) {
        if (length < 0 || length > remaining()) {
            throw new ProtocolViolation("invalid message format: a field runs past the end of the message");
        }
        position += length;
        return position - length;
    }

    private byte[] stringBytes() {
        byte[] bytes = bytes(stringLength());
        position++;
        return bytes;
    }

    private int stringLength() {
        for (int i = position; i < end; i++) {
            if (buffer.getByte(i) == 0) {
                return i - position;
            }
        }
        throw new ProtocolViolation("invalid message format: a string has no terminator");
    }
}
