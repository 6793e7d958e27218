package pgring.server;

import org.jspecify.annotations.Nullable;
import pgring.config.Endpoint;
import pgring.context.ShardContext;
import pgring.pool.Pool;
import pgring.pool.PoolSpec;
import pgring.pool.Topology;

/** Decides when a pooled server has served long enough. */
final class Retirement {
    static final String DEMOTED = "its host no longer takes writes";
    static final String SUPERSEDED = "its role or defaults have changed";

    /** Servers that were opened together end up to this share of their lifetime apart. */
    private static final double LIFETIME_JITTER = 0.1;

    /** A replacement is asked for this much of the lifetime before its end, but no earlier than a slow login needs. */
    private static final double LEAD_SHARE = 0.25;

    private static final long LONGEST_LEAD_NS = 10_000_000_000L;

    private final Pool pool;
    private final Object target;
    private final Endpoint endpoint;
    private final long bornNs;
    private final double lifetimeShare;
    private boolean addressDropped;
    private boolean evicted;
    private boolean inherited;
    private boolean demoted;
    private boolean replacementAsked;

    Retirement(ShardContext context, Pool pool, Object target, Endpoint endpoint) {
        this.pool = pool;
        this.target = target;
        this.endpoint = endpoint;
        bornNs = context.nowNs();
        lifetimeShare = 1 - LIFETIME_JITTER * context.random.nextDouble();
    }

    long bornNs() {
        return bornNs;
    }

    void onAddressDropped() {
        addressDropped = true;
    }

    /** It came with a borrower from another process, which alone knew all that its session holds. */
    void onInherited() {
        inherited = true;
    }

    void onEvicted() {
        evicted = true;
    }

    void onDemoted() {
        demoted = true;
    }

    boolean hasAskedForReplacement() {
        return replacementAsked;
    }

    /** Returns true once, when the end of its lifetime is near or past. */
    boolean takeNeedForReplacement(long nowNs) {
        long lifetimeNs = pool.spec().settings().serverLifetimeNs();
        if (replacementAsked || lifetimeNs == 0) {
            return false;
        }
        replacementAsked =
                nowNs - bornNs >= lifetimeNs * lifetimeShare - Math.min(LONGEST_LEAD_NS, lifetimeNs * LEAD_SHARE);
        return replacementAsked;
    }

    /** Why the pool no longer wants connections such as this one, or null. */
    @Nullable
    String outdated() {
        PoolSpec spec = pool.spec();
        if (!spec.target().equals(target) || spec.removed()) {
            return "database configuration changed";
        }
        if (demoted) {
            return DEMOTED;
        }
        return addressDropped
                ? "the host name has other addresses now"
                : isDeposed() ? "another host has been promoted" : null;
    }

    boolean isDeposed() {
        return isDeposed(pool, endpoint);
    }

    static boolean isDeposed(Pool pool, Endpoint endpoint) {
        Topology topology = pool.spec().topology();
        Endpoint primary = topology == null || pool.replica() != null ? null : topology.primary();
        return primary != null && !primary.equals(endpoint);
    }

    /** Why a free server should close rather than serve again, or null. */
    @Nullable
    String due(long nowNs, boolean justUsed) {
        if (evicted) {
            return "evicted";
        }
        if (inherited || pool.isHandingOver()) {
            return inherited ? "it came from the previous process" : "the new process takes its place";
        }
        long lifetimeNs = pool.spec().settings().serverLifetimeNs();
        if (lifetimeNs == 0 ? justUsed : nowNs - bornNs >= lifetimeNs * lifetimeShare) {
            return "server lifetime over";
        }
        return pool.isPaused() ? "pause mode" : outdated();
    }
}
