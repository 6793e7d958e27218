package pgring.boot;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import pgring.boot.logging.LogTargets;
import pgring.boot.logging.QueuedLog;
import pgring.boot.logging.Syslog;
import pgring.boot.os.Causes;
import pgring.boot.os.JvmOutput;
import pgring.config.Config;
import pgring.config.ConfigException;
import pgring.config.Keys;
import pgring.config.LogFormat;
import pgring.log.Log;

/** The process's log, as the command line and the configuration want it. */
final class Logging {
    private final boolean quiet;
    private final boolean verbose;
    private final QueuedLog log;
    private String file = "";
    private boolean capturesJvm;

    Logging(boolean quiet, boolean verbose) {
        this.quiet = quiet;
        this.verbose = verbose;
        log = QueuedLog.start(new FileOutputStream(FileDescriptor.err), LogTargets.console(verbose, quiet));
        Log.install(log);
    }

    /** Opens what the configuration names, and changes nothing yet. */
    LogTargets open(Config config) {
        String name = config.get(Keys.LOGFILE);
        Syslog syslog = config.get(Keys.SYSLOG)
                ? Syslog.local(config.get(Keys.SYSLOG_IDENT), config.get(Keys.SYSLOG_FACILITY))
                : null;
        boolean json = config.get(Keys.LOG_FORMAT) == LogFormat.JSON;
        try {
            return LogTargets.open(verbose || config.get(Keys.VERBOSE) > 0, json, quiet, name, syslog);
        } catch (IOException e) {
            throw new ConfigException("cannot open logfile " + Causes.of(e));
        }
    }

    synchronized void use(LogTargets targets) {
        log.retarget(targets);
        boolean hadFile = !file.isEmpty();
        file = targets.fileName();
        if (capturesJvm && (hadFile || !file.isEmpty())) {
            redirectJvm();
        }
    }

    /** From now on the JVM's last words go to the log file, if there is one. A daemon must have detached by now. */
    synchronized void captureJvmOutput() {
        capturesJvm = true;
        if (!file.isEmpty()) {
            redirectJvm();
        }
    }

    private void redirectJvm() {
        try {
            if (file.isEmpty()) {
                JvmOutput.joinStandardError();
            } else {
                JvmOutput.appendTo(file);
            }
        } catch (IOException e) {
            Log.warn("if the JVM crashes, logfile will not say why: " + Causes.of(e));
        }
    }

    long droppedLines() {
        return log.droppedLines();
    }

    void flush() {
        log.flush();
    }
}
