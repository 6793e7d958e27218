package pgring.boot.check;

import java.util.Locale;

/**
 * One result of a check.
 *
 * @param check a stable name for scripts
 * @param fix what to do about it; empty when all is well
 */
record Finding(Status status, String check, String message, String fix) {
    enum Status {
        OK,
        WARNING,
        ERROR;

        String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
