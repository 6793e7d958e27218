package pgring.io.support;

import org.jspecify.annotations.Nullable;
import pgring.io.Socket;
import pgring.io.SocketHandler;

/** What an engine knows about one socket. A driver extends it with its own state. Never reused. */
public class Link {
    /** Where the socket is in its life. The handler hears of it only in the first two. */
    enum Phase {
        OPEN,
        DETACHING,
        /** Sending what is left, and discarding input until the peer closes too. */
        LINGERING,
        /** Waiting for the kernel to let go. */
        ENDING,
        GONE
    }

    /** The state of the sending half. */
    enum Output {
        OPEN,
        FINISHING,
        FINISHED,
        FAILED
    }

    final Socket socket;
    final SendQueue queue;
    int slot = -1;

    @Nullable
    SocketHandler handler;

    /** Why the connect or a send failed. */
    @Nullable
    String failure;

    Phase phase = Phase.OPEN;
    Output output = Output.OPEN;
    int discardedBytes;
    boolean connecting;
    boolean blocked;
    boolean congested;
    boolean paused;
    boolean inputEnded;
    boolean detachable;
    boolean inChanged;
    boolean inNotices;

    protected Link(Links links, Socket socket) {
        this.socket = socket;
        this.queue = links.newQueue();
    }

    public final int slot() {
        return slot;
    }

    public final SendQueue queue() {
        return queue;
    }

    public final boolean isConnecting() {
        return connecting;
    }

    /** Whether it waits to become writable, which a connecting socket does too. */
    public final boolean isBlocked() {
        return blocked;
    }

    public final boolean sendFailed() {
        return output == Output.FAILED;
    }

    /** Whether its owner has closed it, and the peer has yet to. */
    public final boolean isLingering() {
        return phase == Phase.LINGERING;
    }

    /** Whether the driver is done with it, or about to be. */
    public final boolean isEnding() {
        return phase == Phase.ENDING || phase == Phase.GONE;
    }

    /** After a failed send even a paused socket is read to its end, or its owner would never hear of the failure. */
    public final boolean wantsInput() {
        if (connecting || inputEnded) {
            return false;
        }
        return switch (phase) {
            case OPEN -> !paused || sendFailed();
            case DETACHING -> sendFailed();
            case LINGERING -> true;
            case ENDING, GONE -> false;
        };
    }

    /** Whether something is due as soon as the queue is empty, so that the engine must not sleep on this send. */
    public final boolean waitsForEmptyQueue() {
        return congested || output != Output.OPEN || phase != Phase.OPEN;
    }
}
