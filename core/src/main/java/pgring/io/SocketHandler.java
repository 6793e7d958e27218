package pgring.io;

import org.agrona.MutableDirectBuffer;
import org.jspecify.annotations.Nullable;

/** What an {@link Engine} tells the owner of one socket. */
public interface SocketHandler {
    /** An {@link Engine#connect} succeeded. */
    void onConnected();

    /** The bytes are valid until this call returns. The handler may overwrite them before it sends them. */
    void onReceived(MutableDirectBuffer buffer, int offset, int length);

    /** The peer reads too slowly: more than {@link Engine#CONGESTION_BYTES} wait for it. */
    void onCongested();

    /** Everything that waited since {@link #onCongested} has been sent. */
    void onDrained();

    /**
     * The connect failed, or the peer closed or reset. All bytes that could be received were delivered first, also when
     * it was a send that failed. The slot is gone.
     *
     * @param failure the system's error text, or null for an orderly end of stream
     */
    void onClosed(@Nullable String failure);

    /** An {@link Engine#detach} is complete. The slot is gone. */
    void onDetached(Socket socket);
}
