package pgring.wire;

/** The parts of an ErrorResponse or NoticeResponse that pgring acts on. */
public record PgError(String severity, String sqlState, String message) {
    public static PgError fatal(String sqlState, String message) {
        return new PgError("FATAL", sqlState, message);
    }

    public static PgError error(String sqlState, String message) {
        return new PgError("ERROR", sqlState, message);
    }

    public static PgError notice(String message) {
        return new PgError("NOTICE", "00000", message);
    }

    /** Reads the fields of a message's body. */
    public static PgError read(MessageReader body) {
        String severity = "ERROR";
        String sqlState = SqlState.INTERNAL_ERROR;
        String message = "";
        for (byte field = body.int8(); field != 0; field = body.int8()) {
            String value = body.string();
            switch (field) {
                // V is never translated, and follows S.
                case 'S', 'V' -> severity = value;
                case 'C' -> sqlState = value;
                case 'M' -> message = value;
                default -> {}
            }
        }
        return new PgError(severity, sqlState, message);
    }

    public boolean isFatal() {
        return severity.equals("FATAL") || severity.equals("PANIC");
    }

    public PgError asFatal() {
        return fatal(sqlState, message);
    }
}
