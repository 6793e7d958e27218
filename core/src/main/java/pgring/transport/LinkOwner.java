package pgring.transport;

import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.io.Socket;
import pgring.wire.PgError;

/** Whoever speaks through a {@link Link}. After {@link #onClosed}, or once it has closed the link, it hears nothing. */
public interface LinkOwner {
    /** Returns how many bytes it took. The rest is offered again with the next bytes, or on {@link Link#resume}. */
    int onInput(DirectBuffer buffer, int offset, int length);

    /** The input at hand has been offered, and what was forwarded of it has left. */
    default void afterInput() {}

    /** How many of the bytes that were just left it needs at once, if that is more than a link holds anyway. */
    default int bytesNeeded(DirectBuffer buffer, int offset, int length) {
        return 0;
    }

    /** Whether it needs no further input until its turn comes, when it resumes the link. */
    default boolean isQueued() {
        return false;
    }

    /** The input cannot be used. The owner must close the link. */
    void onBadInput(PgError error);

    /**
     * The peer has gone, and this input still waits. If the owner returns true it is offered the input as before, what it sends
     * is dropped, and it closes the link itself.
     */
    default boolean finishesInput(DirectBuffer buffer, int offset, int length) {
        return false;
    }

    /** The peer has gone: in good order if the failure is null. */
    void onClosed(@Nullable String failure);

    /** The peer has begun, or ceased, to read too slowly. */
    default void onCongestion(boolean congested) {}

    default void onConnected() {}

    /** The TLS handshake is over. */
    default void onSecured() {}

    /** The link belongs to no shard until {@link Link#adopt}. */
    default void onDetached(Socket socket) {}
}
