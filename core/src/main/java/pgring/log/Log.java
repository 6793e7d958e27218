package pgring.log;

import org.jspecify.annotations.Nullable;

/** The process's log. Any thread may write to it; no secret ever goes in. */
public final class Log {
    /** How much a line matters, least first. */
    public enum Level {
        DEBUG,
        INFO,
        WARNING,
        ERROR,
        FATAL
    }

    /** Where lines go. It must not block, and must escape control characters, since lines hold users' text. */
    public interface Sink {
        boolean accepts(Level level);

        void write(Level level, String message);
    }

    private static volatile @Nullable Sink sink;

    private Log() {}

    /** Until a sink is installed, lines are dropped. */
    public static void install(@Nullable Sink newSink) {
        sink = newSink;
    }

    public static boolean enabled(Level level) {
        Sink current = sink;
        return current != null && current.accepts(level);
    }

    public static void write(Level level, String message) {
        Sink current = sink;
        if (current != null && current.accepts(level)) {
            current.write(level, message);
        }
    }

    public static void debug(String message) {
        write(Level.DEBUG, message);
    }

    public static void info(String message) {
        write(Level.INFO, message);
    }

    public static void warn(String message) {
        write(Level.WARNING, message);
    }

    public static void error(String message) {
        write(Level.ERROR, message);
    }
}
