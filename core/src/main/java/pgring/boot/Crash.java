package pgring.boot;

import java.util.Arrays;
import pgring.log.Log;

/** Logs a defect of pgring's own, with a line for each frame. */
final class Crash {
    private static final int MAX_FRAMES = 20;
    private static final int MAX_CAUSES = 4;

    private Crash() {}

    static void report(String where, Throwable failure) {
        String lead = "internal error in " + where + ": ";
        Throwable cause = failure;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++) {
            Log.error(lead + cause);
            Arrays.stream(cause.getStackTrace()).limit(MAX_FRAMES).forEach(frame -> Log.error("  at " + frame));
            lead = "caused by: ";
            cause = cause.getCause();
        }
    }
}
