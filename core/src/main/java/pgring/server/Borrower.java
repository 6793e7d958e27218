package pgring.server;

import pgring.wire.Frame;
import pgring.wire.PgError;

/** Whoever is using a server. */
public interface Borrower {
    Borrower NOBODY = new Borrower() {
        @Override
        public void afterResponses() {}

        @Override
        public void onServerLost(PgError error) {}
    };

    /** What the server had sent has been handled. Here, and not in the midst of it, the borrower takes its next step. */
    void afterResponses();

    /** The server is gone or closing, and no longer the borrower's. */
    void onServerLost(PgError error);

    default void onTick() {}

    default void onServerCongestion(boolean congested) {}

    /** A notification came while no client was attached. */
    default void onNotification(Frame frame) {}

    /** The id of the client that it acts for, or 0. */
    default long clientId() {
        return 0;
    }
}
