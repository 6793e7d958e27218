package pgring.boot.logging;

import pgring.log.Log;

/** One line of the log, as its writer queued it. */
record LogLine(long epochMs, Log.Level level, String message) {
    /** The level as PgBouncer spells it. */
    String tag() {
        return level == Log.Level.INFO ? "LOG" : level.name();
    }
}
