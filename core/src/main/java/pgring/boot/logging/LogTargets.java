package pgring.boot.logging;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;
import pgring.boot.os.Causes;
import pgring.log.Log;

/** Where the log goes and how it looks. Opened before a reload commits, so that a bad path fails the reload. */
public final class LogTargets implements AutoCloseable {
    final boolean debug;
    final boolean json;
    final boolean quiet;
    final @Nullable OutputStream file;
    final @Nullable Syslog syslog;
    private final String fileName;

    private LogTargets(
            boolean debug,
            boolean json,
            boolean quiet,
            String fileName,
            @Nullable OutputStream file,
            @Nullable Syslog syslog) {
        this.debug = debug;
        this.json = json;
        this.quiet = quiet;
        this.fileName = fileName;
        this.file = file;
        this.syslog = syslog;
    }

    /** Standard error alone, for the time before there is a configuration. */
    public static LogTargets console(boolean debug, boolean quiet) {
        return new LogTargets(debug, false, quiet, "", null, null);
    }

    /**
     * Opens the file, if there is one.
     *
     * @param quiet whether standard error gets only fatal errors
     * @param file a path to append to, or empty for none
     */
    public static LogTargets open(boolean debug, boolean json, boolean quiet, String file, @Nullable Syslog syslog)
            throws IOException {
        return new LogTargets(
                debug, json, quiet, file, file.isEmpty() ? null : new FileOutputStream(file, true), syslog);
    }

    /** Empty if there is no file. */
    public String fileName() {
        return fileName;
    }

    @Override
    public void close() {
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException e) {
            Log.warn("cannot close the old logfile: " + Causes.of(e));
        }
    }
}
