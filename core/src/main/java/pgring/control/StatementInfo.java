package pgring.control;

/** A prepared statement, with how many clients and servers of a pool hold it. */
public record StatementInfo(PoolId pool, String sql, int clients, int servers) {}
