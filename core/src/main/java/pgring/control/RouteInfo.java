package pgring.control;

/**
 * The clients of one pool that share an application_name.
 *
 * @param maxWaitNs how long its oldest waiter has waited
 * @param shed queries refused since the route was first seen
 */
public record RouteInfo(PoolId pool, String application, int inFlight, int waiting, long maxWaitNs, long shed) {}
