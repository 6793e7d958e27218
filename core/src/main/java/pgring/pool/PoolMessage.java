package pgring.pool;

import org.jspecify.annotations.Nullable;
import pgring.mail.ShardMessage;
import pgring.wire.PgError;

/** What a shard can be told about a pool. */
public sealed interface PoolMessage extends ShardMessage {
    /** Open a server under this permit. */
    record Open(Permit permit) implements PoolMessage {}

    /** The answer to a request for a dedicated connection; without a permit, a refusal. */
    record Dedicated(Permit.Applicant applicant, @Nullable Permit permit) implements PoolMessage {}

    /** Look at the pool again: another shard is hungry, or a server that was on its way is not coming. */
    record Review(Pool pool) implements PoolMessage {}

    /** Close a server for another pool: one idle for at least this long, or with {@code evenIfBusy} the next one free. */
    record Evict(Pool pool, long minIdleNs, boolean evenIfBusy) implements PoolMessage {}

    /** The pool cannot get a server, so its waiters fail. */
    record FailWaiters(Pool pool, PgError error) implements PoolMessage {}

    /** One of the route's in-flight slots now belongs to this shard. */
    record RouteSlot(Route route) implements PoolMessage {}

    /** The pool is gone, but its statistics stay under its key. */
    record Rest(Pool pool) implements PoolMessage {}

    /** Those go too. */
    record Forget(PoolKey key) implements PoolMessage {}
}
