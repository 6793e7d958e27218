package pgring.pool;

import java.util.Comparator;
import pgring.handover.Fields;

/**
 * Names a pool.
 *
 * @param user the user that its servers log in as
 * @param replica the replica that it reads from, or "" for the primary
 */
public record PoolKey(String database, String user, String replica) implements Comparable<PoolKey> {
    private static final Comparator<PoolKey> ORDER =
            Comparator.comparing(PoolKey::database).thenComparing(PoolKey::user).thenComparing(PoolKey::replica);

    public static PoolKey of(Fields record) {
        return new PoolKey(record.text("database"), record.text("user"), record.text("replica"));
    }

    public Fields toFields() {
        return new Fields().put("database", database).put("user", user).put("replica", replica);
    }

    @Override
    public int compareTo(PoolKey other) {
        return ORDER.compare(this, other);
    }

    @Override
    public String toString() {
        return database + "/" + user;
    }
}
