package pgring.server;

import org.jspecify.annotations.Nullable;
import pgring.context.Described;
import pgring.pool.Pool;

/** A server connection, open or being opened, as a census of the pools sees it. */
public interface ServerState extends Described {
    Pool pool();

    /** Whether it is outside its pool's size. */
    boolean isDedicated();

    /** Why the pool no longer wants it, or null. */
    @Nullable
    String outdated();
}
