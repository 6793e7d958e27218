package pgring.pool;

import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;

/** A route's waiters in one pool on one shard. The pool serves its lanes in turn. */
final class Lane {
    final Chain<Ticket> tickets = new Chain<>();
    final Chain.Node<Lane> turn = new Chain.Node<>(this);

    /** Null for logins and pgring's own queries. */
    final @Nullable Route route;

    @Nullable
    ShardPool pool;

    /** When it last went to the back of the line. */
    long queuedNs;

    Lane(@Nullable Route route) {
        this.route = route;
    }

    long awaitsTurnSinceNs() {
        return awaitsTurnSinceNs(route, queuedNs);
    }

    /** A server that the route got on any shard counts as its turn. */
    static long awaitsTurnSinceNs(@Nullable Route route, long queuedNs) {
        return route == null ? queuedNs : Math.max(queuedNs, route.servedNs);
    }
}
