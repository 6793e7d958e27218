package pgring.boot.tracing;

import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import pgring.log.Log;

/** Puts the SDK's warnings, which it throttles itself, into pgring's log. */
final class SdkLog extends Handler {
    private static final int MAX_CHARACTERS = 500;

    /** The log manager keeps a logger and its settings only while somebody else does. */
    private static final Logger SDK = Logger.getLogger("io.opentelemetry");

    static void install() {
        SDK.setUseParentHandlers(false);
        SDK.setLevel(Level.WARNING);
        SDK.addHandler(new SdkLog());
    }

    @Override
    public void publish(LogRecord record) {
        String cause = record.getThrown() == null ? "" : " (" + record.getThrown() + ")";
        String text = new SimpleFormatter().formatMessage(record) + cause;
        Log.warn("otlp_endpoint: " + text.substring(0, Math.min(text.length(), MAX_CHARACTERS)));
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
}
