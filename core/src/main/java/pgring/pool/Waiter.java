package pgring.pool;

import pgring.wire.PgError;

/**
 * Whoever asks a pool for a server. It has left the queue by the time it hears of a server or a failure, and never hears from
 * within a call to the pool.
 */
public interface Waiter {
    /** Whether this server would need no preparation. */
    boolean prefers(PooledServer server);

    /** If not, it would have the server opened anew. */
    default boolean canUse(PooledServer server) {
        return true;
    }

    /** Whether another has written on this server, which would be scrubbed first. */
    default boolean needsScrubOf(PooledServer server) {
        return false;
    }

    /** Whether the last write on this server was its own, and nothing has been scrubbed since. */
    default boolean wroteLastOn(PooledServer server) {
        return false;
    }

    void onAssigned(PooledServer server);

    /** For an impatient ticket: no server is free, and none can be opened. */
    void onExhausted();

    /** A FATAL error will not go away by itself; a plain one means that the server is down. */
    void onNoServer(PgError error);

    /** Called about ten times a second while it waits. */
    void onStillWaiting(long waitedNs);
}
