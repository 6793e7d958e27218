package pgring.pool;

import java.util.Comparator;

/**
 * Names a pool.
 *
 * @param user the user that its servers log in as
 * @param replica the replica that it reads from, or "" for the primary
 */
public record PoolKey(String database, String user, String replica) implements Comparable<PoolKey> {
    private static final Comparator<PoolKey> ORDER =
            Comparator.comparing(PoolKey::database).thenComparing(PoolKey::user).thenComparing(PoolKey::replica);

    @Override
    public int compareTo(PoolKey other) {
        return ORDER.compare(this, other);
    }

    @Override
    public String toString() {
        return database + "/" + user;
    }
}
