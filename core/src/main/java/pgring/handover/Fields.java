package pgring.handover;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import pgring.wire.MessageReader;
import pgring.wire.MessageWriter;
import pgring.wire.Parameters;
import pgring.wire.ProtocolViolation;

/**
 * A hand-over record: named values, which may repeat and nest. A reader passes over names that it does not know, and reads a
 * missing one as zero, false or empty. So a release can add a field and keep the {@link #VERSION}, provided that a record
 * without the field is still safe to act on.
 *
 * <p>Each field is its name, a zero byte, a type, a length of four bytes and the value.
 */
public final class Fields {
    /** A process takes over from one of this version or an earlier one. Raise it when a field changes its meaning. */
    public static final int VERSION = 1;

    private static final byte NUMBER = 'n';
    private static final byte BYTES = 'b';
    private static final byte NARROW_TEXT = 't';
    /** Chars as they are, since a name may hold some that no encoding keeps. */
    private static final byte WIDE_TEXT = 'w';

    private static final byte RECORD = 'r';

    /** The end of the name, the type and the length. */
    private static final int HEADER_BYTES = 2 + Integer.BYTES;

    private static final int MAX_DEPTH = 16;

    private static final Object ABSENT = new Object();

    private record Field(String name, Object value) {}

    private final List<Field> fields = new ArrayList<>();

    public Fields put(String name, long number) {
        return add(name, number);
    }

    public Fields put(String name, boolean flag) {
        return flag ? put(name, 1) : this;
    }

    public Fields put(String name, String text) {
        return add(name, text);
    }

    /** The array must not change afterwards. */
    public Fields put(String name, byte[] bytes) {
        return add(name, bytes);
    }

    public Fields put(String name, Fields nested) {
        return add(name, nested);
    }

    public Fields putAll(String name, Collection<String> texts) {
        texts.forEach(text -> put(name, text));
        return this;
    }

    public Fields put(String name, Parameters parameters) {
        MessageWriter pairs = new MessageWriter();
        for (int i = 0; i < parameters.size(); i++) {
            pairs.rawString(parameters.name(i)).rawString(parameters.value(i));
        }
        return put(name, pairs.toBytes());
    }

    public Fields put(String name, SocketAddress address) {
        Fields parts = new Fields();
        if (address instanceof InetSocketAddress inet) {
            parts.put("ip", inet.getAddress().getAddress()).put("port", inet.getPort());
            if (inet.getAddress() instanceof Inet6Address six) {
                parts.put("scope", six.getScopeId());
            }
        } else {
            parts.put("path", ((UnixDomainSocketAddress) address).getPath().toString());
        }
        return put(name, parts);
    }

    public boolean has(String name) {
        return !ABSENT.equals(first(name, Object.class, ABSENT));
    }

    public long number(String name) {
        return first(name, Long.class, 0L);
    }

    public int integer(String name) {
        return (int) number(name);
    }

    public boolean flag(String name) {
        return number(name) != 0;
    }

    public String text(String name) {
        return first(name, String.class, "");
    }

    public List<String> texts(String name) {
        return all(name, String.class);
    }

    public byte[] bytes(String name) {
        return first(name, byte[].class, new byte[0]);
    }

    public List<byte[]> allBytes(String name) {
        return all(name, byte[].class);
    }

    public Fields nested(String name) {
        return first(name, Fields.class, new Fields());
    }

    public List<Fields> allNested(String name) {
        return all(name, Fields.class);
    }

    public Parameters parameters(String name) {
        Map<String, String> entries = new HashMap<>();
        for (MessageReader pairs = new MessageReader(bytes(name)); pairs.remaining() > 0; ) {
            entries.put(pairs.rawString(), pairs.rawString());
        }
        return Parameters.of(entries);
    }

    public SocketAddress address(String name) {
        Fields parts = nested(name);
        if (!parts.has("ip")) {
            return UnixDomainSocketAddress.of(parts.text("path"));
        }
        try {
            int scope = parts.integer("scope");
            byte[] ip = parts.bytes("ip");
            return new InetSocketAddress(
                    scope == 0 ? InetAddress.getByAddress(ip) : Inet6Address.getByAddress(null, ip, scope),
                    parts.integer("port"));
        } catch (UnknownHostException e) {
            throw new ProtocolViolation("the field " + name + " holds no IP address");
        }
    }

    public byte[] toBytes() {
        ByteBuffer out = ByteBuffer.allocate(mostBytes());
        writeTo(out);
        return Arrays.copyOf(out.array(), out.position());
    }

    private int mostBytes() {
        int bytes = 0;
        for (Field field : fields) {
            int value = Long.BYTES;
            if (field.value instanceof String text) {
                value = text.length() * Character.BYTES;
            } else if (field.value instanceof Fields nested) {
                value = nested.mostBytes();
            } else if (field.value instanceof byte[] array) {
                value = array.length;
            }
            bytes = Math.addExact(bytes, field.name.length() + HEADER_BYTES + value);
        }
        return bytes;
    }

    /** Nested records are written in place, since an upgrade writes thousands and waits for each collection. */
    private void writeTo(ByteBuffer out) {
        for (Field field : fields) {
            out.put(field.name.getBytes(ISO_8859_1)).put((byte) 0);
            int header = out.position();
            out.position(header + 1 + Integer.BYTES);
            byte type = writeValue(field.value, out);
            out.put(header, type).putInt(header + 1, out.position() - header - 1 - Integer.BYTES);
        }
    }

    /** Returns its type. */
    private static byte writeValue(Object value, ByteBuffer out) {
        if (value instanceof Long number) {
            out.putLong(number);
            return NUMBER;
        } else if (value instanceof Fields nested) {
            nested.writeTo(out);
            return RECORD;
        } else if (value instanceof byte[] bytes) {
            out.put(bytes);
            return BYTES;
        }
        String text = (String) value;
        if (isNarrow(text)) {
            out.put(text.getBytes(ISO_8859_1));
            return NARROW_TEXT;
        }
        text.chars().forEach(each -> out.putChar((char) each));
        return WIDE_TEXT;
    }

    /** Throws {@link ProtocolViolation} if the bytes are no record. */
    public static Fields parse(byte[] bytes) {
        return parse(bytes, 0, bytes.length, 0);
    }

    private static Fields parse(byte[] bytes, int start, int end, int depth) {
        if (depth > MAX_DEPTH) {
            throw new ProtocolViolation("records are nested more than " + MAX_DEPTH + " deep");
        }
        ByteBuffer in = ByteBuffer.wrap(bytes);
        Fields record = new Fields();
        for (int at = start; at < end; ) {
            int nameEnd = at;
            while (nameEnd < end && bytes[nameEnd] != 0) {
                nameEnd++;
            }
            String name = new String(bytes, at, nameEnd - at, ISO_8859_1);
            int value = nameEnd + HEADER_BYTES;
            int length = value > end ? -1 : in.getInt(value - Integer.BYTES);
            if (length < 0 || length > end - value) {
                throw new ProtocolViolation("a field runs past the end of its record");
            }
            byte type = bytes[nameEnd + 1];
            if (type == NUMBER && length != Long.BYTES) {
                throw new ProtocolViolation("the field " + name + " holds no number");
            }
            at = value + length;
            switch (type) {
                case NUMBER -> record.put(name, in.getLong(value));
                case NARROW_TEXT -> record.put(name, new String(bytes, value, length, ISO_8859_1));
                case WIDE_TEXT ->
                    record.put(name, in.slice(value, length).asCharBuffer().toString());
                case RECORD -> record.put(name, parse(bytes, value, at, depth + 1));
                default -> record.put(name, Arrays.copyOfRange(bytes, value, at));
            }
        }
        return record;
    }

    private static boolean isNarrow(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) > 0xff) {
                return false;
            }
        }
        return true;
    }

    private Fields add(String name, Object value) {
        fields.add(new Field(name, value));
        return this;
    }

    private <T> T first(String name, Class<T> type, T otherwise) {
        for (Field field : fields) {
            if (field.name.equals(name) && type.isInstance(field.value)) {
                return type.cast(field.value);
            }
        }
        return otherwise;
    }

    private <T> List<T> all(String name, Class<T> type) {
        List<T> found = new ArrayList<>();
        for (Field field : fields) {
            if (field.name.equals(name) && type.isInstance(field.value)) {
                found.add(type.cast(field.value));
            }
        }
        return found;
    }
}
