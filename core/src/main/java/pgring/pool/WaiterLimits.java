package pgring.pool;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import pgring.config.PoolSettings;
import pgring.metrics.ShedLimit;

/** Counts waiters against max_route_waiters and max_pool_waiters, over all shards. */
final class WaiterLimits {
    private WaiterLimits() {}

    /** Returns the limit that refuses the ticket, if any. It must be uncounted either way. */
    static @Nullable ShedLimit count(
            Pool pool, Ticket ticket, ShardRoute route, PoolSettings settings, boolean admitted) {
        if (settings.maxRouteWaiters() == 0 && settings.maxPoolWaiters() == 0) {
            return null;
        }
        // A waiter whose server is only being opened or fetched will not wait long, so each such server adds a place.
        Pool.Standing standing = pool.standing();
        int unopened = standing.failure() != null || (standing.atLimit() && standing.permits() < settings.poolSize())
                ? 0
                : Math.max(0, settings.poolSize() - pool.liveServers());
        long room = admitted && !pool.isPaused() ? unopened + (long) pool.idleServers() : 0;
        if (settings.maxRouteWaiters() > 0) {
            ticket.countsForRoute = Limits.tryIncrement(route.route.limitedWaiters, settings.maxRouteWaiters() + room);
            if (!ticket.countsForRoute) {
                return ShedLimit.MAX_ROUTE_WAITERS;
            }
        }
        if (settings.maxPoolWaiters() > 0) {
            ticket.countsForPool = Limits.tryIncrement(pool.limitedWaiters, settings.maxPoolWaiters() + room);
            if (!ticket.countsForPool) {
                return ShedLimit.MAX_POOL_WAITERS;
            }
        }
        return null;
    }

    static void uncount(Pool pool, Ticket ticket) {
        if (ticket.countsForPool) {
            pool.limitedWaiters.decrementAndGet();
        }
        if (ticket.countsForRoute) {
            requireNonNull(ticket.route).route.limitedWaiters.decrementAndGet();
        }
        ticket.countsForPool = false;
        ticket.countsForRoute = false;
    }
}
