package pgring.pool;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import pgring.wire.PgError;

/**
 * What a new backend of one pool would be, as last seen by a server's login or by a check. When that changes, a new
 * generation begins, and servers of the earlier ones are not lent again. Lock-free.
 */
public final class LoginState {
    private static final long NEVER = Long.MIN_VALUE;
    private static final int MAX_ORIGINS = 64;

    /**
     * One consistent reading of the state.
     *
     * @param byOrigin the profile of each cluster and database that the pool's servers have reached
     * @param checkedNs when the last look began that this generation has passed
     * @param refusal what PostgreSQL would have answered a login then
     */
    public record Known(
            int generation,
            Map<String, LoginProfile> byOrigin,
            @Nullable LoginProfile latest,
            long checkedNs,
            @Nullable PgError refusal) {

        public boolean isCheckedSince(long timeNs) {
            return checkedNs >= timeNs;
        }

        /** The profile that equals this one but for its values, so that all its servers and clients share one object. */
        public @Nullable LoginProfile find(LoginProfile seen) {
            LoginProfile found = byOrigin.get(seen.origin());
            return found != null && found.isSameAs(seen) ? found : null;
        }

        private Known superseded(@Nullable LoginProfile seen) {
            return new Known(generation + 1, seen == null ? Map.of() : Map.of(seen.origin(), seen), seen, NEVER, null);
        }

        private Known checked(long beganNs, @Nullable PgError answer) {
            return beganNs < checkedNs ? this : new Known(generation, byOrigin, latest, beganNs, answer);
        }

        private Known confirmed(LoginProfile seen, long beganNs) {
            LoginProfile found = find(seen);
            LoginProfile best = found != null && found.values() != null ? found : seen;
            Map<String, LoginProfile> all = new HashMap<>(byOrigin);
            all.put(best.origin(), best);
            return new Known(generation, Map.copyOf(all), best, checkedNs, refusal).checked(beganNs, null);
        }

        private boolean isContradictedBy(LoginProfile seen) {
            return byOrigin.containsKey(seen.origin()) ? find(seen) == null : byOrigin.size() == MAX_ORIGINS;
        }
    }

    /** The check that is under way, which all logins that overlap it wait for. */
    public final AtomicReference<@Nullable CompletableFuture<Void>> runningCheck = new AtomicReference<>();

    /** When a check last gave up because no server came free. */
    public volatile long foundBusyNs = NEVER;

    private final AtomicReference<Known> known = new AtomicReference<>(new Known(0, Map.of(), null, NEVER, null));
    private final AtomicLong wantedSinceNs = new AtomicLong(NEVER);
    private final Runnable onChange;

    LoginState(Runnable onChange) {
        this.onChange = onChange;
    }

    public Known known() {
        return known.get();
    }

    /** A client goes on without the check that it needs, so the next server that comes free should run one. */
    public void wantCheckSince(long timeNs) {
        wantedSinceNs.accumulateAndGet(timeNs, Math::max);
    }

    public boolean isCheckWanted() {
        return !known.get().isCheckedSince(wantedSinceNs.get());
    }

    /** A look through a server of that generation, begun at that time, has found that a login would get this profile. */
    public void onSeen(int generation, LoginProfile seen, long beganNs) {
        update(generation, old -> old.isContradictedBy(seen) ? old.superseded(seen) : old.confirmed(seen, beganNs));
    }

    /** The servers stay, since open sessions outlast their role's right to log in. */
    public void onRefused(int generation, PgError refusal, long beganNs) {
        update(generation, old -> old.checked(beganNs, refusal));
    }

    /** Only new backends can tell what is true now. */
    public void supersede(int generation) {
        update(generation, old -> old.superseded(null));
    }

    private void update(int generation, UnaryOperator<Known> change) {
        for (Known old = known.get(); old.generation == generation; old = known.get()) {
            Known next = change.apply(old);
            if (known.compareAndSet(old, next)) {
                if (next.generation != generation) {
                    onChange.run();
                }
                return;
            }
        }
    }
}
