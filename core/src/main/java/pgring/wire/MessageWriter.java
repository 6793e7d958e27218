package pgring.wire;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** Builds messages in a growing buffer: {@code begin}, fields, {@code end}. Reusable, and then allocation-free. */
public final class MessageWriter {
    private static final int INITIAL_BYTES = 256;
    private static final int KEPT_BYTES = 64 * 1024;

    private byte[] bytes = new byte[INITIAL_BYTES];
    private final UnsafeBuffer buffer = new UnsafeBuffer(bytes);
    private int position;
    private int lengthAt;

    public MessageWriter begin(char type) {
        return int8(type).beginUntyped();
    }

    /** Begins a startup packet, which has a length but no type. */
    public MessageWriter beginUntyped() {
        lengthAt = position;
        return int32(0);
    }

    public MessageWriter end() {
        return endBefore(0);
    }

    /** Ends a message whose last bytes the caller sends from elsewhere. */
    public MessageWriter endBefore(int bytesToFollow) {
        buffer.putInt(lengthAt, position - lengthAt + bytesToFollow, BIG_ENDIAN);
        return this;
    }

    public MessageWriter int8(int value) {
        buffer.putByte(claim(1), (byte) value);
        return this;
    }

    public MessageWriter int16(int value) {
        buffer.putShort(claim(2), (short) value, BIG_ENDIAN);
        return this;
    }

    public MessageWriter int32(int value) {
        buffer.putInt(claim(4), value, BIG_ENDIAN);
        return this;
    }

    public MessageWriter bytes(byte[] source) {
        return bytes(source, 0, source.length);
    }

    public MessageWriter bytes(byte[] source, int offset, int length) {
        buffer.putBytes(claim(length), source, offset, length);
        return this;
    }

    public MessageWriter bytes(DirectBuffer source, int offset, int length) {
        buffer.putBytes(claim(length), source, offset, length);
        return this;
    }

    /** A value preceded by its length, or -1 for null. */
    public MessageWriter value(byte @Nullable [] value) {
        return value == null ? int32(-1) : int32(value.length).bytes(value);
    }

    /** A terminated UTF-8 string. A NUL in it would end the field early, so it becomes a question mark. */
    public MessageWriter string(String text) {
        return string(text.replace('\0', '?').getBytes(UTF_8));
    }

    /** The counterpart of {@link MessageReader#rawString}. */
    public MessageWriter rawString(String text) {
        int at = claim(text.length());
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            bytes[at + i] = (byte) (c == 0 || c > 0xff ? '?' : c);
        }
        return int8(0);
    }

    public MessageWriter string(byte[] text) {
        return bytes(text).int8(0);
    }

    public MessageWriter error(PgError error) {
        return response(ServerMessage.ERROR, error);
    }

    public MessageWriter notice(PgError notice) {
        return response(ServerMessage.NOTICE, notice);
    }

    public MessageWriter readyForQuery(int status) {
        return begin(ServerMessage.READY_FOR_QUERY).int8(status).end();
    }

    public int length() {
        return position;
    }

    /** Returns what was written and starts afresh. */
    public byte[] toBytes() {
        byte[] written = Arrays.copyOf(bytes, position);
        clear();
        return written;
    }

    /** Sends what was written and starts afresh. */
    public void sendTo(ByteSink sink) {
        if (position > 0) {
            sink.send(buffer, 0, position);
            clear();
        }
    }

    public MessageWriter clear() {
        position = 0;
        if (bytes.length > KEPT_BYTES) {
            bytes = new byte[INITIAL_BYTES];
            buffer.wrap(bytes);
        }
        return this;
    }

    private MessageWriter response(char type, PgError error) {
        begin(type).int8('S').string(error.severity()).int8('V').string(error.severity());
        return int8('C')
                .string(error.sqlState())
                .int8('M')
                .string(error.message())
                .int8(0)
                .end();
    }

    private int claim(int length) {
        if (position + length > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(bytes.length * 2, position + length));
            buffer.wrap(bytes);
        }
        position += length;
        return position - length;
    }
}
