package pgring.pool;

import pgring.collect.Chain;

/** A server connection, as its pool sees it. */
public interface PooledServer {
    Chain.Node<PooledServer> idleNode();

    long idleSinceNs();

    /** It is promised to a waiter, which takes it later in this turn. */
    void reserve();

    /** It was reserved or borrowed, but has served no query. */
    void giveBackUnused();

    boolean isClosed();

    /** Moves to a shard that already expects it. It is no longer this shard's. */
    void lendTo(int shard);

    /** Closes, and tells its pool so. */
    void retire(String reason);
}
