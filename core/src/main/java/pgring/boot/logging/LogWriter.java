package pgring.boot.logging;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TimeZone;
import pgring.boot.os.Causes;
import pgring.log.Log;

/** Writes batches of lines to their targets. The log's own thread owns it. */
final class LogWriter {
    private final long pid = ProcessHandle.current().pid();
    private final LineFormatter formatter = new LineFormatter(pid, TimeZone.getDefault());
    private final OutputStream console;
    private final Set<String> failing = new HashSet<>();

    private interface Write {
        void run() throws IOException;
    }

    LogWriter(OutputStream console) {
        this.console = console;
    }

    void write(List<LogLine> lines, LogTargets targets) {
        StringBuilder all = new StringBuilder();
        StringBuilder fatal = new StringBuilder();
        for (LogLine line : lines) {
            int start = all.length();
            if (targets.json) {
                formatter.appendJson(all, line);
            } else {
                formatter.appendText(all, line);
            }
            if (line.level() == Log.Level.FATAL) {
                fatal.append(all, start, all.length());
            }
        }
        byte[] bytes = all.toString().getBytes(UTF_8);
        OutputStream file = targets.file;
        if (file != null) {
            attempt("logfile", () -> file.write(bytes));
        }
        Syslog syslog = targets.syslog;
        if (syslog != null) {
            lines.forEach(line -> attempt("syslog", () -> syslog.send(pid, line)));
        }
        attempt(
                "standard error",
                () -> console.write(targets.quiet ? fatal.toString().getBytes(UTF_8) : bytes));
    }

    /** A target that fails is reported to the others, once until it works again. */
    private void attempt(String target, Write write) {
        try {
            write.run();
            failing.remove(target);
        } catch (IOException e) {
            if (failing.add(target)) {
                Log.error("cannot write the log to " + target + ": " + Causes.of(e));
            }
        }
    }
}
