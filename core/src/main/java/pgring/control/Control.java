package pgring.control;

import java.util.List;
import java.util.Map;
import java.util.Set;
import pgring.memory.MemoryUse;
import pgring.wire.PgError;

/**
 * A running pooler, for threads that may block. A command returns once every shard has applied it, and none waits for
 * connections to drain. Each method throws {@link ControlException} if a shard does not answer.
 */
public interface Control {
    /** Pools, shards and counters. Its size does not depend on the number of connections. */
    Snapshot snapshot();

    /** Every client and server connection, by rising id. */
    List<ConnectionInfo> connections();

    /** Clients that are pinned or have held one server for at least so long: the given number that have held longest. */
    List<ConnectionInfo> holders(long minActiveNs, int limit);

    /** The prepared statements that clients or servers hold, with their texts cut short and one row for any excess. */
    List<StatementInfo> statements();

    /** Each statement's totals over all shards, in no order. A row stands for those that the shards have dropped. */
    List<QueryInfo> queries();

    /** The latest first. Clients that said goodbye between transactions are left out. */
    List<Disconnect> disconnects();

    /** The error of each pool whose last attempt to open a server failed. It asks no shard. */
    Map<PoolId, PgError> failures();

    /** For each database whose hosts are probed, how many are primaries. It asks no shard. */
    Map<String, Integer> primaries();

    /** The memory budget, as of each shard's last tick at worst. It asks no shard. */
    MemoryUse memory();

    /** What each pool has learned from its catalog. It asks no shard. */
    List<RoutineInfo> routines();

    /** The pauses in force. */
    Set<Scope> pauses();

    /** Makes new transactions queue, and closes each server as it becomes free. False if that pause was in force. */
    boolean pause(Scope scope);

    /** Lifts exactly that pause. False if it was not in force. */
    boolean resume(Scope scope);

    /** Refuses or admits new clients of a database. */
    void setDisabled(String database, boolean disabled);

    /** Marks the present servers, so that each closes as it becomes free. */
    void reconnect(Scope scope);

    /** Closes clients and servers at once. The console's own clients stay. */
    void kill(Scope scope);

    /** Cancels what one client is running or waiting for, as its own cancel request would. False if there is none. */
    boolean cancelClient(long id);

    /** Closes one client. False if there is none with that id. */
    boolean killClient(long id);
}
