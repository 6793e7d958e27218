package pgring.upgrade;

import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgring.pool.Permit;
import pgring.pool.PoolKey;

/** The permits that the new process holds for the old one's servers, so that the two together stay within each cap. */
final class ForeignPermits {
    private final Map<PoolKey, ArrayDeque<Permit>> pooled = new LinkedHashMap<>();
    private final Map<PoolKey, ArrayDeque<Permit>> dedicated = new LinkedHashMap<>();

    void add(Permit permit) {
        (permit.isDedicated() ? dedicated : pooled)
                .computeIfAbsent(permit.pool().key(), _ -> new ArrayDeque<>())
                .add(permit);
    }

    /** A server that this process has granted is dedicated here, whatever it was there. */
    void giveBackOne(PoolKey key, boolean isDedicated) {
        Permit permit = take(isDedicated ? dedicated : pooled, key);
        if (permit == null) {
            permit = take(isDedicated ? pooled : dedicated, key);
        }
        if (permit != null) {
            permit.giveBack();
        }
    }

    void giveBackAll() {
        pooled.values().forEach(permits -> permits.forEach(Permit::giveBack));
        dedicated.values().forEach(permits -> permits.forEach(Permit::giveBack));
        pooled.clear();
        dedicated.clear();
    }

    private static @Nullable Permit take(Map<PoolKey, ArrayDeque<Permit>> byPool, PoolKey key) {
        ArrayDeque<Permit> permits = byPool.get(key);
        return permits == null ? null : permits.poll();
    }
}
