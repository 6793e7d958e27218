package pgring.server;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgring.auth.Secret;
import pgring.config.Endpoint;
import pgring.config.Keys;
import pgring.config.PasswordSource;
import pgring.context.ShardContext;
import pgring.external.PasswordReader;
import pgring.external.Unavailable;
import pgring.io.Offload;
import pgring.log.Log;
import pgring.pool.Pool;
import pgring.pool.PoolSpec;

/**
 * The password that one source gives for one user on one host. It is fetched off the shards, once for all who want it
 * at the time, and renewed before its lifetime ends. Any thread may use it. Lock-free.
 */
final class CachedPassword {
    /** Between renewals that fail, and between runs that a server's refusals cause. */
    private static final long PAUSE_NS = 1_000_000_000;

    /**
     * One fetched password.
     *
     * @param sinceNs when its fetch began
     * @param isReplacement whether a refusal caused that
     */
    record Value(Secret secret, long sinceNs, boolean isReplacement) {}

    /** One of the two is null. */
    record Result(@Nullable Value value, @Nullable String failure) {}

    private final PasswordSource source;
    private final Endpoint host;
    private final AtomicReference<@Nullable CompletableFuture<Result>> running = new AtomicReference<>();
    private volatile Pool pool;
    private volatile @Nullable Value value;
    private volatile long lastFetchNs;

    CachedPassword(PasswordSource source, Endpoint host, Pool pool) {
        this.source = source;
        this.host = host;
        this.pool = pool;
    }

    /** Renewals go on for as long as its latest user exists. */
    CachedPassword usedBy(Pool user) {
        pool = user;
        return this;
    }

    /** Hands over a password within its lifetime, on the caller's shard: another than the refused one, if it can. */
    void get(ShardContext context, @Nullable Value refused, Consumer<Result> then) {
        Value known = value;
        long nowNs = context.nowNs();
        boolean usable = known != null
                && nowNs - known.sinceNs() < lifetimeNs()
                && (!known.equals(refused) || (known.isReplacement() && nowNs - known.sinceNs() < PAUSE_NS));
        if (usable) {
            then.accept(new Result(known, null));
        } else {
            var _ = fetch(context, refused != null).thenAccept(result -> context.complete(() -> then.accept(result)));
        }
    }

    /** Renews the password in the last quarter of its lifetime. Returns false once it is of no more use. */
    boolean onTick(ShardContext context) {
        Value known = value;
        if (known == null) {
            return running.get() != null;
        }
        long ageNs = context.nowNs() - known.sinceNs();
        boolean lives = ageNs < lifetimeNs();
        // A stall may have left that quarter without a tick.
        boolean isDue = ageNs >= lifetimeNs() / 4 * 3 && (lives || lastFetchNs == known.sinceNs());
        if (isDue && context.nowNs() - lastFetchNs >= PAUSE_NS && isWanted(context)) {
            var _ = fetch(context, false);
        }
        return lives || running.get() != null;
    }

    private boolean isWanted(ShardContext context) {
        PoolSpec spec = pool.spec();
        return context.commons.catalog.contains(pool)
                && source.equals(PasswordSource.of(
                        spec.config(), spec.database(), pool.key().user()));
    }

    private long lifetimeNs() {
        PoolSpec spec = pool.spec();
        return spec.config()
                .get(
                        Keys.PASSWORD_LIFETIME,
                        spec.database(),
                        spec.config().user(pool.key().user()));
    }

    private CompletableFuture<Result> fetch(ShardContext context, boolean isReplacement) {
        CompletableFuture<Result> mine = new CompletableFuture<>();
        CompletableFuture<Result> others = running.compareAndExchange(null, mine);
        if (others != null) {
            return others;
        }
        long startNs = context.nowNs();
        Duration limit = Duration.ofNanos(context.config().get(Keys.PASSWORD_COMMAND_TIMEOUT));
        lastFetchNs = startNs;
        context.commons.offload.run(Offload.Kind.PASSWORD_SOURCE, () -> {
            Result result = read(startNs, limit, isReplacement);
            running.set(null);
            mine.complete(result);
        });
        return mine;
    }

    private Result read(long startNs, Duration limit, boolean isReplacement) {
        try {
            Secret secret = PasswordReader.read(source, host, pool.key().user(), limit);
            Value old = value;
            // The old object has the SCRAM keys that were derived from it.
            value = new Value(
                    old != null && old.secret().equals(secret) ? old.secret() : secret, startNs, isReplacement);
            return new Result(value, null);
        } catch (Unavailable e) {
            Log.warn(pool.key() + ": " + e.reason());
            return new Result(null, e.reason());
        }
    }
}
