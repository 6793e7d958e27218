package pgring.config;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads counts, durations and sizes. Text that could mean two numbers is refused. */
final class Numbers {
    private static final Pattern INTEGER = Pattern.compile("[+-]?[0-9]{1,30}");
    private static final Pattern HEX = Pattern.compile("0[xX][0-9a-fA-F]{1,16}");
    private static final Pattern OCTAL = Pattern.compile("0[0-7]{1,10}");
    private static final Pattern QUANTITY = Pattern.compile(
            "\\+?((?:[0-9]{1,20}(?:\\.[0-9]{0,20})?|\\.[0-9]{1,20})(?:[eE][+-]?[0-9]{1,2})?)\\s*([a-zA-Z]*)");

    private static final long SECOND_NS = 1_000_000_000L;
    /** Leaves room to add a duration to any reading of the clock. */
    private static final long MAX_DURATION_NS = Integer.MAX_VALUE * SECOND_NS;

    private static final long MIN_PERIOD_NS = 100_000_000;
    private static final long MAX_BYTES = 1L << 50;

    private static final Map<String, Long> TIME_UNITS = Map.of(
            "",
            SECOND_NS,
            "us",
            1_000L,
            "ms",
            1_000_000L,
            "s",
            SECOND_NS,
            "min",
            60 * SECOND_NS,
            "h",
            3_600 * SECOND_NS,
            "d",
            86_400 * SECOND_NS);
    private static final Map<String, Long> SIZE_UNITS = Map.of(
            "", 1L, "b", 1L, "kb", 1L << 10, "kib", 1L << 10, "mb", 1L << 20, "mib", 1L << 20, "gb", 1L << 30, "gib",
            1L << 30);

    private Numbers() {}

    static int integer(String text, int min, int max) {
        BigInteger value;
        if (HEX.matcher(text).matches()) {
            value = new BigInteger(text.substring(2), 16);
        } else if (INTEGER.matcher(text).matches()) {
            value = new BigInteger(text);
            if (text.startsWith("0") && value.bitLength() > 3) {
                throw new ConfigException(Text.quote(text) + " could be octal or decimal; drop the leading zero");
            }
        } else {
            throw new ConfigException(Text.quote(text) + " is not a whole number");
        }
        if (value.bitLength() > 31 || value.intValue() < min || value.intValue() > max) {
            throw new ConfigException(text + " is outside the range " + min + " to " + max);
        }
        return value.intValue();
    }

    /** Without a leading zero the number is decimal, as in PgBouncer and in what SHOW CONFIG prints. */
    static int fileMode(String text) {
        int mode = OCTAL.matcher(text).matches() ? Integer.parseInt(text, 8) : integer(text, 0, Integer.MAX_VALUE);
        if (mode > 0x1ff) {
            throw new ConfigException(
                    Text.quote(text) + " is not a file mode; write octal with a leading zero, as in 0770");
        }
        return mode;
    }

    static long durationNs(String text) {
        return quantity(
                text,
                TIME_UNITS,
                MAX_DURATION_NS,
                "a duration; write seconds, as in 30 or 0.5, or add us, ms, s, min, h or d");
    }

    /** The time between repeats of something. Shards look at their clocks ten times a second. */
    static long periodNs(String text) {
        long periodNs = durationNs(text);
        if (periodNs < MIN_PERIOD_NS) {
            throw new ConfigException(Text.quote(text) + " is too short; the least is 100ms");
        }
        return periodNs;
    }

    static long bytes(String text) {
        long bytes = quantity(text, SIZE_UNITS, MAX_BYTES, "a size; write bytes, or add kB, MB or GB");
        if (bytes < 1024) {
            throw new ConfigException(Text.quote(text) + " is too small; the least is 1kB");
        }
        return bytes;
    }

    static String seconds(long durationNs) {
        return BigDecimal.valueOf(durationNs, 9).stripTrailingZeros().toPlainString();
    }

    private static long quantity(String text, Map<String, Long> units, long max, String expected) {
        Matcher parts = QUANTITY.matcher(text);
        Long unit = parts.matches() ? units.get(parts.group(2).toLowerCase(Locale.ROOT)) : null;
        if (unit == null) {
            throw new ConfigException(Text.quote(text) + " is not " + expected);
        }
        // Rounding up keeps a tiny timeout from becoming 0, which means "off".
        BigDecimal value = new BigDecimal(parts.group(1))
                .multiply(BigDecimal.valueOf(unit))
                .setScale(0, RoundingMode.CEILING);
        if (value.compareTo(BigDecimal.valueOf(max)) > 0) {
            throw new ConfigException(Text.quote(text) + " is too large");
        }
        return value.longValueExact();
    }
}
