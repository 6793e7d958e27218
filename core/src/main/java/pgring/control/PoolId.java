package pgring.control;

/** A pool's name: the database as clients call it, and the user that its servers log in as. */
public record PoolId(String database, String user) implements Comparable<PoolId> {
    @Override
    public int compareTo(PoolId other) {
        int byDatabase = database.compareTo(other.database);
        return byDatabase != 0 ? byDatabase : user.compareTo(other.user);
    }
}
