package pgring.boot.logging;

import static pgring.boot.logging.Escapes.printable;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import pgring.boot.os.UnixDatagram;

/**
 * The local syslog daemon.
 *
 * @param facility its code, as in RFC 5424
 */
public record Syslog(String socket, String ident, int facility) {
    /** The host's daemon, under a facility named as in {@code syslog_facility}. */
    public static Syslog local(String ident, String facility) {
        String socket = Files.exists(Path.of("/var/run/syslog")) ? "/var/run/syslog" : "/dev/log";
        return new Syslog(socket, ident, facilityCode(facility));
    }

    static int facilityCode(String name) {
        return switch (name) {
            case "user" -> 1;
            case "daemon" -> 3;
            case "auth" -> 4;
            case "authpriv" -> 10;
            default -> 16 + Integer.parseInt(name.substring("local".length()));
        };
    }

    /** The daemon adds the time. */
    void send(long pid, LogLine line) throws IOException {
        int severity = switch (line.level()) {
            case FATAL -> 2;
            case ERROR -> 3;
            case WARNING -> 4;
            case INFO -> 6;
            case DEBUG -> 7;
        };
        UnixDatagram.send(
                socket, "<" + (facility * 8 + severity) + ">" + printable(ident + "[" + pid + "]: " + line.message()));
    }
}
