package pgring.testkit.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Builds a message's body field by field, for the messages that {@link Frontend} lacks: malformed ones, or a server's. */
public final class Body {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    public Body int8(int value) {
        out.write(value);
        return this;
    }

    public Body int16(int value) {
        return int8(value >> 8).int8(value);
    }

    public Body int32(int value) {
        return int16(value >> 16).int16(value);
    }

    public Body bytes(byte[] value) {
        out.writeBytes(value);
        return this;
    }

    /** A string with its terminating zero. */
    public Body text(String value) {
        return bytes(value.getBytes(UTF_8)).int8(0);
    }

    Body value(@Nullable Object value) {
        if (value == null) {
            return int32(-1);
        }
        byte[] raw = value instanceof byte[] array ? array : value.toString().getBytes(UTF_8);
        return int32(raw.length).bytes(raw);
    }

    Body values(@Nullable Object[] values) {
        int16(values.length);
        for (Object value : values) {
            value(value);
        }
        return this;
    }

    public byte[] toByteArray() {
        return out.toByteArray();
    }

    /** The body after a type and a length. */
    public byte[] frame(char type) {
        return ByteBuffer.allocate(out.size() + 5)
                .put((byte) type)
                .putInt(out.size() + 4)
                .put(toByteArray())
                .array();
    }

    /** The body after a length alone, as before login. */
    public byte[] packet() {
        return ByteBuffer.allocate(out.size() + 4)
                .putInt(out.size() + 4)
                .put(toByteArray())
                .array();
    }
}
