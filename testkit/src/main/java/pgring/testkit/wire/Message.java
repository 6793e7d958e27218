package pgring.testkit.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** One message from a server. */
public final class Message {
    private static final int LONGEST_SHOWN = 300;

    private final char type;
    private final byte[] body;

    /** The parts of a RowDescription's field that are the same in any database with the same schema. */
    public record Column(String name, int type, int modifier, int format) {}

    public Message(char type, byte[] body) {
        this.type = type;
        this.body = body;
    }

    public char type() {
        return type;
    }

    public byte[] body() {
        return body;
    }

    /** A field of an ErrorResponse or NoticeResponse, or the empty string. */
    public String field(char code) {
        return strings(0).stream()
                .filter(s -> !s.isEmpty() && s.charAt(0) == code)
                .map(s -> s.substring(1))
                .findFirst()
                .orElse("");
    }

    public String severity() {
        return field('S');
    }

    public String sqlState() {
        return field('C');
    }

    public String text() {
        return field('M');
    }

    /** The zero-terminated strings from an offset on: a tag, a parameter and its value, or a channel and its payload. */
    public List<String> strings(int offset) {
        ByteBuffer in = ByteBuffer.wrap(body).position(offset);
        List<String> strings = new ArrayList<>();
        while (in.hasRemaining()) {
            strings.add(string(in));
        }
        return strings;
    }

    /** The values of a DataRow. */
    public List<@Nullable String> values() {
        ByteBuffer in = ByteBuffer.wrap(body);
        List<@Nullable String> values = new ArrayList<>();
        for (int left = in.getShort(); left > 0; left--) {
            int length = in.getInt();
            values.add(length < 0 ? null : new String(body, in.position(), length, UTF_8));
            in.position(in.position() + Math.max(0, length));
        }
        return values;
    }

    /** The fields of a RowDescription. */
    public List<Column> columns() {
        ByteBuffer in = ByteBuffer.wrap(body);
        List<Column> columns = new ArrayList<>();
        for (int left = in.getShort(); left > 0; left--) {
            String name = string(in);
            int at = in.position();
            columns.add(new Column(name, in.getInt(at + 6), in.getInt(at + 12), in.getShort(at + 16)));
            in.position(at + 18);
        }
        return columns;
    }

    /** The message without what differs between any two sessions: process ids, table OIDs and the wording of errors. */
    public String comparable() {
        String detail = switch (type) {
            case 'E', 'N' -> severity() + " " + sqlState();
            case 'A' -> printable(4);
            case 'T' ->
                String.join(
                        ", ",
                        columns().stream()
                                .map(c -> c.name() + ":" + c.type() + "/" + c.modifier() + "/" + c.format())
                                .toList());
            default -> printable(0);
        };
        return detail.isEmpty() ? String.valueOf(type) : type + " " + detail;
    }

    @Override
    public String toString() {
        return type == 'E' || type == 'N' ? comparable() + " " + text() : comparable();
    }

    private String printable(int offset) {
        var text = new StringBuilder();
        int end = Math.min(body.length, offset + LONGEST_SHOWN);
        for (int i = offset; i < end; i++) {
            if (body[i] >= ' ' && body[i] < 127 && body[i] != '\\') {
                text.append((char) body[i]);
            } else {
                text.append('\\').append(HexFormat.of().toHexDigits(body[i]));
            }
        }
        if (end < body.length) {
            var checksum = new CRC32();
            checksum.update(body, offset, body.length - offset);
            text.append("... ").append(body.length).append(" bytes, CRC ").append(checksum.getValue());
        }
        return text.toString();
    }

    private String string(ByteBuffer in) {
        int start = in.position();
        int end = start;
        while (end < body.length && body[end] != 0) {
            end++;
        }
        in.position(Math.min(end + 1, body.length));
        return new String(body, start, end - start, UTF_8);
    }
}
