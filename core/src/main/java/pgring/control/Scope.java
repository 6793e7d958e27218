package pgring.control;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The pools that a command applies to. A null part matches everything. */
public record Scope(@Nullable String database, @Nullable String user) {
    public static final Scope ALL = new Scope(null, null);

    public static Scope ofDatabase(String database) {
        return new Scope(database, null);
    }

    /** Every scope that the pool is in, narrowest first. */
    public static List<Scope> covering(PoolId pool) {
        return List.of(
                new Scope(pool.database(), pool.user()),
                ofDatabase(pool.database()),
                new Scope(null, pool.user()),
                ALL);
    }

    public boolean covers(String poolDatabase, String poolUser) {
        return (database == null || database.equals(poolDatabase)) && (user == null || user.equals(poolUser));
    }
}
