package pgring.batching;

import org.jspecify.annotations.Nullable;
import pgring.queries.Requester;
import pgring.server.ServerConnection;
import pgring.wire.PgError;

/** A client, as its batched read sees it. It never hears from within the handling of its own input. */
public interface Reader extends Requester {
    long id();

    /** The read that it waits in a pool's queue with, if it is one. */
    @Nullable
    BatchedRead queuedRead();

    /** Whether the server is what the client logged in as. */
    boolean mayShare(ServerConnection server);

    /** It has left its pool's queue for a batch, and must now offer its request again. */
    void onJoined();

    /** It has been sent its whole answer. */
    void onReadAnswered();

    /** Its request is back in front of its input, and must go to a server by itself. */
    void onReadPutBack();

    /** The server is lost, and the request cannot go elsewhere. */
    void onReadLost(PgError error);

    void onTick();
}
