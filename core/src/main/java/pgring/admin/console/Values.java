package pgring.admin.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import pgring.admin.view.SqlType;

/** PostgreSQL's text and binary forms of the console's types. */
final class Values {
    private static final int NUMERIC_BASE = 10_000;

    private Values() {}

    static int oid(SqlType type) {
        return switch (type) {
            case TEXT -> 25;
            case INT4 -> 23;
            case INT8 -> 20;
            case NUMERIC -> 1700;
            case FLOAT8 -> 701;
        };
    }

    static int size(SqlType type) {
        return switch (type) {
            case TEXT, NUMERIC -> -1;
            case INT4 -> 4;
            case INT8, FLOAT8 -> 8;
        };
    }

    static byte[] encode(SqlType type, Object value, boolean binary) {
        if (!binary) {
            Object shown =
                    value instanceof Double real ? BigDecimal.valueOf(real).toPlainString() : value;
            return shown.toString().getBytes(UTF_8);
        }
        return switch (type) {
            case TEXT -> value.toString().getBytes(UTF_8);
            case INT4 -> ByteBuffer.allocate(4).putInt((Integer) value).array();
            case INT8 -> ByteBuffer.allocate(8).putLong((Long) value).array();
            case FLOAT8 -> ByteBuffer.allocate(8).putDouble((Double) value).array();
            case NUMERIC -> numeric((Long) value);
        };
    }

    /** A count of base-10000 digits, the weight of the first, a sign, a scale, and the digits. */
    private static byte[] numeric(long value) {
        List<Short> digits = new ArrayList<>();
        for (long rest = value; rest > 0; rest /= NUMERIC_BASE) {
            digits.addFirst((short) (rest % NUMERIC_BASE));
        }
        ByteBuffer bytes = ByteBuffer.allocate(8 + 2 * digits.size())
                .putShort((short) digits.size())
                .putShort((short) Math.max(0, digits.size() - 1))
                .putInt(0);
        digits.forEach(bytes::putShort);
        return bytes.array();
    }
}
