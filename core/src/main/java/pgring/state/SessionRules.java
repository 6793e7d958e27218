package pgring.state;

import java.util.List;

/**
 * How much of a client's session is tracked, and within which limits.
 *
 * @param sharesServers whether the client changes servers between transactions
 * @param cachedStatements how many statements a server keeps; with 0, named ones pass through as they are
 * @param strict whether a server is reset on every change of client
 * @param neverPin a bit mask of the kinds of {@link PinReason} that are given up in place of pinning
 * @param neverReset the startup parameters that code which cannot be read is trusted not to reset
 */
public record SessionRules(
        boolean sharesServers,
        int cachedStatements,
        boolean strict,
        int neverPin,
        List<String> neverReset,
        int maxStatements,
        long maxStatementBytes,
        int maxSettings,
        int maxFrameBytes) {

    public boolean renamesStatements() {
        return sharesServers && cachedStatements > 0;
    }

    SessionRules withSharing(boolean shares, int cached) {
        return shares == sharesServers && cached == cachedStatements
                ? this
                : new SessionRules(
                        shares,
                        cached,
                        strict,
                        neverPin,
                        neverReset,
                        maxStatements,
                        maxStatementBytes,
                        maxSettings,
                        maxFrameBytes);
    }
}
