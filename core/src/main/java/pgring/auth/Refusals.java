package pgring.auth;

import pgring.wire.PgError;
import pgring.wire.SqlState;

/** The errors with which logins end. */
final class Refusals {
    private Refusals() {}

    /** The client learns nothing but that it failed, so that it cannot probe for user names. */
    static AuthStep wrongPassword(String user, String logReason) {
        return new AuthStep.Refused(
                PgError.fatal(SqlState.INVALID_PASSWORD, "password authentication failed for user \"" + user + "\""),
                "password authentication failed: " + logReason);
    }

    static AuthStep notAuthorized(String reason) {
        return new AuthStep.Refused(PgError.fatal(SqlState.INVALID_AUTHORIZATION, reason), reason);
    }

    static AuthStep violation(String reason) {
        return new AuthStep.Refused(PgError.fatal(SqlState.PROTOCOL_VIOLATION, reason), reason);
    }
}
