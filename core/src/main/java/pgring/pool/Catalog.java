package pgring.pool;

import java.util.Collection;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.Endpoint;
import pgring.control.Scope;

/** The process's pools, and the configuration and pauses that they follow. Any thread may use it. */
public final class Catalog {
    private final ConcurrentSkipListMap<PoolKey, Pool> pools = new ConcurrentSkipListMap<>();
    private final ConcurrentSkipListMap<String, Topology> topologies = new ConcurrentSkipListMap<>();
    private final AtomicReference<Set<Scope>> pauses = new AtomicReference<>(Set.of());
    private final AtomicInteger nextHome = new AtomicInteger();
    private final PostOffice post;
    private volatile Config config;

    public Catalog(Config config, PostOffice post) {
        this.config = config;
        this.post = post;
    }

    public Config config() {
        return config;
    }

    /** Pools notice the new configuration the next time they are used. */
    public void configure(Config newConfig) {
        config = newConfig;
    }

    public PostOffice post() {
        return post;
    }

    /** Finds or makes the pool, and keeps it alive until {@link Pool#release}. */
    public Pool retain(DatabaseConfig database, String serverUser) {
        return retain(new PoolKey(database.name(), serverUser, ""), database, null, 0);
    }

    public Collection<Pool> pools() {
        return pools.values();
    }

    public boolean contains(Pool pool) {
        return pools.get(pool.key()) == pool;
    }

    public Collection<Topology> topologies() {
        return topologies.values();
    }

    /** Forgets a pool unless somebody has just begun to use it. */
    public boolean tryForget(Pool pool) {
        if (!pool.references.tryRetire()) {
            return false;
        }
        pools.remove(pool.key(), pool);
        pool.releaseReplicas();
        String database = pool.key().database();
        PoolKey next = pools.ceilingKey(new PoolKey(database, "", ""));
        if (next == null || !next.database().equals(database)) {
            topologies.remove(database);
        }
        return true;
    }

    public Set<Scope> pauses() {
        return pauses.get();
    }

    /** Returns whether anything changed. */
    public boolean setPaused(Scope scope, boolean paused) {
        Set<Scope> before = pauses.getAndUpdate(old -> {
            Set<Scope> changed = new HashSet<>(old);
            changed.removeIf(scope::equals);
            if (paused) {
                changed.add(scope);
            }
            return Set.copyOf(changed);
        });
        return before.contains(scope) != paused;
    }

    Pool retain(PoolKey key, DatabaseConfig database, @Nullable Endpoint replica, int primaryHome) {
        while (true) {
            Pool pool = pools.get(key);
            if (pool == null) {
                int home = replica == null ? Math.floorMod(nextHome.getAndIncrement(), post.shardCount()) : primaryHome;
                Pool made = new Pool(this, key, database, replica, home);
                pool = Objects.requireNonNullElse(pools.putIfAbsent(key, made), made);
            }
            if (pool.references.tryRetain()) {
                if (pool.references.count() == 1) {
                    pool.askConductor();
                }
                return pool;
            }
            pools.remove(key, pool);
        }
    }

    @Nullable
    Topology topologyOf(DatabaseConfig database) {
        if (!Topology.isNeededFor(database)) {
            topologies.remove(database.name());
            return null;
        }
        return topologies.compute(
                database.name(),
                (_, known) -> known != null && known.database().sameServer(database) ? known : new Topology(database));
    }
}
