package pgring.pool;

import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;

/** A route's waiters in one pool on one shard. The pool serves its lanes in rotation. */
final class Lane {
    final Chain<Ticket> tickets = new Chain<>();
    final Chain.Node<Lane> rotationNode = new Chain.Node<>(this);

    /** Null for logins and pgring's own queries. */
    final @Nullable Route route;

    @Nullable
    ShardPool pool;

    /** When it last went to the back of the line. */
    long queuedNs;

    Lane(@Nullable Route route) {
        this.route = route;
    }

    long unservedSinceNs() {
        return unservedSinceNs(route, queuedNs);
    }

    /** Since when the route has had no server: its lane was queued then, or it was last served on any shard. */
    static long unservedSinceNs(@Nullable Route route, long queuedNs) {
        return route == null ? queuedNs : Math.max(queuedNs, route.servedNs);
    }
}
