package pgring.boot.logging;

import static pgring.boot.logging.Escapes.printable;

import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.TimeZone;

/** Turns log lines into text or JSON. The log's own thread owns it. */
final class LineFormatter {
    private final long pid;
    private final TimeZone zone;
    private int namedOffsetMs = Integer.MIN_VALUE;
    private String zoneName = "";

    LineFormatter(long pid, TimeZone zone) {
        this.pid = pid;
        this.zone = zone;
    }

    /** {@code 2026-01-02 03:04:05.678 UTC [pid] LOG message}, as PgBouncer writes it. */
    void appendText(StringBuilder out, LogLine line) {
        int offsetMs = zone.getOffset(line.epochMs());
        appendTime(out, line.epochMs() + offsetMs, ' ');
        out.append(' ').append(zoneName(offsetMs)).append(" [").append(pid).append("] ");
        out.append(line.tag()).append(' ').append(printable(line.message())).append('\n');
    }

    void appendJson(StringBuilder out, LogLine line) {
        appendTime(out.append("{\"time\":\""), line.epochMs(), 'T');
        out.append("Z\",\"pid\":").append(pid).append(",\"level\":\"").append(line.tag());
        out.append("\",\"message\":").append(Escapes.json(line.message())).append("}\n");
    }

    // Names of zones come from locale data that is slow to load, which hosts on UTC are spared.
    private String zoneName(int offsetMs) {
        if (offsetMs != namedOffsetMs) {
            namedOffsetMs = offsetMs;
            zoneName = offsetMs == 0 && !zone.useDaylightTime()
                    ? "UTC"
                    : zone.getDisplayName(offsetMs != zone.getRawOffset(), TimeZone.SHORT, Locale.US);
        }
        return zoneName;
    }

    private static void appendTime(StringBuilder out, long ms, char separator) {
        LocalDateTime time = LocalDateTime.ofEpochSecond(Math.floorDiv(ms, 1000), 0, ZoneOffset.UTC);
        out.append(time.toLocalDate()).append(separator);
        appendPadded(out, time.getHour(), 10).append(':');
        appendPadded(out, time.getMinute(), 10).append(':');
        appendPadded(out, time.getSecond(), 10).append('.');
        appendPadded(out, Math.floorMod(ms, 1000), 100);
    }

    private static StringBuilder appendPadded(StringBuilder out, int value, int firstPlace) {
        for (int place = firstPlace; place > 0; place /= 10) {
            out.append(value / place % 10);
        }
        return out;
    }
}
