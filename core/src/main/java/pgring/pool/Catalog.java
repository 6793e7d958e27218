package pgring.pool;

import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.Endpoint;
import pgring.config.Keys;
import pgring.control.Scope;
import pgring.log.Log;
import pgring.memory.MemoryBudget;
import pgring.memory.MemoryKind;
import pgring.routines.Knowledge;
import pgring.routines.Libraries;
import pgring.routines.Stateless;
import pgring.wire.RawText;

/** The process's pools, and the configuration and pauses that they follow. Any thread may use it. */
public final class Catalog {
    /** What a pool costs without the shards' and the conductor's parts of it. */
    private static final int POOL_BYTES = 1400;

    private static final int MAX_SIBLINGS_TRIED = 64;

    /** Counts the transactions that may have changed a routine, trigger or view in any database. */
    private final AtomicLong definitions = new AtomicLong();

    private final ConcurrentSkipListMap<PoolKey, Pool> pools = new ConcurrentSkipListMap<>();
    private final ConcurrentSkipListMap<String, Topology> topologies = new ConcurrentSkipListMap<>();
    private final AtomicReference<Set<Scope>> pauses = new AtomicReference<>(Set.of());
    private final AtomicInteger nextHome = new AtomicInteger();
    private final Primaries primaries = new Primaries();
    private final AtomicLong loginChangeNs = new AtomicLong(Long.MIN_VALUE + 1);
    private final Mailboxes post;
    private final MemoryBudget memory;
    private volatile Config config;
    private volatile boolean handingOver;
    private volatile boolean takingOver;

    public Catalog(Config config, Mailboxes post, MemoryBudget memory) {
        this.memory = memory;
        this.config = config;
        this.post = post;
    }

    public Config config() {
        return config;
    }

    /** Pools notice the new configuration the next time they are used. */
    public void configure(Config newConfig) {
        config = newConfig;
        primaries.retainHostsOf(newConfig);
        // An entry may now name another database.
        definitions.incrementAndGet();
    }

    public Mailboxes post() {
        return post;
    }

    public MemoryBudget memory() {
        return memory;
    }

    /** Finds or makes the pool, and keeps it alive until {@link Pool#release}. */
    public Pool retain(DatabaseConfig database, String serverUser) {
        Pool pool = retain(new PoolKey(database.name(), serverUser, ""), database, null, 0);
        if (pool.references.provisional) {
            pool.references.provisional = false;
            pool.askConductor();
        }
        return pool;
    }

    /**
     * The same for a stranger, who may make up any number of names. Until somebody retains it properly, a pool that this
     * makes opens no server ahead of need, and is forgotten as soon as it is unused.
     */
    public Pool retainProvisionally(DatabaseConfig database, String serverUser) {
        return retain(new PoolKey(database.name(), serverUser, ""), database, null, 0, true);
    }

    public boolean isProvisional(Pool pool) {
        return pool.references.provisional;
    }

    public Collection<Pool> pools() {
        return pools.values();
    }

    /** Every user's pools of one database, on its replicas too. */
    public Collection<Pool> poolsOf(String database) {
        return pools.subMap(new PoolKey(database, "", ""), new PoolKey(database + '\0', "", ""))
                .values();
    }

    public Primaries primaries() {
        return primaries;
    }

    public boolean contains(Pool pool) {
        return pools.get(pool.key()) == pool;
    }

    public boolean contains(PoolKey key) {
        return pools.containsKey(key);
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
        memory.add(MemoryKind.POOLS, -POOL_BYTES);
        pool.releaseReplicas();
        String database = pool.key().database();
        if (anyPoolOf(database) == null) {
            topologies.remove(database);
            keepTopologyOf(anyPoolOf(database));
        }
        return true;
    }

    /** When a statement that may have changed roles, privileges or defaults last ended on any server. */
    public long loginChangeNs() {
        return loginChangeNs.get();
    }

    /** A client of that pool has run such a statement, and has yet to hear of its end. */
    public void onLoginChange(Pool sender, long nowNs) {
        sender.vacancy().onOwnStatementEnded();
        loginChangeNs.accumulateAndGet(nowNs, Math::max);
    }

    /** A client of that pool is about to run a statement that needs the database to itself. See {@link Vacancy}. */
    public void vacate(String rawDbname, Pool sender, long nowNs) {
        String dbname = RawText.name(rawDbname);
        for (Pool pool : pools.values()) {
            if (pool.spec().database().dbname().equals(dbname)) {
                pool.vacancy().order(nowNs, pool == sender);
            }
        }
    }

    /** Whether another process is taking the clients, and needs each server's place as soon as that is free. */
    public boolean isHandingOver() {
        return handingOver;
    }

    public void setHandingOver(boolean isHandingOver) {
        handingOver = isHandingOver;
    }

    /** Whether the process that this one replaces may still be serving clients. */
    public boolean isTakingOver() {
        return takingOver;
    }

    public void setTakingOver(boolean isTakingOver) {
        takingOver = isTakingOver;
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

    /** Every user sees the same catalog, so a new pool shares what one of the first few others knows of it. */
    Knowledge knowledgeFor(PoolKey key) {
        int tried = 0;
        for (Pool other : poolsOf(key.database())) {
            if (other.key().replica().equals(key.replica())) {
                return other.knowledge();
            }
            if (++tried == MAX_SIBLINGS_TRIED) {
                break;
            }
        }
        return new Knowledge(
                key.database(),
                definitions,
                () -> new Stateless(
                        new Libraries(config.get(Keys.STATELESS_LIBRARIES)), config.get(Keys.STATELESS_ROUTINES)));
    }

    Pool retain(PoolKey key, DatabaseConfig database, @Nullable Endpoint replica, int primaryHome) {
        return retain(key, database, replica, primaryHome, false);
    }

    private Pool retain(
            PoolKey key, DatabaseConfig database, @Nullable Endpoint replica, int primaryHome, boolean provisional) {
        while (true) {
            Pool pool = pools.get(key);
            if (pool == null) {
                int home = replica == null ? Math.floorMod(nextHome.getAndIncrement(), post.shardCount()) : primaryHome;
                Pool made = new Pool(this, key, database, replica, home);
                made.references.provisional = provisional;
                pool = register(made);
            }
            int users = pool.references.retain();
            if (users == 1) {
                pool.onUseChanged();
            }
            if (users > 0) {
                return pool;
            }
            pools.remove(key, pool);
        }
    }

    /** A thread that is still reading an older configuration must not replace the newer one's topology. */
    @Nullable
    Topology topologyOf(DatabaseConfig database, Config readFrom) {
        return topologies.compute(database.name(), (_, known) -> {
            if (readFrom != config) {
                return known;
            }
            if (!Topology.isNeededFor(database)) {
                return null;
            }
            return known != null && known.database().sameServer(database) ? known : new Topology(database);
        });
    }

    /** Returns the pool that has the key now, which is another if another thread was quicker. */
    private Pool register(Pool made) {
        String database = made.key().database();
        boolean first = anyPoolOf(database) == null;
        Pool rival = pools.putIfAbsent(made.key(), made);
        if (rival != null) {
            return rival;
        }
        memory.add(MemoryKind.POOLS, POOL_BYTES);
        keepTopologyOf(made);
        if (first && made.spec().database().auto()) {
            Log.info("registered new auto-database: " + database);
        }
        return made;
    }

    /** A database's last pool may be forgotten just as a new one is made. Each of the two threads looks for the other. */
    private void keepTopologyOf(@Nullable Pool pool) {
        Topology topology = pool == null ? null : pool.spec().topology();
        if (topology != null) {
            topologies.putIfAbsent(topology.database().name(), topology);
        }
    }

    private @Nullable Pool anyPoolOf(String database) {
        Map.Entry<PoolKey, Pool> next = pools.ceilingEntry(new PoolKey(database, "", ""));
        return next != null && next.getKey().database().equals(database) ? next.getValue() : null;
    }

    /** How many transactions with DDL have passed through this process. */
    public long definitions() {
        return definitions.get();
    }
}
