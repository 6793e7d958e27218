package pgring.io;

import java.net.SocketAddress;
import org.agrona.DirectBuffer;

/**
 * One shard's sockets. Every method but {@link #wakeUp} belongs to the thread that opened the engine.
 *
 * <p>A socket is named by its slot, which is valid until the caller closes or aborts it, or its handler is told that it
 * closed or detached. Handlers are called only from {@link #dispatch}, never from within another method, and may call
 * any method but {@link #await} and {@link #dispatch}. Receiving and sending allocate nothing.
 */
public interface Engine extends AutoCloseable {
    /** The unsent bytes above which a socket that the kernel has pushed back on counts as congested. */
    int CONGESTION_BYTES = 32 * 1024;

    /** How long {@link #close(int)} keeps trying to send what is left. */
    long LINGER_NS = 5_000_000_000L;

    /** Takes connections from the listener as fast as they come, and backs off while descriptors run out. */
    void startAccepting(Listener listener, Acceptor acceptor);

    /** After the next turn the engine no longer keeps the listener open. */
    void stopAccepting(Listener listener);

    /** Starts to connect to a resolved address. The handler then hears of success or failure, and receives. */
    int connect(SocketAddress address, SocketOptions options, SocketHandler handler);

    /** Takes over an accepted or detached socket of the same provider, and starts to receive. */
    int adopt(Socket socket, SocketHandler handler);

    /** The socket in this slot, for its addresses. */
    Socket socket(int slot);

    /**
     * Queues bytes, in order, to leave in the next {@link #await}. All are accepted, and the caller may reuse the buffer
     * at once: bytes of the receive buffer being delivered go out from where they are, and others are copied. Whatever the
     * kernel does not take at once moves to spill memory, so that a receive buffer never waits on a peer.
     */
    void send(int slot, DirectBuffer buffer, int offset, int length);

    /** The bytes accepted by {@link #send} that the kernel has not taken yet. */
    long unsentBytes(int slot);

    /** Stops receiving. A bounded amount that was already on its way may still be delivered. Idempotent. */
    void pauseReceiving(int slot);

    /** Undoes {@link #pauseReceiving}. Idempotent. */
    void resumeReceiving(int slot);

    /** Sends what is queued and then an end of stream. Receiving goes on. */
    void finishSending(int slot);

    /**
     * Gives the socket up so that another engine can adopt it. Bytes that race in are still delivered and sends still
     * leave. Once nothing is in flight the handler hears {@code onDetached}, or {@code onClosed}.
     */
    void detach(int slot);

    /** Sends what is queued, for at most {@link #LINGER_NS}, and closes. The handler hears nothing more. */
    void close(int slot);

    /** Closes at once and drops what is queued. The handler hears nothing more. */
    void abort(int slot);

    /** Submits queued work, then waits up to the timeout for an event or a wake-up. Zero does not wait. */
    void await(long timeoutNs);

    /** Delivers the events that are ready, a bounded batch, and returns how many there were. */
    int dispatch();

    /**
     * The same with a batch of this size, for a short turn. The rest waits for the next, which does not sleep. Connections
     * are still taken from the kernel's accept queue as fast as they come.
     */
    default int dispatch(int most) {
        return dispatch();
    }

    /** Ends the current or next {@link #await}. Any thread may call it, also after the engine has closed. */
    void wakeUp();

    EngineGauges gauges();

    EngineMemory memory();

    /** Makes a last attempt to send what is queued, then closes every socket and frees all memory. */
    @Override
    void close();
}
