package pgring.pool;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;
import pgring.collect.Interner;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.Endpoint;
import pgring.config.Keys;
import pgring.config.PoolSettings;
import pgring.config.ShardPlacement;
import pgring.control.PoolId;
import pgring.control.Scope;
import pgring.io.Clock;
import pgring.metrics.PinReason;
import pgring.routines.Knowledge;
import pgring.state.SessionRules;
import pgring.wire.PgError;

/** The servers of one database and user, as the whole process sees them. Any thread may use it. */
public final class Pool {
    /**
     * What the conductor last found.
     *
     * @param permits those in use, dedicated ones aside
     * @param mayGrow whether a new waiter is worth telling the conductor about
     * @param atLimit whether a cap or the pool's size keeps it from opening another server
     * @param failure why the last login failed, if it did
     */
    public record Standing(
            int permits,
            boolean mayGrow,
            boolean atLimit,
            @Nullable PgError failure) {}

    private record Replicas(@Nullable Topology topology, List<Pool> pools) {}

    private static final Replicas NO_REPLICAS = new Replicas(null, List.of());

    /** Most pools have equal settings, and share one copy. */
    private static final Interner<PoolSettings> SETTINGS = new Interner<>();

    private static final Interner<SessionRules> RULES = new Interner<>();

    final References references = new References();
    final Routes routes;

    /** The shards whose waiters want a server from elsewhere. */
    final AtomicLong hungryShards = new AtomicLong();

    /** Counted only while max_pool_waiters is set. */
    final AtomicInteger limitedWaiters = new AtomicInteger();

    private final Catalog catalog;
    private final Knowledge knowledge;
    private final PoolKey key;
    private final @Nullable Endpoint replica;
    private final int home;
    private final AtomicReferenceArray<@Nullable Share> shares;
    private final Welcomes welcomes = new Welcomes();
    private final LoginState logins = new LoginState(this::onLoginsChanged);
    private final Vacancy vacancy = new Vacancy(references);
    private final AtomicReference<PoolSpec> spec;
    private final AtomicReference<Replicas> replicas = new AtomicReference<>(NO_REPLICAS);
    private final AtomicBoolean reviewPosted = new AtomicBoolean();
    private final AtomicInteger liveServers = new AtomicInteger();
    private final AtomicInteger hostCursor = new AtomicInteger();
    private final AtomicInteger pinsLogged = new AtomicInteger();
    private final AtomicLong lastWriteNs = new AtomicLong();
    private volatile Standing standing = new Standing(0, true, false, null);
    private volatile int width = 1;

    /** At first too, since its clients may have written through a process or a pool that this one replaces. */
    private volatile boolean hasUnnotedWrites = true;

    Pool(Catalog catalog, PoolKey key, DatabaseConfig database, @Nullable Endpoint replica, int home) {
        this.catalog = catalog;
        this.key = key;
        knowledge = catalog.knowledgeFor(key);
        this.replica = replica;
        this.home = home;
        shares = new AtomicReferenceArray<>(catalog.post().shardCount());
        routes = new Routes(this);
        spec = new AtomicReference<>(specUnder(catalog, key, database, new Object()));
    }

    public PoolKey key() {
        return key;
    }

    /** The one host of a replica's pool. */
    public @Nullable Endpoint replica() {
        return replica;
    }

    /** The hosts that its next server may connect to. */
    public List<Endpoint> hosts() {
        if (replica != null) {
            return List.of(replica);
        }
        PoolSpec current = spec();
        Endpoint primary =
                current.topology() == null ? null : current.topology().primary();
        return primary != null ? List.of(primary) : current.database().hosts();
    }

    public PoolSpec spec() {
        PoolSpec known = spec.get();
        while (known.config() != catalog.config()) {
            PoolSpec next = specUnder(catalog, key, known.database(), known.target());
            if (next.notesPoolsWrites() && !known.notesPoolsWrites()) {
                hasUnnotedWrites = true;
            }
            spec.compareAndSet(known, next);
            known = spec.get();
        }
        return known;
    }

    /** Makes every present server outdated. */
    public void retarget() {
        spec.updateAndGet(PoolSpec::retargeted);
    }

    public boolean isPaused() {
        Set<Scope> pauses = catalog.pauses();
        return !pauses.isEmpty()
                && !Collections.disjoint(pauses, Scope.covering(new PoolId(key.database(), key.user())));
    }

    /** See {@link Catalog#isHandingOver}. */
    public boolean isHandingOver() {
        return catalog.isHandingOver();
    }

    /** For a caller that already keeps the pool alive. */
    public void retainAgain() {
        if (references.retain() == 0) {
            throw new IllegalStateException("pool " + key + " was forgotten while in use");
        }
    }

    public void release() {
        if (references.release()) {
            onUseChanged();
        }
    }

    /**
     * The pool's first client has come, or its last has left. A lone client that reconnects causes both every time, so the
     * conductor is not woken if the pool has servers and no minimum: it will look anyway when their permits come back.
     */
    void onUseChanged() {
        if (liveServers.get() == 0 || spec().settings().minPoolSize() > 0) {
            askConductor();
        }
    }

    public boolean isInUse() {
        return references.count() > 0;
    }

    /** The pools of the same user on the database's replicas, in the order of {@link Topology#replicas}. */
    public List<Pool> replicaPools(PoolSpec current) {
        Replicas known = replicas.get();
        if (known.topology() == current.topology()) {
            return known.pools();
        }
        List<Pool> pools = new ArrayList<>();
        for (Endpoint host : current.database().replicas()) {
            pools.add(catalog.retain(
                    new PoolKey(key.database(), key.user(), host.toString()), current.database(), host, home));
        }
        replicas.getAndSet(new Replicas(current.topology(), pools)).pools().forEach(Pool::release);
        return pools;
    }

    void releaseReplicas() {
        replicas.getAndSet(NO_REPLICAS).pools().forEach(Pool::release);
    }

    /** Joins the route of an application_name, until {@link Route#leave}. */
    public Route joinRoute(String application) {
        return routes.join(application);
    }

    public Collection<Route> routes() {
        return routes.all();
    }

    /** That shard's share, which is made at its first use: most pools only ever use one or two shards. */
    public Share share(int shard) {
        if (shares.get(shard) == null) {
            shares.compareAndSet(shard, null, new Share());
        }
        return peekShare(shard);
    }

    /** The same for reading only, without making one. */
    public Share peekShare(int shard) {
        Share share = shares.get(shard);
        return share == null ? Share.NONE : share;
    }

    /** The waiters that count against max_pool_waiters now. */
    public int limitedWaiters() {
        return limitedWaiters.get();
    }

    public int idleServers() {
        int idle = 0;
        for (int shard = 0; shard < shares.length(); shard++) {
            Share share = peekShare(shard);
            idle += share.idle;
        }
        return idle;
    }

    /** Servers that are busy, and clients that wait for one. */
    public int load() {
        int load = 0;
        for (int shard = 0; shard < shares.length(); shard++) {
            Share share = peekShare(shard);
            load += share.servers - share.idle + share.waiters;
        }
        return load;
    }

    /** Servers that have logged in and are not closing. */
    public int liveServers() {
        return liveServers.get();
    }

    /** A shard that had all the pool's servers has not asked for any, so it must hear that there is another. */
    public void onServerLive() {
        liveServers.incrementAndGet();
        for (int shard = 0; shard < shares.length(); shard++) {
            if (peekShare(shard).waiters > 0) {
                askShard(shard);
            }
        }
    }

    public void onServerClosing() {
        liveServers.decrementAndGet();
    }

    /** Counts a server as closing, unless that would leave fewer than this many. */
    public boolean tryShrinkTo(int servers) {
        for (int seen = liveServers.get(); seen > servers; seen = liveServers.get()) {
            if (liveServers.compareAndSet(seen, seen - 1)) {
                return true;
            }
        }
        return false;
    }

    public Standing standing() {
        return standing;
    }

    public void publish(Standing found) {
        standing = found;
    }

    public void askConductor() {
        if (!reviewPosted.get() && reviewPosted.compareAndSet(false, true)) {
            post().conductor().post(new ConductorMessage.Review(this));
        }
    }

    /** The conductor calls this before it reads the shares, so that a later change asks again. */
    public void onReviewBegun() {
        reviewPosted.set(false);
    }

    public void askShard(int shard) {
        if (share(shard).tryAskForReview()) {
            post().shard(shard).post(new PoolMessage.Review(this));
        }
    }

    /** A server that was promised to that shard is not coming. */
    public void onDeliveryFailed(int shard) {
        share(shard).onDeliveryEnded();
        askShard(shard);
    }

    public int home() {
        return home;
    }

    /** How many shards, from its home on, its clients gather on. */
    public int width() {
        return spec().config().get(Keys.SHARD_PLACEMENT) == ShardPlacement.SPREAD ? shares.length() : width;
    }

    public void setWidth(int shards) {
        width = shards;
    }

    /** Where a client belongs, given a number that it keeps for life. */
    public int shardFor(int seat) {
        int shards = width();
        return shards == 1 ? home : (home + seat % shards) % shares.length();
    }

    public Knowledge knowledge() {
        return knowledge;
    }

    public Welcomes welcomes() {
        return welcomes;
    }

    public LoginState logins() {
        return logins;
    }

    public Vacancy vacancy() {
        return vacancy;
    }

    private void onLoginsChanged() {
        welcomes.outdate();
        replicas.get()
                .pools()
                .forEach(pool -> pool.logins.supersede(pool.logins.known().generation()));
    }

    /** Which of the database's hosts to try first. */
    public AtomicInteger hostCursor() {
        return hostCursor;
    }

    /** Returns true the first time for each kind. */
    public boolean firstPinOfKind(PinReason pin) {
        return !pin.isIn(pinsLogged.getAndUpdate(logged -> logged | pin.bit()));
    }

    /** When a client last wrote. Writes from before a reload made them matter count from the first time of asking. */
    public long lastWriteNs(Clock clock) {
        if (hasUnnotedWrites) {
            onWrite(clock.nowNs());
            hasUnnotedWrites = catalog.isTakingOver();
        }
        return lastWriteNs.get();
    }

    public void onWrite(long nowNs) {
        lastWriteNs.accumulateAndGet(nowNs, Math::max);
    }

    public Mailboxes post() {
        return catalog.post();
    }

    private static PoolSpec specUnder(Catalog catalog, PoolKey key, DatabaseConfig previous, Object previousTarget) {
        Config config = catalog.config();
        DatabaseConfig listed = config.database(key.database());
        DatabaseConfig database = listed == null ? previous : listed;
        PoolSettings settings = SETTINGS.intern(config.poolSettings(database, key.user()));
        Object target = listed != null && listed.sameServer(previous) ? previousTarget : new Object();
        boolean removed = listed == null
                || (!key.replica().isEmpty()
                        && listed.replicas().stream()
                                .noneMatch(host -> host.toString().equals(key.replica())));
        return new PoolSpec(
                config,
                database,
                settings,
                RULES.intern(PoolSpec.rulesFor(config, settings)),
                target,
                removed,
                catalog.topologyOf(database, config));
    }
}
