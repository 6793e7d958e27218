package pgring.control;

import org.jspecify.annotations.Nullable;

/** The pools that a command applies to. A null part matches everything. */
public record Scope(@Nullable String database, @Nullable String user) {
    public static final Scope ALL = new Scope(null, null);

    public static Scope ofDatabase(String database) {
        return new Scope(database, null);
    }

    public boolean covers(String poolDatabase, String poolUser) {
        return (database == null || database.equals(poolDatabase)) && (user == null || user.equals(poolUser));
    }
}
